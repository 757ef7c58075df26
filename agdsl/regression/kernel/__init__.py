"""The Numba kernel of the `fast` extra: it reads, evaluates, scales and tunes whole batches of formulas."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from agdsl.formula import Array, Functions
from agdsl.regression.dataset import Dataset
from agdsl.regression.kernel import fitting, loops, machine, reader
from agdsl.regression.kernel.lanes import LANES
from agdsl.regression.scaling import Scaling, dot

_THREAD_WORK = 5_000_000  # steps times rows: a millisecond or so, which pays for starting a thread
_NO_REALS = np.empty((0, 3))


class Programs(NamedTuple):
    """A batch of formulas as the reader leaves it. Formula i has the steps `ends[i]` to `ends[i + 1]`."""

    steps: Any
    ends: Any
    sizes: Any  # 0 for a formula that was declined
    longest: int


class Kernel:
    """Gives NaN for a formula that it declines."""

    def __init__(self, data: Dataset, functions: Functions, threads: int) -> None:
        self._vocabulary = reader.vocabulary(data.names, frozenset(functions))
        self._threads = threads
        count, rows = data.columns.shape
        self._rows = -(-rows // LANES) * LANES
        self._table = table = _aligned((count + 2) * self._rows).reshape(count + 2, self._rows)
        roots = np.sqrt(data.weights)
        table[:count, :rows], table[-2:, :rows] = data.columns, (data.y * roots, roots)
        table[:count, rows:], table[-2:, rows:] = data.columns[:, -1:], 0  # padding has no weight
        self._y_sums = dot(data.weights, data.y), dot(data.weights, data.y**2)
        self._last_read: tuple[list[str], Any] = [], np.empty(0)  # texts and their sizes

    def sizes(self, texts: list[str]) -> list[int]:
        """0 for a formula that it declines. A search asks for those of the batch that it has just scored."""
        last_texts, last_sizes = self._last_read
        sizes: list[int] = (last_sizes if texts == last_texts else self._read(texts, False).sizes).tolist()
        return sizes

    def _read(self, texts: Sequence[str], split: bool) -> Programs:
        text = "\0".join([*texts, ""]).encode(errors="replace")
        steps, scratch = np.empty(len(text), reader.STEP), np.empty((4, reader.MAX_STEPS), np.int64)
        ends, sizes = np.zeros(len(texts) + 1, np.int64), np.zeros(len(texts), np.int64)
        if text.count(0) != len(texts):
            return Programs(steps, ends, sizes, 0)
        longest = reader.read(
            np.frombuffer(text, np.uint8), *self._vocabulary, split, steps, ends[1:], sizes, scratch
        )
        return Programs(steps, ends, sizes, longest)

    def errors(self, texts: Sequence[str], scaling: Scaling, absolute: bool) -> Array:
        """The mean squared or mean absolute error of each formula."""
        return self._fit(texts, scaling, absolute, _NO_REALS, np.zeros(len(texts) + 1, np.int64), 0, 0.0)

    def tune(
        self, texts: Sequence[str], scaling: Scaling, reals: Array, starts: Any, trials: int, tolerance: float
    ) -> Array:
        """Tune `reals` in place, as `fitting.fit` says, and give the mean squared errors."""
        return self._fit(texts, scaling, False, reals, starts, trials, tolerance)

    def _fit(
        self,
        texts: Sequence[str],
        scaling: Scaling,
        absolute: bool,
        reals: Array,
        starts: Any,
        trials: int,
        tolerance: float,
    ) -> Array:
        steps, ends, sizes, longest = self._read(texts, scaling.terms)
        self._last_read = list(texts), sizes
        errors = np.empty(len(texts))

        def run(part: tuple[int, int]) -> None:
            start, stop = part
            memory = _aligned(machine.memory_size(self._rows, longest))
            work = np.empty(1, machine.WORK)
            work.view(np.int64)[:9] = (
                *(loops.ADDRESS, self._table.ctypes.data, len(self._table) - 2, self._rows),
                *(memory.ctypes.data, longest, scaling.offset, scaling.factor, absolute),
            )
            work.view(float)[9:11] = self._y_sums
            fitting.fit(
                steps, ends[start:], work, reals, starts[start:], trials, tolerance, errors[start:stop]
            )

        threads = min(self._threads, len(texts), int(ends[-1]) * self._rows * (trials + 1) // _THREAD_WORK)
        if threads > 1:
            cuts = np.linspace(0, len(texts), 4 * threads + 1, dtype=int).tolist()
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(run, pairwise(cuts)))
        else:
            run((0, len(texts)))
        return errors


def _aligned(size: int) -> Array:
    """Doubles that start on a cache line."""
    memory = np.empty(size + LANES)
    return memory[-memory.ctypes.data // 8 % LANES :][:size]
