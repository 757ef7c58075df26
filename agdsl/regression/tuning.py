"""Tuning the real numbers of derivations, and writing them back into the genome."""

import math
import zlib
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from agdsl.engine.derivation import Derivation
from agdsl.engine.points import Value
from agdsl.engine.values import Reals
from agdsl.evolve.pareto import layers
from agdsl.formula import Array
from agdsl.regression.constants import template
from agdsl.regression.scaling import Scaling
from agdsl.regression.scorer import Bounded, FormulaScorer

START = (-3, -1.2)  # a fit starts between these powers of ten of a range's end
COARSE_ROWS, FINE_ROWS = 64, 1024
PROMISING = 0.35  # of a batch
TRIALS = 16
MOST_STARTS, REDRAWN = 4, 12  # a formula gets as many starts as keep its constants within the second


class _Fit(NamedTuple):
    """Where the tuning of one candidate stands."""

    place: int  # in the batch
    template: str
    reals: Sequence[Bounded]
    error: float = math.nan  # until the kernel has tried it


def improved(
    scorer: FormulaScorer,
    batch: Sequence[Derivation],
    sizes: Sequence[int],
    scores: Sequence[float],
    scaling: Scaling,
) -> dict[int, Derivation]:
    """By their places in the batch, those that have new numbers and still pass their guards.

    Writing numbers back costs more than fitting them. So every candidate gets a coarse fit, from several
    starts on a few rows, and only the leading ones a fine one. The untuned scores are a poor guide to those.
    """
    most_by_scipy = 1 + len(batch) // 30  # it takes a thousand times as long as the kernel
    places = sorted(range(len(batch)), key=scores.__getitem__)
    if scorer.kernel:
        fits = _coarsely_fitted(scorer.sample(COARSE_ROWS), _unfitted(batch, places), scaling)
        # One that the kernel declined has no error yet, and may be the best.
        errors = [-math.inf if math.isnan(fit.error) else fit.error for fit in fits]
        fits = [fits[at] for at in leading([sizes[fit.place] for fit in fits], errors, PROMISING)]
    else:
        fits = _unfitted(batch, places[:most_by_scipy])
    templates, starts = [fit.template for fit in fits], [fit.reals for fit in fits]
    results = scorer.sample(FINE_ROWS).tune(templates, starts, scaling, TRIALS, 1e-3, most_by_scipy)
    tuned = {
        fit.place: batch[fit.place].with_reals(values)
        for fit, (values, error) in zip(fits, results, strict=True)
        if error < math.inf
    }
    return {place: derivation for place, derivation in tuned.items() if derivation.valid}


def _coarsely_fitted(scorer: FormulaScorer, fits: list[_Fit], scaling: Scaling) -> list[_Fit]:
    """The best of a few starts: the given numbers, and others with some of them drawn again."""
    if not fits:
        return []
    attempts: list[_Fit] = []
    firsts = []
    for fit in fits:
        firsts.append(len(attempts))
        attempts += [fit] * min(max(REDRAWN // len(fit.reals), 1), MOST_STARTS)
    counts = np.array([len(fit.reals) for fit in attempts])
    ends = np.concatenate([[0], counts.cumsum()])
    rows = chain.from_iterable(fit.reals for fit in attempts)
    table = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 3)
    chances = counts**-0.5
    chances[firsts] = 0
    _redraw(table, np.repeat(chances, counts))
    assert scorer.kernel
    templates = [fit.template for fit in attempts]
    errors = scorer.kernel.tune(templates, scaling, table, ends, TRIALS, 1e-2).tolist()
    reals, bounds = table.tolist(), ends.tolist()
    best = [min(range(*own), key=errors.__getitem__) for own in pairwise([*firsts, len(attempts)])]
    return [
        _Fit(fit.place, fit.template, reals[bounds[at] : bounds[at + 1]], errors[at])
        for fit, at in zip(fits, best, strict=True)
    ]


def leading(sizes: Sequence[int], errors: Sequence[float], share: float) -> list[int]:
    """The places of at least that share of the candidates, in whole Pareto fronts."""
    depths = layers(list(zip(sizes, errors, strict=True)))
    deepest = sorted(depths)[int(share * len(depths))] if depths else 0
    return [place for place, depth in enumerate(depths) if depth <= deepest]


def _unfitted(batch: Sequence[Derivation], places: Sequence[int]) -> list[_Fit]:
    """For those that have real numbers."""
    fits = []
    for place in places:
        text, reals = batch[place].text or "", batch[place].reals
        if reals:
            fits.append(_Fit(place, template(text, [real.value for real in reals]), reals))
    return fits


def _redraw(table: Array, chances: Array) -> None:
    """Draw values again by those chances. One far out in its range has seldom been tuned, and always goes."""
    rng = np.random.default_rng(zlib.crc32(table.tobytes()))  # so that a checkpoint needs no state of it
    value, low, high = table.T
    which, side, place = rng.random((3, len(table)))
    modest = np.where(side < 0.5, low, high) * 10 ** (START[0] + (START[1] - START[0]) * place)
    drawn = np.where((low < 0) & (high > 0), modest, low + (high - low) * place)
    again = (which < chances) | ((chances > 0) & (abs(value) > (high - low) / 20))
    table[again, 0] = drawn[again]


def may_have_reals(derivation: Derivation) -> bool:
    """Whether its grammar has a range that can be real. Asking each derivation would derive it again."""
    points = derivation._engine.graph.points
    return any(type(point) is Value and isinstance(point.options, Reals | None) for point in points)
