"""Least squares in compiled code: a formula's scaling, and Levenberg-Marquardt for its constants.

Numba compiles a function again for each literal that it is called with, hence `np.int64(0)`.
"""

from typing import Any

import numpy as np

from agdsl.regression.kernel.compiling import array_of, cached, helper, types
from agdsl.regression.kernel.machine import MAX_TERMS, WORK, accumulate, unscaled_error
from agdsl.regression.kernel.reader import CONSTANT, STEP
from agdsl.regression.scaling import COLLINEAR, FLAT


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
    return True


@helper
def _scale(steps: Any, work: Any) -> float:
    """Fit the offset and factors, and return the error.

    One pass usually does. Where digits cancel, as in a close fit, the next works on what the last left over.
    """
    last = work.terms + 1
    work.coefficient[0] = 0.0
    for t in range(1, last):
        # A quarter leaves room to subtract the shift from the largest floats.
        work.scale[t], work.coefficient[t] = (0.25, 0.0) if work.factors else (1.0, 1.0)
        work.shift[t] = 0.0
    if not work.factors:
        return unscaled_error(steps, work)
    error, settled = np.inf, False
    for attempt in range(5):
        if not accumulate(steps, work, np.int64(0), work.offset * (attempt == 0)):
            return np.inf
        if settled:
            return float(work.magnitude[last] if work.absolute else work.gram[last, last])
        if attempt == 0 and _normalize(work):
            continue
        moved = work.gram[last, last]
        error = _project(work, last)
        _substitute(work, np.int64(0), last)
        for t in range(last):
            work.coefficient[t] += work.move[t]
            moved += (work.move[t] * work.magnitude[t]) ** 2
            if t and not abs(work.coefficient[t] * work.scale[t]) < np.inf:
                return np.inf
        if error >= 1e-6 * moved and not work.absolute:
            break
        settled = error >= 1e-6 * moved or attempt == 3
    return error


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
    return _eliminate(work, np.int64(0), work.terms + 1, last)


@helper
def _eliminate(work: Any, start: Any, stop: int, last: int) -> float:
    """Gaussian elimination. A regressor that adds no more than its `floor` is left out."""
    gram = work.gram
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
def _substitute(work: Any, start: Any, last: int) -> None:
    """Solve the eliminated system for `move`."""
    gram = work.gram
    for p in range(last - 1, start - 1, -1):
        rest = gram[p, last]
        for j in range(p + 1, last):
            if work.move[j]:
                rest -= gram[p, j] * work.move[j]
        work.move[p] = rest / gram[p, p] if gram[p, p] else 0.0


@helper
def _descend(steps: Any, work: Any, reals: Any, best: float, trials: int, tolerance: float) -> float:
    """Levenberg-Marquardt with variable projection: every trial is judged with its own best scaling."""
    count, first = len(reals), work.terms + 1
    last = first + count
    damping, moved = 0.03, True
    for _ in range(trials):
        if moved:
            for k in range(count):
                nudge = 1e-7 * _typical(reals, k)
                work.nudge[k] = nudge if work.value[k] + nudge <= reals[k, 2] else -nudge
            if not accumulate(steps, work, count, np.int64(0)):
                break
            _project(work, last)
            _copy(work.gram, work.slopes, first, last)
        else:
            _copy(work.slopes, work.gram, first, last)
        for k in range(count):
            i = first + k
            pull, value = work.gram[i, last], reals[k, 0]
            blocked = (pull < 0 and value <= reals[k, 1]) or (pull > 0 and value >= reals[k, 2])
            work.floor[i] = np.inf if blocked else 0.0
            # Marquardt's own damping, by the diagonal, throws a constant that has little effect far away.
            work.gram[i, i] += damping * best / _typical(reals, k) ** 2 + 1e-13 * work.gram[i, i]
        if not _eliminate(work, first, last, last) < best * (1 - tolerance):
            break
        _substitute(work, first, last)
        for k in range(count):
            work.value[k] = min(max(reals[k, 0] + work.move[first + k], reals[k, 1]), reals[k, 2])
        error = _scale(steps, work)
        moved = error < best
        damping = damping / 4 if moved else max(damping * 5, 0.01)
        if moved:
            best = error
            for k in range(count):
                reals[k, 0] = work.value[k]
    return best


@helper
def _typical(reals: Any, k: int) -> Any:
    """How far it is natural for a constant to move."""
    width = reals[k, 2] - reals[k, 1]
    return abs(reals[k, 0]) + (0.005 * width if 0 < width < np.inf else 0.5)


@helper
def _copy(source: Any, target: Any, first: int, last: int) -> None:
    for i in range(first, last + 1):
        for j in range(i, last + 1):
            target[i, j] = source[i, j]


_FORMULAS = array_of(STEP), array_of(np.int64)
_REALS = array_of(float, 2), array_of(np.int64)


@cached((*_FORMULAS, array_of(WORK), *_REALS, types.int64, types.float64, array_of(float)), nogil=True)
def fit(
    steps: Any, ends: Any, works: Any, reals: Any, starts: Any, trials: int, tolerance: float, errors: Any
) -> None:
    """Give each formula's error, or NaN to decline it. Formula i has the steps `ends[i]` to `ends[i + 1]`.

    The rows `starts[i]` to `starts[i + 1]` of `reals` are (value, low, high) for its `c[0]`, `c[1]`, ….
    Their values are tuned in place, in at most so many `trials`.
    """
    work = works[0]
    for i in range(len(errors)):
        formula, own = steps[ends[i] : ends[i + 1]], reals[starts[i] : starts[i + 1]]
        errors[i] = _scale(formula, work) if _prepare(formula, work, own) else np.nan
        if len(own) and errors[i] < np.inf:
            errors[i] = _descend(formula, work, own, errors[i], trials, tolerance)
