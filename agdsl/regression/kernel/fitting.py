"""Least squares in compiled code: a formula's scaling, and Levenberg-Marquardt for its constants.

Numba compiles a function again for each literal that it is called with, hence `np.int64(0)`.
"""

from typing import Any

import numpy as np
from numba import njit

from agdsl.regression.kernel.compiling import cached, helper
from agdsl.regression.kernel.machine import MAX_TERMS, accumulate
from agdsl.regression.kernel.reader import CONSTANT
from agdsl.regression.scaling import COLLINEAR, FLAT


@cached(njit, nogil=True)
def fit(
    steps: Any, ends: Any, works: Any, reals: Any, starts: Any, passes: int, tolerance: float, errors: Any
) -> None:
    """Give each formula's error, or NaN to decline it. Formula i has the steps `ends[i]` to `ends[i + 1]`.

    The rows `starts[i]` to `starts[i + 1]` of `reals` are (value, low, high) for its `c[0]`, `c[1]`, ….
    Their values are tuned in place, in at most `passes` passes over the data.
    """
    work = works[0]
    for i in range(len(errors)):
        formula, own = steps[ends[i] : ends[i + 1]], reals[starts[i] : starts[i + 1]]
        errors[i] = _scale(formula, work) if _prepare(formula, work, own) else np.nan
        if len(own) and errors[i] < np.inf:
            errors[i] = _descend(formula, work, own, passes, tolerance)


@helper
def _prepare(steps: Any, work: Any, reals: Any) -> bool:
    if not len(steps) or steps[-1].depth >= MAX_TERMS:
        return False
    work.terms = steps[-1].depth + 1
    for i in range(len(steps)):
        if steps[i].code == CONSTANT and steps[i].index >= len(reals):
            return False
        if steps[i].depth < work.terms:
            work.root[1 + steps[i].depth] = i
    for i in range(len(reals)):
        work.value[i] = reals[i, 0]
    work.coefficient[0] = 0.0
    for t in range(1, work.terms + 1):
        # A quarter leaves room to subtract the shift from the largest floats.
        work.scale[t], work.coefficient[t] = (0.25, 0.0) if work.factors else (1.0, 1.0)
        work.shift[t] = 0.0
    return True


@helper
def _scale(steps: Any, work: Any) -> float:
    """Fit the offset and factors, and return the error.

    One pass usually does. Where digits cancel, as in a close fit, the next works on what the last left over.
    """
    last = work.terms + 1
    error, settled = np.inf, not work.factors
    for attempt in range(5):
        if not accumulate(steps, work, np.int64(0), work.offset * (attempt == 0)):
            return np.inf
        if settled:
            return float(work.magnitude[last] if work.absolute else work.gram[last, last])
        if attempt == 0 and _normalize(work):
            continue
        moved = work.gram[last, last]
        error = _project(work, last)
        _substitute(work, work.gram, last, last)
        for t in range(last):
            work.coefficient[t] += work.move[t]
            moved += (work.move[t] * work.magnitude[t]) ** 2
            if t and not abs(work.coefficient[t] * work.scale[t]) < np.inf:
                return np.inf
        settled = error >= 1e-6 * moved or attempt == 3
        if settled and not work.absolute:
            break
    return max(error, 0.0)


@helper
def _normalize(work: Any) -> bool:
    """Correct the scale or shift of terms that need it. Returns whether any did."""
    changed = False
    for t in range(1, work.terms + 1):
        size, mean = work.magnitude[t], work.gram[0, t] * work.offset
        if size and not (1e-100 < size < 1e100 and mean * mean < 0.99 * work.gram[t, t]):
            factor = 1 / max(size, 1e-300)
            work.scale[t] *= factor
            work.shift[t] = (work.shift[t] + mean) * factor
            changed = True
    return changed


@helper
def _project(work: Any, last: int) -> float:
    """Eliminate the offset and the terms, and return the squared error that they leave."""
    work.floor[0] = 0.0 if work.offset else np.inf
    for t in range(1, work.terms + 1):
        mean = work.gram[0, t] * work.offset
        least = max(COLLINEAR * (work.gram[t, t] - mean * mean), (FLAT * (work.shift[t] + mean)) ** 2)
        work.floor[t] = least if work.factors else np.inf
    return _eliminate(work, work.gram, np.int64(0), work.terms + 1, last)


@helper
def _eliminate(work: Any, gram: Any, start: Any, stop: int, last: int) -> float:
    """Gaussian elimination. A regressor that adds no more than its `floor` is left out."""
    for p in range(start, stop):
        if not gram[p, p] > work.floor[p]:
            gram[p, p] = 0.0
            continue
        inverse = 1 / gram[p, p]
        for i in range(p + 1, last + 1):
            ratio = gram[p, i] * inverse
            for j in range(i, last + 1):
                gram[i, j] -= ratio * gram[p, j]
    return float(gram[last, last])


@helper
def _substitute(work: Any, gram: Any, stop: int, last: int) -> None:
    """Solve the eliminated system for `move`."""
    for p in range(stop - 1, -1, -1):
        rest = gram[p, last]
        for j in range(p + 1, stop):
            if work.move[j]:
                rest -= gram[p, j] * work.move[j]
        work.move[p] = rest / gram[p, p] if gram[p, p] else 0.0


@helper
def _descend(steps: Any, work: Any, reals: Any, passes: int, tolerance: float) -> float:
    """Levenberg-Marquardt with variable projection: every trial is judged with its best scaling."""
    count, first = len(reals), work.terms + 1
    last = first + count
    best, damping = np.inf, 1e-3
    for _ in range(passes):
        for k in range(count):
            value, low, high = work.value[k], reals[k, 1], reals[k, 2]
            nudge = 1e-7 * (max(abs(value), 1e-4 * (high - low) if high - low < np.inf else 1e-3) or 1.0)
            work.nudge[k] = nudge if value + nudge <= high else -nudge
        error = _project(work, last) if accumulate(steps, work, count, np.int64(0)) else np.inf
        if error < best:
            best, damping = error, damping / 10
            for i in range(last + 1):
                work.best_coefficient[i] = work.coefficient[i]
                for j in range(i, last + 1):
                    work.best_gram[i, j] = work.gram[i, j]
            for k in range(count):
                reals[k, 0] = work.value[k]
        elif best == np.inf:
            break
        else:
            damping = max(damping * 20, 0.1)
        for i in range(last + 1):
            for j in range(i, last + 1):
                work.gram[i, j] = work.best_gram[i, j]
        for k in range(count):
            i = first + k
            pull, value = work.gram[i, last], reals[k, 0]
            blocked = (pull < 0 and value <= reals[k, 1]) or (pull > 0 and value >= reals[k, 2])
            work.floor[i] = np.inf if blocked else 0.0
            work.gram[i, i] *= 1 + damping
        if not _eliminate(work, work.gram, first, last, last) < best * (1 - tolerance):
            break
        _substitute(work, work.gram, last, last)
        for t in range(first):
            work.coefficient[t] = work.best_coefficient[t] + work.move[t]
        for k in range(count):
            work.value[k] = min(max(reals[k, 0] + work.move[first + k], reals[k, 1]), reals[k, 2])
    return max(best, 0.0)
