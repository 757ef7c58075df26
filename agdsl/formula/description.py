"""What a search wants to know of a formula, without parsing it. No column's name has any effect on it."""

from functools import lru_cache
from typing import NamedTuple

from agdsl.formula.operators import TRANSCENDENTAL, operator_named
from agdsl.formula.tokens import outline


class Description(NamedTuple):
    """For `a*2.5/sqrt(1 + b**2) - exp(a)`: size 13, shape `/sqrt(+)-exp()`, and 2, 1 and 1."""

    size: int
    shape: str  # its functions, brackets and sums, and where it divides by a bracket
    terms: int  # of the sum outside all brackets
    transcendentals: int
    powers: int  # written with `**`


def describe(text: str) -> Description:
    marks = outline(text)
    return Description(_size(marks), *_describe_shape(tuple(filter(None, marks))), text.count("**"))


def size_of(text: str) -> int:
    """How many numbers, variables, functions and operators a formula has. A sign is free."""
    return _size(outline(text))


def _size(marks: list[str]) -> int:
    return len(marks) - marks.count("(") - marks.count(")")


@lru_cache(maxsize=8192)  # the formulas of a search have far fewer shapes than texts
def _describe_shape(marks: tuple[str, ...]) -> tuple[str, int, int]:
    terms, transcendentals, depth = 1, 0, 0
    for mark in marks:
        if mark == ")":
            depth -= 1
        elif mark[-1] == "(":
            depth += 1
            transcendentals += operator_named(mark[:-1].rstrip()) in TRANSCENDENTAL
        elif depth == 0 and mark != "/":
            terms += 1
    return "".join("".join(marks).split()), terms, transcendentals
