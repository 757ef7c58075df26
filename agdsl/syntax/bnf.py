"""Reads the rules of PonyGE2 and GRAPE files as those tools do, and refuses by name what they would misread.

A `GE_RANGE` comes out as an alternative that is one `ir.Range`; `ponyge2.complete` expands it.
"""

import ast
import keyword
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from agdsl import ir
from agdsl.syntax.embedded import NAME, SYMBOL
from agdsl.syntax.source import Source, SyntaxFault

_QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
_HEAD = rf"(?P<head>{SYMBOL})\s*::="
_PONYGE2_MARKS = re.compile(rf"{_HEAD}|(?P<bar>\|)|(?P<comment>#.*)|{_QUOTED}|(?P<quote>['\"])")
_PONYGE2_PARTS = re.compile(rf" *(?P<breaks>\n+) *|(?P<quoted>{_QUOTED})|(?P<symbol>{SYMBOL})|[^'\"<\n]+|<")
_GRAPE_MARKS = re.compile(rf"{_HEAD}|(?P<bar>\|)")
_GRAPE_PARTS = re.compile(r"(?P<symbol><[\w(),.-]+>)|[^<]+|<")
_ESCAPE = re.compile(r"""\\(?:[\\'"abfnrtv]|([0-7]{1,3})|x\w{2}|u\w{4}|U\w{8}|N\{[\w -]+\})""", re.ASCII)
_FOREIGN = re.compile(
    rf"""\\\\ | (?P<sge>\\(?:eb|[lg]e?)(?![A-Za-z])) | (?P<geva><GECodonValue[^\s<>]*>)
    | ^[ \t]*(?P<comment>//(?![ \t]*(?:\||$|<[^\s>]+>(?!\s*::=)))|/\*)
    | [ \t](?P<remark>//)[ \t]*(?:[A-Za-z]{{2,}}[ ]+[A-Za-z]|[A-Za-z]{{4}})[\w ,.]{{0,200}}$
    | ^[ \t]*(?P<head>{SYMBOL})[ \t]*(?P<sign>-+>|→|:?=>?|:) | (?P<bare>::=)""",
    re.VERBOSE | re.MULTILINE,
)


