"""What a search wants to know of a formula, without parsing it. No column's name has any effect on it."""

from functools import lru_cache
from typing import NamedTuple

from agdsl.formula.operators import TRANSCENDENTAL, operator_named
from agdsl.formula.tokens import VALUE_KINDS, skeleton, tokenize


class Description(NamedTuple):
    """For `a*2.5/sqrt(1 + b**2) - exp(a)`: size 13, shape `/sqrt(+)-exp()`, and 2, 1 and 1."""

    size: int  # numbers, variables, functions and operators; a sign is free
    shape: str  # its functions, brackets and sums, and whether it divides by a bracket
    terms: int  # of the sum outside all brackets
    transcendentals: int
    powers: int  # written with `**`


def describe(text: str) -> Description:
    return _describe_skeleton(skeleton(text))


def size_of(text: str) -> int:
    """How many numbers, variables, functions and operators a formula has. A sign is free."""
    return describe(text).size


@lru_cache(maxsize=8192)  # the formulas of a search have far fewer skeletons than texts
def _describe_skeleton(text: str) -> Description:
    size = depth = transcendentals = powers = 0
    terms, shape = 1, []
    previous, after_value = "", False
    for kind, token, _, _ in tokenize(text):
        if kind == "call" or token == "(":
            depth += 1
            if previous == "/":
                shape.append("/")
            if kind == "call":
                size += 1
                shape.append(token)
                transcendentals += operator_named(token) in TRANSCENDENTAL
            shape.append("(")
        elif token == ")":
            depth -= 1
            shape.append(token)
        elif token in ("+", "-"):
            if after_value:
                size += 1
                shape.append(token)
                terms += depth == 0
        elif token != ",":
            size += 1
            powers += token == "**"
        previous, after_value = token, kind in VALUE_KINDS or token == ")"
    return Description(size, "".join(shape), terms, transcendentals, powers)
