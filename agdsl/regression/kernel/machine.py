"""Runs a formula's steps over cache-sized blocks of rows, and sums the products that least squares needs."""

from typing import Any

import numpy as np

from agdsl.regression.kernel import loops
from agdsl.regression.kernel.compiling import helper
from agdsl.regression.kernel.lanes import LANES
from agdsl.regression.kernel.loops import VECTOR
from agdsl.regression.kernel.reader import COLUMN, CONSTANT, MAX_CONSTANTS, NUMBER

BLOCK = 1024  # rows
MAX_TERMS = 40
# The regressors are numbered: the offset, each term, the slope for each constant, and last the residual.
SIZE = 1 + MAX_TERMS + MAX_CONSTANTS + 1

# All that one thread works with. Arrays within a record are reached without reference counting.
WORK = np.dtype(
    [
        ("operate", np.int64),  # the address of that function
        # The address of the padded columns, then y and 1, both times the root of the weight.
        ("table", np.int64),
        ("columns", np.int64),
        ("rows", np.int64),
        ("memory", np.int64),  # the address of blocks and vectors to work in
        ("longest", np.int64),  # the most steps that the memory has room for
        ("offset", np.int64),  # whether one is fitted
        ("factors", np.int64),  # likewise
        ("absolute", np.int64),  # whether the error is the mean absolute one
        ("y_mean", np.float64),
        ("y_square", np.float64),  # its mean
        ("terms", np.int64),
        ("root", np.int64, SIZE),  # each term's last step
        ("address", np.int64, SIZE),  # each regressor's current block
        # A term t enters as t * scale - shift, which keeps its sums from overflowing or cancelling.
        *[
            (name, np.float64, SIZE)
            for name in ("scale", "shift", "magnitude", "coefficient", "move", "floor")
        ],
        *[(name, np.float64, SIZE) for name in ("value", "nudge")],
        *[(name, np.float64, (SIZE, SIZE)) for name in ("gram", "slopes")],  # upper triangles
    ]
)


def memory_size(rows: int, longest: int) -> int:
    """In doubles: a block for each regressor, and two blocks and two vectors for each step."""
    return (SIZE + 2 * longest) * (min(rows, BLOCK) + LANES) + 2 * longest * LANES


@helper
def _block(work: Any, index: int) -> Any:
    """A vector's gap keeps blocks from lying a multiple of 4 kB apart, which processors confuse."""
    return work.memory + 2 * work.longest * VECTOR + index * (min(work.rows, BLOCK) + LANES) * 8


@helper
def _run(steps: Any, work: Any, row: int, vectors: int, keep: Any) -> None:
    """Compute one block. With `keep`, no step overwrites another's values."""
    for i in range(len(steps)):
        step = steps[i]
        vector = work.memory + i * VECTOR
        if step.code == COLUMN:
            step.address = work.table + (step.index * work.rows + row) * 8
        elif step.code < 0:
            loops.copy(1, vector, (step.number if step.code == NUMBER else work.value[step.index],))
            step.address = vector + loops.CONSTANT
        else:
            step.address = loops.CONSTANT  # for an operator without operands, which names itself
            a, b, c = steps[step.a].address, steps[step.b].address, steps[step.c].address
            constant = a & b & c & loops.CONSTANT
            out = vector if constant else _block(work, SIZE + (work.longest + i if keep else step.depth))
            loops.call(work.operate, (np.int64(step.code), 1 if constant else vectors, out, a, b, c))
            step.address = out + constant


@helper
def _run_nudged(steps: Any, work: Any, vectors: int, moved: int) -> None:
    """Compute the block again with one constant moved, from that constant up to its term."""
    for i in range(len(steps)):
        step = steps[i]
        vector = work.memory + (work.longest + i) * VECTOR
        step.nudged = step.address
        if step.code == CONSTANT and step.index == moved:
            loops.copy(1, vector, (work.value[moved] + work.nudge[moved],))
            step.nudged = vector + loops.CONSTANT
        elif step.code >= 0:
            a, b, c = steps[step.a], steps[step.b], steps[step.c]
            if a.nudged != a.address or b.nudged != b.address or c.nudged != c.address:
                constant = step.address & loops.CONSTANT
                out = vector if constant else _block(work, SIZE + step.depth)
                count = 1 if constant else vectors
                loops.call(work.operate, (np.int64(step.code), count, out, a.nudged, b.nudged, c.nudged))
                step.nudged = out + constant


