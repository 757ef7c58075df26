"""Where each symbol and label stands in a grammar, and what can be said or written there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from agdsl import ir
from agdsl.analysis.points import symbols
from agdsl.analysis.references import SELF
from agdsl.analysis.trees import nodes
from agdsl.checks import check_source, stats
from agdsl.errors import UsageError
from agdsl.syntax import dialect_of
from agdsl.syntax.embedded import NAME, SYMBOL, Scan


class Mention(NamedTuple):
    """A place where a symbol or a label is written."""

    name: str
    scope: ir.Span | None  # the alternative, for a label; None for a symbol
    start: int  # the offset of the name, inside any angle brackets
    defines: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.name)


class Document:
    """An open grammar, with its findings and its mentions."""

    def __init__(self, text: str, path: str) -> None:
        self.facts, self.findings = check_source(text, path)
        self.source = self.facts.source

    def offset(self, line: int, column: int) -> int:
        return self.source.line_starts[line - 1] + column - 1

    def _edges(self, part: ir.Located) -> tuple[int, int]:
        span = part.span
        return self.offset(span.line, span.column), self.offset(span.end_line, span.end_column)

    @cached_property
    def mentions(self) -> list[Mention]:
        grammar = self.facts.grammar
        found = [Mention(rule.name, None, self._edges(rule)[0] + 1, True) for rule in grammar.rules]
        for tree in grammar.trees:
            found += (Mention(node.symbol, None, self._edges(node)[0] + 1) for _, node in nodes(tree.root))
        for _, alternative, _ in self.facts.productions:
            found += self._in_alternative(alternative)
        # A reader may add rules that the file does not spell out.
        return [
            mention
            for mention in dict.fromkeys(found)
            if self.source.text.startswith(mention.name, mention.start)
        ]

    def _in_alternative(self, alternative: ir.Alternative) -> Iterator[Mention]:
        labels = {element.label: self._edges(element)[0] for element in alternative.elements if element.label}
        yield from (Mention(label, alternative.span, start, True) for label, start in labels.items())
        code: list[ir.Located | None] = [
            alternative.when,
            alternative.weight,
            alternative.block,
            alternative.after,
        ]
        for element in ir.walk(alternative.elements):
            code += [element.code] if isinstance(element, ir.Computed) else ir.arguments(element)
            if isinstance(element, ir.Symbol):
                yield Mention(element.name, None, self._edges(element)[1] - 1 - len(element.name))
        # The scanner's offsets are exact, as Python 3.11's inside f-strings are not.
        for piece in filter(None, code if dialect_of(self.facts.grammar.path) == "agr" else ()):
            start, end = self._edges(piece)
            scan = Scan(self.source.text[start:end])
            scan.line(0)
            for at, mark in scan.marks:
                if name := mark[1:].rpartition(">.")[0]:
                    yield Mention(name, alternative.span if name in labels else None, start + at + 1)

    def mention_at(self, offset: int) -> Mention | None:
        return next(
            (mention for mention in self.mentions if mention.start - 1 <= offset <= mention.end), None
        )

    def same_as(self, offset: int) -> list[Mention]:
        here = self.mention_at(offset)
        return [
            mention
            for mention in self.mentions
            if here and (mention.name, mention.scope) == (here.name, here.scope)
        ]

    def rename(self, offset: int, name: str) -> list[Mention]:
        """The mentions to rewrite. Raises where that would change the grammar's meaning."""
        mentions = self.same_as(offset)
        if not mentions:
            return []
        old, scope = mentions[0][:2]
        if self.facts.faults:
            raise UsageError("mend the syntax errors first: the rules that have them cannot be searched")
        if not (re.fullmatch(NAME, name) if scope else re.fullmatch(SYMBOL, f"<{name}>")):
            raise UsageError(f"'{name}' cannot be the name of a {'label' if scope else 'symbol'}")
        if name != old and any(
            mention.name == name and (not scope or mention.scope in (None, scope))
            for mention in self.mentions
        ):
            raise UsageError(f"'{name}' is already in use")
        return mentions

    @cached_property
    def attributes(self) -> dict[str, set[str]]:
        """By symbol."""
        grammar = self.facts.grammar
        everywhere = {*grammar.declared("shared"), *grammar.declared("inherited")}
        found: dict[str, set[str]] = defaultdict(lambda: set(everywhere))
        for symbol, alternative, sites in self.facts.productions:
            for site in sites:
                for place in site.meanings:
                    for holder in [symbol] if place == SELF else symbols(alternative.elements[place]):
                        found[holder].add(site.ref.attr)
        flow = self.facts.flow
        for production, attr, cell in flow.exits:
            if attr in flow.synthesized and cell in flow.may_be_set:
                found[production.symbol].add(attr)
        return found

    def describe(self, mention: Mention) -> str | None:
        """As Markdown."""
        name = self._labelled(mention.name, mention.start) if mention.scope else mention.name
        if name not in self.facts.rules:
            return None
        attributes = ", ".join(f"`{attribute}`" for attribute in sorted(self.attributes[name] - {"text"}))
        figures = stats.describe(self.facts, name)
        return f"`<{name}>`\n\nAttributes: {attributes or 'none'}\n\n{figures[0].upper()}{figures[1:]}."

    def completions(self, offset: int) -> tuple[int, list[str]]:
        """Where the word being typed starts, and what it may be. Its rule is usually broken just now."""
        typed = self.source.text[self.source.text.rfind("\n", 0, offset) + 1 : offset]
        if ref := re.search(r"<([^\s<>|]+)>\.(\w*)$", typed):
            symbol = self._labelled(ref[1], offset)
            own = self.attributes[symbol] if symbol in self.facts.rules else {"value"}
            return offset - len(ref[2]), sorted({"text", *own})
        if opened := re.search(r"<([^\s<>|]*)$", typed):
            labels = (
                re.findall(rf"({NAME})=(?!=)", self._rule_so_far(offset))
                if "{" in self._rule_so_far(offset)
                else []
            )
            closer = "" if re.compile(r"[^\s<>|]*>").match(self.source.text, offset) else ">"
            return offset - len(opened[1]), [name + closer for name in sorted({*self.facts.rules, *labels})]
        return offset, []

    def _labelled(self, ref: str, offset: int) -> str:
        """The symbol that a label was last given to, or `ref` itself."""
        text = (
            self._rule_so_far(offset)
            + self.source.text[offset : self.source.line_end(offset)].partition("|")[0]
        )
        return [ref, *re.findall(rf"\b{re.escape(ref)}\s*=\s*<([^\s<>|]+)>(?!\.\w)", text)][-1]

    def _rule_so_far(self, offset: int) -> str:
        return self.source.text[max(0, self.source.text.rfind("::=", 0, offset)) : offset]
