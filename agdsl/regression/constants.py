"""Constants in formula text: finding a derivation's real numbers there, and filling in PonyGE2's `c[0]`."""

import math
from collections.abc import Sequence

from agdsl.formula.tokens import is_decimal, replace_constants, split_numbers
from agdsl.regression.scaling import Scaling
from agdsl.regression.scorer import FormulaScorer


def template(text: str, values: Sequence[float]) -> str:
    """The text with `c[i]` where it has `values[i]`. Equal values take their places in order."""
    waiting: dict[float, list[int]] = {}
    for index, value in enumerate(values):
        waiting.setdefault(value, []).append(index)
    pieces = split_numbers(text)
    for at in range(1, len(pieces), 2):
        if not is_decimal(pieces[at]):
            continue
        value, before = float(pieces[at]), pieces[at - 1]
        if value and -value in waiting and before.endswith("-"):
            value, pieces[at - 1] = -value, f"{before[:-1]}+"
        indices = waiting.get(value)
        if indices:
            pieces[at] = f"c[{indices[0]}]"
            if len(indices) > 1:  # the last one stays, since the text may repeat a number
                del indices[0]
    return "".join(pieces)


def filled_in(text: str, scorer: FormulaScorer, scaling: Scaling) -> str:
    """The text with a fitted number for each `c[i]`, the constants that PonyGE2 leaves open."""
    if "c[" not in text:  # spares most formulas the tokeniser
        return text
    places: dict[int, int] = {}
    dense = replace_constants(text, lambda index: f"c[{places.setdefault(index, len(places))}]")
    if not places:
        return text
    start = [(1 + place / 10, -math.inf, math.inf) for place in range(len(places))]  # unequal, to break ties
    values = scorer.tuned(dense, start, scaling, 30, 1e-6)
    return replace_constants(dense, lambda index: f"({values[index]!r})")
