"""Finds a grammar's faults without running any of its code."""

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

from agdsl import ir, syntax
from agdsl.checks import errors  # noqa: F401  (importing a check registers it)
from agdsl.checks.registry import CHECKS, Facts
from agdsl.errors import Diagnostic, GrammarError

Params = Mapping[str, Any] | None


def validate(
    source: str,
    path: str = "<grammar>",
    dialect: str | None = None,
    params: Params = None,
    start: str | None = None,
) -> ir.Definition:
    """The grammar, if it has no errors. Otherwise a `GrammarError` that holds them all."""
    facts, found = _errors(source, path, dialect, params, start)
    for param in facts.grammar.declared("param").values() if not found else ():
        if not param.value:
            message = f"`GE_RANGE:{param.name}` needs the param `{param.name}`"
            help = f"pass `-D {param.name}=N`, or `params={{{param.name!r}: N}}` to `load`"
            found.append(Diagnostic("missing-param", "error", message, param.span, path, help))
    if found:
        raise GrammarError(_in_order(found))
    return facts.grammar


def check(
    path: str | PathLike[str], dialect: str | None = None, params: Params = None, start: str | None = None
) -> list[Diagnostic]:
    """The errors, warnings and notes for a grammar file, in the order of their places in it."""
    try:
        source = syntax.read_file(path)
    except GrammarError as error:
        return error.diagnostics
    return check_source(source, str(path), dialect, params, start)[1]


def check_source(
    source: str,
    path: str = "<grammar>",
    dialect: str | None = None,
    params: Params = None,
    start: str | None = None,
) -> tuple[Facts, list[Diagnostic]]:
    """As `check`, for text, and with the facts that were worked out on the way."""
    facts, found = _errors(source, path, dialect, params, start)
    from agdsl.checks.warnings.comments import silenced

    quiet = {(line, code) for line, code, _ in silenced(facts.source)}
    advice = (
        finding for finding in _run(facts, "warning", "note") if (finding.line, finding.code) not in quiet
    )
    return facts, _in_order([*found, *advice])


def _errors(
    source: str, path: str, dialect: str | None, params: Params, start: str | None
) -> tuple[Facts, list[Diagnostic]]:
    grammar, found = syntax.read(source, path, dialect, params, start)
    facts = Facts(grammar, found)
    return facts, [*found, *_run(facts, "error")]


def _run(facts: Facts, *severities: str) -> Iterator[Diagnostic]:
    for code, severity, _, find in list(CHECKS.values()):
        for at, message, help in find(facts) if find and severity in severities else ():
            yield Diagnostic(code, severity, message, facts.span(at), facts.grammar.path, help)


def _in_order(found: list[Diagnostic]) -> list[Diagnostic]:
    return sorted(dict.fromkeys(found), key=lambda found: (found.span, found.code))
