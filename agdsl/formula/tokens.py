"""The one place that knows how numbers, names and operators are spelt."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from agdsl.formula.operators import INFIX

_DIGITS = r"[0-9]++(?:_[0-9]++)*+"
_NUMBER = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?"
_NAME = r"[^\W\d]\w*+(?:\.[^\W\d]\w*+)*+"
_WORD = r"(?:and|or|not|if|else)\b"
_TOKEN = re.compile(
    rf"""(?P<number>{_NUMBER})
       | (?P<word>{_WORD})
       | [xX]\s*\[\s*(?::\s*,\s*)?(?P<column>-?[0-9]{{1,9}})\s*\]
       | c\[(?P<constant>[0-9]{{1,9}})\]
       | (?P<call>{_NAME})\s*\(
       | (?P<name>{_NAME})
       | (?P<symbol>\*\*|//|[<>=!]=|\S)""",
    re.VERBOSE,
)
# The next two are ten times as quick, since they need no Python for each token. A search calls them often.
_NUMBERS = re.compile(rf"(?=[0-9.])(?<![\w.])({_NUMBER})")
_OUTLINE = re.compile(
    rf"""\*\*? | {_NUMBER} | {_WORD}[\s+-]*            # a sign after `and` is no sum
       | {_NAME}(?!\s*\()(?:\s*\[[^]]*\])?            # a variable
       | ( [()] | {_NAME}\s*\(
         | (?<=[\w.)\]])\s*[-+]                       # after a value, so not a sign
         | /(?=\s*(?:{_NAME}\s*)?\() )
       | //? | [<>=!]=? | [%&|~]""",
    re.VERBOSE,
)

VALUE_KINDS = ("number", "column", "constant", "name")


class FormulaToken(NamedTuple):
    """`text` is the name alone for a call such as `sin(`, and the index alone for `x[0]` and `c[0]`."""

    kind: str  # one of VALUE_KINDS, "call", "word" or "symbol"
    text: str
    start: int
    end: int


def tokenize(text: str) -> Iterator[FormulaToken]:
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        yield FormulaToken(kind, match[kind], *match.span())


def outline(text: str) -> list[str]:
    """An entry for each node and each bracket, which is empty unless it bears on the formula's shape.

    For `a/sin(b+1)` they are "", "/", "sin(", "", "+", "" and ")".
    """
    return _OUTLINE.findall(text)


def split_numbers(text: str) -> list[str]:
    """The text in pieces, of which those at odd places are its numbers, without their signs."""
    return _NUMBERS.split(text)


def is_decimal(number: str) -> bool:
    """Whether it is written with a point or an exponent, as fitted numbers are."""
    return "." in number or "e" in number or "E" in number


def decimals(text: str) -> list[float]:
    return [float(number) for number in split_numbers(text)[1::2] if is_decimal(number)]


def replace_constants(text: str, replacement: Callable[[int], str]) -> str:
    """The text with `replacement(i)` for each `c[i]`."""
    return _TOKEN.sub(
        lambda match: replacement(int(match["constant"])) if match["constant"] else match[0], text
    )


def outer_operators(text: str) -> list[FormulaToken]:
    """The operators outside all brackets of a valid formula, signs apart."""
    found, depth, after_value = [], 0, False
    for token in tokenize(text):
        if token.kind == "call" or token.text == "(":
            depth += 1
        elif token.text == ")":
            depth -= 1
        elif depth == 0 and (after_value or token.text == "not"):
            found.append(token)
        after_value = token.kind in VALUE_KINDS or token.text == ")"
    return found


def split_terms(text: str) -> list[str]:
    """The terms of a sum outside all brackets, without the signs that join them; or else the whole text."""
    operators = outer_operators(text)
    if any(token.text not in INFIX or INFIX[token.text][1] < INFIX["+"][1] for token in operators):
        return [text.strip()]
    cuts = [-1, *(token.start for token in operators if token.text in ("+", "-")), len(text)]
    return [text[start + 1 : stop].strip() for start, stop in pairwise(cuts)]
