"""Grammar text to IR, in our notation and in those of other tools."""

import re
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from agdsl import ir
from agdsl.errors import Diagnostic, GrammarError, UsageError
from agdsl.syntax.source import MAX_SIZE, Fault, Source, TooManyFaults

DIALECTS = ("agr", "ponyge2", "grape")
SUFFIXES = {".agr": "agr", ".bnf": "ponyge2", ".pybnf": "ponyge2"}


def read_file(path: str | PathLike[str]) -> str:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_SIZE + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_SIZE:
        message = f"the file is larger than {MAX_SIZE:,} bytes"
        raise GrammarError([Diagnostic("limit", "error", message, ir.Span(), str(path))])
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        good = Source(error.object[: error.start].decode())
        span, help = good.span(len(good.text), len(good.text)), "save it as UTF-8"
        finding = Diagnostic("encoding", "error", "the file is not UTF-8 text", span, str(path), help)
        raise GrammarError([finding]) from error


def read(
    source: str, path: str = "<grammar>", dialect: str | None = None, params: Mapping[str, Any] | None = None
) -> tuple[ir.Grammar, list[Diagnostic]]:
    """All that can be read, and the syntax errors. A rule that cannot be read has no alternatives."""
    dialect = dialect or SUFFIXES.get(Path(path).suffix.lower(), "agr")
    if dialect not in DIALECTS:
        raise UsageError(f"unknown dialect {dialect!r}: choose from {', '.join(DIALECTS)}")
    text = Source(source[: MAX_SIZE + 1], str(path))
    found: list[Any] = []
    if len(source) > MAX_SIZE:
        text.report(Fault("limit", f"the grammar is longer than {MAX_SIZE:,} characters", 0, 0))
    elif bad := re.search("[\0\ud800-\udfff]", text.text):
        text.report(Fault("encoding", f"{bad[0]!a} is not text", *bad.span(), "save the file as UTF-8"))
    else:
        from agdsl.syntax import agr

        with suppress(TooManyFaults):
            found.extend(agr.statements(text))
    rules, declarations, python, trees = (
        tuple(each for each in found if isinstance(each, kind))
        for kind in (ir.Rule, ir.Declaration, ir.Block, ir.Tree)
    )
    starts = [rule.name for rule in rules[:1]] + [t.root.symbol for t in trees if t.kind == "initial"] + [""]
    grammar = ir.Grammar(
        rules, declarations, python, trees, start=starts[0], path=str(path), source=text.text
    )
    return grammar, text.faults
