"""What a check is, and the facts that checks share."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from agdsl import ir
from agdsl.analysis.plain import Key, Shape
from agdsl.analysis.sites import Site, sites
from agdsl.errors import Severity
from agdsl.syntax.source import Source


class Finding(NamedTuple):
    at: ir.Located | ast.AST
    message: str
    help: str = ""


class Production(NamedTuple):
    symbol: str
    alternative: ir.Alternative
    sites: list[Site]


class Facts:
    """A grammar under check. Each fact is worked out once, when a check first asks for it."""

    def __init__(self, grammar: ir.Grammar, whole: bool = True) -> None:
        self.grammar = grammar
        self.whole = whole  # no part was lost to a syntax error
        self.rules = {rule.name: rule for rule in reversed(grammar.rules)}
        self.productions = [
            Production(rule.name, each, sites(rule.name, each))
            for rule in grammar.rules
            for each in rule.alternatives
        ]
        self.elements = [
            element for each in self.productions for element in ir.walk(each.alternative.elements)
        ]
        self._suggestions = 0

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.grammar)

    @cached_property
    def depths(self) -> dict[Key, int]:
        return self.shape.depths()

    @cached_property
    def source(self) -> Source:
        return Source(self.grammar.source)

    def preamble(self) -> Iterator[ast.AST]:
        """The Python that stands outside the rules."""
        yield from (statement for block in self.grammar.python for statement in block.body)
        yield from (each.value.tree for each in self.grammar.declarations if each.value)

    def span(self, at: ir.Located | ast.AST) -> ir.Span:
        if isinstance(at, ir.Located):
            return at.span
        assert isinstance(at, ast.expr | ast.stmt | ast.alias)
        start = self.source.offset(at.lineno, at.col_offset)
        return self.source.span(start, self.source.offset(at.end_lineno or 1, at.end_col_offset or 0))

    def suggest(self, word: str, known: Iterable[str], form: str = "{}") -> str:
        """A "did you mean", or "". Each costs a pass over all the names, so only the first few get one."""
        from difflib import get_close_matches

        self._suggestions += 1
        if self._suggestions > 30:
            return ""
        by_lower = {each.lower(): each for each in sorted(known) if each != word}
        close = get_close_matches(word.lower()[:100], by_lower, 1)
        return f"did you mean `{form.format(by_lower[close[0]])}`?" if close else ""


Finder = Callable[[Facts], Iterable[Finding]]


class Check(NamedTuple):
    code: str
    severity: Severity
    explanation: str
    find: Finder | None  # None where a reader or a run reports it
    needs_sound: bool = False


CHECKS: dict[str, Check] = {}


def check(severity: Severity, needs_sound: bool = False) -> Callable[[Finder], Finder]:
    """Register a check. Its name gives its code, and its docstring is its explanation.

    One that `needs_sound` is skipped where a part of the grammar is missing, which would mislead it.
    """

    def register(find: Finder) -> Finder:
        code = find.__name__.replace("_", "-")
        CHECKS[code] = Check(code, severity, find.__doc__ or "", find, needs_sound)
        return find

    return register


def written(ref: ir.Ref) -> str:
    return f"`<{ref.ref}>.{ref.attr}`"