class BnfReader:
    """Reads rules as PonyGE2 or GRAPE does."""

    def __init__(self, source: Source, dialect: str) -> None:
        self.source, self.text, self.grape = source, source.text, dialect == "grape"
        self.marks = list((_GRAPE_MARKS if self.grape else _PONYGE2_MARKS).finditer(self.text))
        self.defined = {mark["head"] for mark in self.marks if mark.lastgroup == "head"}

    def comments(self) -> list[tuple[int, str]]:
        """Each with its line."""
        marks = (mark for mark in self.marks if mark.lastgroup == "comment")
        return [(self.source.position(mark.start())[0], mark[0].rstrip()) for mark in marks]

    def rules(self) -> Iterator[ir.Rule]:
        self._refuse_foreign_notation()
        heads = [at for at, mark in enumerate(self.marks) if mark.lastgroup == "head"]
        for first, last in zip(heads, [*heads[1:], len(self.marks)], strict=False):
            head, end = (
                self.marks[first],
                self.marks[last].start() if last < len(self.marks) else len(self.text),
            )
            try:
                alternatives = tuple(self._alternatives(head, self.marks[first + 1 : last], end))
                if not alternatives:
                    help = 'write `""` for the empty alternative'
                    raise SyntaxFault("empty-alternative", "this rule has no alternative", *head.span(), help)
            except SyntaxFault as fault:
                self.source.report(fault)
                alternatives = ()
            yield ir.Rule(head["head"][1:-1], alternatives, span=self.source.span(*head.span("head")))

    def _alternatives(
        self, head: re.Match[str], marks: list[re.Match[str]], end: int
    ) -> Iterator[ir.Alternative]:
        if stray := next((mark for mark in marks if mark.lastgroup == "quote"), None):
            other = "'" if stray[0] == '"' else '"'
            help = f"close it on this line, or write {other}{stray[0]}{other} for the character"
            raise SyntaxFault("unclosed", "this quote is never closed", *stray.span(), help)
        cuts = [
            mark.span() for mark in marks if mark.lastgroup
        ]  # in PonyGE2 a comment ends an alternative too
        for (_, start), (stop, _) in zip([head.span(), *cuts], [*cuts, (end, end)], strict=True):
            written = self.text[start:stop]
            stop = start + len(written.rstrip())
            start = stop - len(written.strip())
            span = self.source.span(start, stop)
            if not self.grape and self.text.startswith(("GE_RANGE:", "GE_GENERATE:"), start, stop):
                yield ir.Alternative((self._range(start, stop),), span=span)
            elif self.grape or start < stop:
                yield ir.Alternative(
                    tuple(self._elements(start, stop)) or (ir.Text("", span=span),), span=span
                )

    def _elements(self, start: int, end: int) -> Iterator[ir.Element]:
        found = (_GRAPE_PARTS if self.grape else _PONYGE2_PARTS).finditer(self.text, start, end)
        for is_symbol, run in groupby(found, lambda part: part.lastgroup == "symbol"):
            parts = list(run)
            if is_symbol:
                yield from (ir.Symbol(part[0][1:-1], span=self.source.span(*part.span())) for part in parts)
            elif text := "".join(map(self._text, parts)):
                yield ir.Text(text, span=self.source.span(parts[0].start(), parts[-1].end()))

    def _text(self, part: re.Match[str]) -> str:
        if self.grape:
            return re.sub(r"\s+", " ", part[0])
        return part["breaks"] or _ESCAPE.sub(_unescape, part[0][1:-1] if part["quoted"] else part[0])

    def _range(self, start: int, end: int) -> ir.Range:
        if self.text.startswith("GE_GENERATE", start):
            message = "`GE_GENERATE` runs Python, and a BNF file runs no code here"
            raise SyntaxFault("foreign-notation", message, start, end, "in a .agr file, write `from ( ... )`")
        size = self.text[start:end].removeprefix("GE_RANGE:").strip()
        if not re.fullmatch(rf"0*[1-9]\d{{0,17}}|{NAME}", size, re.ASCII) or keyword.iskeyword(size):
            message = "`GE_RANGE:` takes a number from 1, or a name such as `dataset_n_vars`"
            raise SyntaxFault("syntax", message, start, end, "make it an alternative by itself")
        low, high = "0", str(int(size) - 1) if size.isdigit() else f"({size} - 1)"
        return ir.Range(literal(low), literal(high), span=self.source.span(start, end))

    def _refuse_foreign_notation(self) -> None:
        # Blank out what is known to be harmless, keeping offsets: comments, heads and quoted text.
        plain, at = [], 0
        for mark in self.marks:
            if mark.lastgroup in ("comment", "head", None):
                plain += [self.text[at : mark.start()], "\0" * len(mark[0])]
                at = mark.end()
        for found in _FOREIGN.finditer("".join(plain) + self.text[at:]):
            kind = found.lastgroup
            if kind == "sge":
                meaning = {"eb": "|", "l": "<", "g": ">", "le": "<=", "ge": ">="}[found[kind][1:]]
                cause = f"`{found[kind]}` is SGE's notation", f'write `"{meaning}"`, in the ponyge2 dialect'
            elif kind == "geva" and found[kind] not in self.defined:
                cause = (
                    "`<GECodonValue>` is GEVA's notation",
                    "write `GE_RANGE:256`, or a range in a .agr file",
                )
            elif kind in ("comment", "remark"):
                help = "remove it" if self.grape else "start a comment with `#`, or put text in quotes"
                cause = f"`{found[kind]}` comments would be read as text", help
            elif kind == "sign" and found["head"] not in self.defined:
                cause = f"`{found[kind]}` in place of `::=` is not read", f"write `{found['head']} ::=`"
            elif kind == "bare":
                cause = (
                    "this `::=` has no `<symbol>` before it",
                    "write the name in angle brackets, with no spaces",
                )
            else:
                continue
            self.source.report(SyntaxFault("foreign-notation", cause[0], *found.span(kind), cause[1]))


def literal(source: str) -> ir.Expression:
    """Python that we wrote ourselves."""
    return ir.Expression(source, ast.parse(source, mode="eval").body)


def _unescape(escape: re.Match[str]) -> str:
    with suppress(UnicodeDecodeError):
        return chr(int(escape[1], 8)) if escape[1] else escape[0].encode().decode("unicode_escape")
    return escape[0]