@helper
def unscaled_error(steps: Any, work: Any) -> float:
    """The error of a formula of one term as it stands, which takes a single loop over its values."""
    error = 0.0
    for row in range(0, work.rows, BLOCK):
        vectors = min(work.rows - row, BLOCK) // LANES
        y = work.table + (work.columns * work.rows + row) * 8
        _run(steps, work, row, vectors, np.bool_(False))
        absolute, squared = loops.errors(vectors, None, (steps[-1].address, y + work.rows * 8, y))
        error += absolute if work.absolute else squared
        if not error < np.inf:
            return np.inf
    return error


@helper
def accumulate(steps: Any, work: Any, constants: Any, anchor: Any) -> bool:
    """Fill `gram` and `magnitude`, with slopes for so many constants. False if the formula is not finite.

    With `anchor`, each term's shift is first set to the mean of its first few rows.
    """
    terms, address = work.terms, work.address
    last = 1 + terms + constants
    for i in range(last + 1):
        address[i], work.magnitude[i] = _block(work, i), 0.0
        for j in range(i, last + 1):
            work.gram[i, j] = 0.0
    # Until there are coefficients, the residual is y, whose own sums are known.
    untouched = not constants and not work.absolute
    for t in range(terms + 1):
        untouched &= work.coefficient[t] == 0
    for row in range(0, work.rows, BLOCK):
        vectors = min(work.rows - row, BLOCK) // LANES
        y = work.table + (work.columns * work.rows + row) * 8
        weight = address[0] = y + work.rows * 8
        _run(steps, work, row, vectors, constants > 0)
        for t in range(1, terms + 1 if anchor and row == 0 else 0):
            work.shift[t] = loops.dot(1, None, (steps[work.root[t]].address, work.scale[t] / LANES))[0]
        for t in range(1, terms + 1):
            operands = (steps[work.root[t]].address, work.scale[t], work.shift[t], weight)
            if untouched and terms == 1:  # the usual case, which needs no block of its own
                size, mean, square, cross = loops.moments(vectors, None, (*operands, y))
                work.gram[t, last] += cross
            else:
                size, mean, square = loops.weigh(vectors, address[t], operands)
            work.magnitude[t] += size
            work.gram[0, t] += mean
            work.gram[t, t] += square
            if not work.magnitude[t] < np.inf:
                return False
        address[last] = y
        if not untouched:
            _residual_and_slopes(steps, work, vectors, constants)
        for i in range(1, last if terms > 1 or not untouched else 0):
            for j in range(i + 1, last + 1):
                work.gram[i, j] += loops.dot(vectors, None, (address[i], address[j]))[0]
    work.gram[0, 0] = 1.0  # the sum of the weights
    if untouched:
        work.gram[0, last], work.gram[last, last] = work.y_mean, work.y_square
    return True


@helper
def _residual_and_slopes(steps: Any, work: Any, vectors: int, constants: int) -> None:
    terms, address = work.terms, work.address
    weight, last = address[0], 1 + terms + constants
    for t in range(terms + 1):
        loops.subtract_multiple(vectors, _block(work, last), (address[last], work.coefficient[t], address[t]))
        address[last] = _block(work, last)
    work.magnitude[last] += loops.absolute_dot(vectors, None, (address[last], weight))[0]
    for moved in range(constants):
        _run_nudged(steps, work, vectors, moved)
        slope = address[1 + terms + moved]
        loops.copy(vectors, slope, (0.0,))
        for t in range(1, terms + 1):
            root = steps[work.root[t]]
            if root.nudged != root.address:
                factor = work.coefficient[t] * work.scale[t] / work.nudge[moved]
                loops.add_change(vectors, slope, (slope, factor, root.nudged, root.address, weight))
    for i in range(terms + 1, last + 1):
        work.gram[0, i] += loops.dot(vectors, None, (weight, address[i]))[0]
        work.gram[i, i] += loops.dot(vectors, None, (address[i], address[i]))[0]
