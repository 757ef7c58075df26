"""Loops over a block of rows, for compiled code to call.

A block is known by its address, which costs nothing to pass around. An odd address marks a constant: a single
vector, stored one byte lower, that stands for every row.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir

from agdsl.formula.operators import TABLE
from agdsl.regression.kernel.compiling import address_of, cached, cgutils, intrinsic, types
from agdsl.regression.kernel.lanes import DOUBLE, DOUBLES, INTEGER, LANES
from agdsl.regression.kernel.primitives import RealLanes, algebra

VECTOR = LANES * 8  # bytes
CONSTANT = 1
_OPERATE = types.void(*[types.int64] * 6)


def _loop(
    builder: Any, vectors: Any, operands: list[Any], body: Callable[..., Any], out: Any, sums: int = 0
) -> list[Any]:
    """Emit `body` for each vector of the operands. It gives a vector to store at `out`, if there is one, and
    then so many to sum over the rows."""
    totals = [cgutils.alloca_once_value(builder, DOUBLES(None)) for _ in range(sums)]

    def pointer(address: Any, index: Any) -> Any:
        mask = builder.sub(builder.and_(address, INTEGER(CONSTANT)), INTEGER(1))
        offset = builder.and_(builder.mul(index, INTEGER(VECTOR)), mask)
        start = builder.and_(address, INTEGER(~CONSTANT))
        return builder.inttoptr(builder.add(start, offset), DOUBLES.as_pointer())

    def load(operand: Any, index: Any) -> RealLanes:
        if operand.type == DOUBLE:
            return RealLanes.repeat(builder, operand)
        return RealLanes(builder, builder.load(pointer(operand, index), align=8))

    with cgutils.for_range(builder, vectors) as loop:
        given = body(*(load(operand, loop.index) for operand in operands))
        results = list(given) if isinstance(given, tuple) else [given]
        if out is not None:
            builder.store(results.pop(0).value, pointer(out, loop.index), align=8)
        for total, result in zip(totals, results, strict=True):
            builder.store(builder.fadd(builder.load(total), result.value), total)
    return [RealLanes(builder, builder.load(total)).total() for total in totals]


def _rowwise(body: Callable[..., Any], sums: int = 0) -> Any:
    """`loop(vectors, out, operands)`, which returns the sums. An operand is an address or a float."""

    def typed(context: Any, vectors: Any, out: Any, operands: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            target = None if out is types.none else given[1]
            totals = _loop(builder, given[0], cgutils.unpack_tuple(builder, given[2]), body, target, sums)
            return cgutils.pack_array(builder, totals, DOUBLE)

        return types.UniTuple(types.float64, sums)(
            types.int64, out if out is types.none else types.int64, operands
        ), emit

    return intrinsic(typed)


def _weighed(a: RealLanes, scale: RealLanes, shift: RealLanes, weight: RealLanes) -> tuple[RealLanes, ...]:
    weighed = (a * scale - shift) * weight
    return weighed, abs(weighed) * weight, weighed * weight, weighed * weighed


def _moments(
    a: RealLanes, scale: RealLanes, shift: RealLanes, weight: RealLanes, y: RealLanes
) -> tuple[RealLanes, ...]:
    weighed, *sums = _weighed(a, scale, shift, weight)
    return *sums, weighed * y


def _errors(a: RealLanes, weight: RealLanes, y: RealLanes) -> tuple[RealLanes, ...]:
    residual = y - a * weight
    return abs(residual) * weight, residual * residual


copy = _rowwise(lambda a: a)
subtract_multiple = _rowwise(lambda a, factor, b: a - factor * b)
add_change = _rowwise(lambda a, factor, after, before, weight: a + factor * (after - before) * weight)
weigh = _rowwise(_weighed, 3)
moments = _rowwise(_moments, 4)
errors = _rowwise(_errors, 2)
dot = _rowwise(lambda a, b: a * b, 1)
absolute_dot = _rowwise(lambda a, b: abs(a) * b, 1)


@intrinsic
def _operate(context: Any, code: Any, vectors: Any, out: Any, a: Any, b: Any, c: Any) -> Any:
    """Apply `TABLE[code]` to as many of the blocks a, b and c as it takes."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        code, vectors, out, *operands = given
        done = builder.append_basic_block()
        switch = builder.switch(code, done)
        for index, operator in enumerate(TABLE):
            case = builder.append_basic_block(operator.name)
            switch.add_case(INTEGER(index), case)
            builder.position_at_end(case)
            _loop(
                builder, vectors, operands[: operator.arity], partial(operator.apply, algebra(builder)), out
            )
            builder.branch(done)
        builder.position_at_end(done)

    return _OPERATE, emit


# Numba compiles a callee again inside each caller. Calling this one by address keeps that cost to once.
@cached(_OPERATE)
def operate(code: int, vectors: int, out: int, a: int, b: int, c: int) -> None:
    _operate(code, vectors, out, a, b, c)


ADDRESS = address_of(operate)


@intrinsic
def call(context: Any, address: Any, arguments: Any) -> Any:
    """Call `operate`, given its address."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        function = builder.inttoptr(given[0], ir.FunctionType(ir.VoidType(), [INTEGER] * 6).as_pointer())
        builder.call(function, cgutils.unpack_tuple(builder, given[1]))

    return types.void(types.int64, types.UniTuple(types.int64, 6)), emit
