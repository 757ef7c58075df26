"""Constants in formula text: finding a derivation's real numbers there, and filling in PonyGE2's `c[0]`."""

import math
import re
from collections.abc import Sequence

from agdsl.regression.scaling import Scaling
from agdsl.regression.scorer import Scorer

# A float as repr writes it, with its minus unless that follows a value or binds less tightly than a power.
_FLOAT = re.compile(r"(-?)(?<![\w.])((?:\d+\.\d+|\d(?=e))(?:e[-+]\d+)?)(?![\w.])")
_OPEN = re.compile(r"(?<![\w.])c\[(\d{1,3})\]")
_AFTER_VALUE = re.compile(r"[\w.)\]]\s*$")


def template(text: str, values: Sequence[float]) -> str:
    """The text with `c[i]` where it has `values[i]`. Equal values take their places in order."""
    waiting: dict[float, list[int]] = {}
    for index, value in enumerate(values):
        waiting.setdefault(value, []).append(index)

    def replace(match: re.Match[str]) -> str:
        sign, size = match[1], float(match[2])
        if sign and -size in waiting and size:
            start = match.start()
            sign, size = "+" if _AFTER_VALUE.search(text, max(start - 4, 0), start) else "", -size
        indices = waiting.get(size)
        if not indices:
            return match[0]
        return f"{sign}c[{indices.pop(0) if len(indices) > 1 else indices[0]}]"  # text may repeat a number

    return _FLOAT.sub(replace, text)


def filled_in(text: str, scorer: Scorer, scaling: Scaling) -> str:
    """The text with a fitted number for each `c[i]`, the constants that PonyGE2 leaves open."""
    places = {index: place for place, index in enumerate(dict.fromkeys(_OPEN.findall(text)))}
    if not places:
        return text
    dense = _OPEN.sub(lambda match: f"c[{places[match[1]]}]", text)
    start = [(1 + place / 10, -math.inf, math.inf) for place in range(len(places))]  # unequal, to break ties
    [(values, _)] = scorer.tune([dense], [start], scaling, 30, 1e-6)
    return _OPEN.sub(lambda match: f"({values[int(match[1])]!r})", dense)
