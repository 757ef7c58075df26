"""Tuning the real numbers of derivations, and writing them back into the genome."""

import math
import zlib
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise

import numpy as np

from agdsl.engine.derivation import Derivation
from agdsl.engine.points import Value
from agdsl.engine.values import Reals
from agdsl.evolve.pareto import layers
from agdsl.formula import Array
from agdsl.regression.constants import template
from agdsl.regression.scaling import Scaling
from agdsl.regression.scorer import Bounded, Scorer

START = (-3, -1.2)  # a fit starts between these powers of ten of a range's end
COARSE_ROWS, FINE_ROWS = 64, 1024
TRIALS = 16
PROMISING = 0.35  # of a batch


class Tuner:
    """Writing numbers back costs more than fitting them. So candidates first get a coarse fit, from several
    starts on a few rows, and only the promising ones get a fine one."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    @cached_property
    def coarse(self) -> Scorer:
        return self._scorer.sample(COARSE_ROWS)

    @cached_property
    def fine(self) -> Scorer:
        return self._scorer.sample(FINE_ROWS)

    def improved(self, batch: Sequence[Derivation], scaling: Scaling) -> dict[int, Derivation]:
        """By index, those that have new numbers and still pass their guards. `batch` has the best first."""
        slow = 1 + len(batch) // 30  # how many may go to SciPy, which takes a thousand times as long
        considered = batch if self.coarse.kernel else batch[:slow]
        found = {index: own for index, derivation in enumerate(considered) if (own := derivation.reals)}
        if not found:
            return {}
        indices, reals, texts = (
            list(found),
            list(found.values()),
            [batch[index].text or "" for index in found],
        )
        templates = [
            template(text, [real.value for real in own]) for text, own in zip(texts, reals, strict=True)
        ]
        starts, errors = self._best_starts(templates, reals, scaling)
        depths = layers(list(zip(self._scorer.sizes(texts), np.fmin(errors, math.inf).tolist(), strict=True)))
        deepest = sorted(depths)[int(PROMISING * len(depths))]
        chosen = [at for at, depth in enumerate(depths) if depth <= deepest or math.isnan(errors[at])]
        fits = self.fine.tune(
            [templates[at] for at in chosen], [starts[at] for at in chosen], scaling, TRIALS, 1e-3, slow
        )
        tuned = {
            indices[at]: batch[indices[at]].with_reals(values)
            for at, (values, error) in zip(chosen, fits, strict=True)
            if error < math.inf
        }
        return {index: derivation for index, derivation in tuned.items() if derivation.valid}

    def _best_starts(
        self, templates: list[str], reals: Sequence[Sequence[Bounded]], scaling: Scaling
    ) -> tuple[Sequence[Sequence[Bounded]], list[float]]:
        """Try the given numbers, and a few times with some drawn again. NaN is the error of one not tried."""
        if not self.coarse.kernel:
            return reals, [math.nan] * len(reals)
        tries = [min(max(12 // len(own), 1), 4) for own in reals]
        firsts, counts = [0, *accumulate(tries)], np.repeat([len(own) for own in reals], tries)
        rows = (list(chain(*own)) * times for own, times in zip(reals, tries, strict=True))
        table, ends = np.fromiter(chain(*rows), float).reshape(-1, 3), np.cumsum([0, *counts])
        chances = counts**-0.5
        chances[firsts[:-1]] = 0
        _redraw(table, np.repeat(chances, counts), zlib.crc32(table.tobytes()))
        repeated = [text for text, times in zip(templates, tries, strict=True) for _ in range(times)]
        errors = self.coarse.kernel.tune(repeated, scaling, table, ends, TRIALS, 1e-2).tolist()
        best = [min(range(*own), key=errors.__getitem__) for own in pairwise(firsts)]
        return [table[ends[at] : ends[at + 1]].tolist() for at in best], [errors[at] for at in best]


def _redraw(table: Array, chances: Array, seed: int) -> None:
    """Draw values again by those chances. One far out in its range has seldom been tuned, and always goes."""
    rng, (value, low, high) = np.random.default_rng(seed), table.T
    which, side, place = rng.random((3, len(table)))
    modest = np.where(side < 0.5, low, high) * 10 ** (START[0] + (START[1] - START[0]) * place)
    drawn = np.where((low < 0) & (high > 0), modest, low + (high - low) * place)
    again = (which < chances) | ((chances > 0) & (abs(value) > (high - low) / 20))
    table[again, 0] = drawn[again]


def may_have_reals(derivation: Derivation) -> bool:
    """Whether its grammar has a range that can be real. Asking each derivation would derive it again."""
    points = derivation._engine.graph.points
    return any(type(point) is Value and isinstance(point.options, Reals | None) for point in points)
