"""Loops over a block of rows, for compiled code to call.

A block is known by its address, which costs nothing to pass around. An odd address marks a constant: a single
vector, stored one byte lower, that stands for every row.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import cfunc

from agdsl.regression.kernel.compiling import cached, cgutils, intrinsic, types
from agdsl.regression.kernel.lanes import DOUBLE, DOUBLES, INTEGER, LANES
from agdsl.regression.kernel.primitives import Real, algebra
from agdsl.regression.operators import TABLE

VECTOR = LANES * 8  # bytes
CONSTANT = 1
_OPERATE = types.void(*[types.int64] * 6)


def _loop(builder: Any, vectors: Any, operands: list[Any], body: Callable[..., Any], out: Any = None) -> Any:
    """Emit `body` for each vector of the operands. Its results are stored at `out`, or else summed."""
    total = cgutils.alloca_once(builder, DOUBLES)
    builder.store(DOUBLES(None), total)

    def pointer(address: Any, index: Any) -> Any:
        mask = builder.sub(builder.and_(address, INTEGER(CONSTANT)), INTEGER(1))
        offset = builder.and_(builder.mul(index, INTEGER(VECTOR)), mask)
        start = builder.and_(address, INTEGER(~CONSTANT))
        return builder.inttoptr(builder.add(start, offset), DOUBLES.as_pointer())

    def load(operand: Any, index: Any) -> Real:
        if operand.type == DOUBLE:
            return Real.repeat(builder, operand)
        return Real(builder, builder.load(pointer(operand, index), align=8))

    with cgutils.for_range(builder, vectors) as loop:
        result = body(*(load(operand, loop.index) for operand in operands)).value
        if out is None:
            builder.store(builder.fadd(builder.load(total), result), total)
        else:
            builder.store(result, pointer(out, loop.index), align=8)
    return Real(builder, builder.load(total)).total()


def _storing(body: Callable[..., Any]) -> Any:
    """`loop(vectors, out, operands)`, where an operand is an address or a float."""

    def typed(context: Any, vectors: Any, out: Any, operands: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            _loop(builder, given[0], cgutils.unpack_tuple(builder, given[2]), body, given[1])

        return types.void(types.int64, types.int64, operands), emit

    return intrinsic(typed)


def _summing(body: Callable[..., Any]) -> Any:
    """`loop(vectors, operands)`, which returns the sum over the rows."""

    def typed(context: Any, vectors: Any, operands: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return _loop(builder, given[0], cgutils.unpack_tuple(builder, given[1]), body)

        return types.float64(types.int64, operands), emit

    return intrinsic(typed)


copy = _storing(lambda a: a)
weigh = _storing(lambda a, scale, shift, weight: (a * scale - shift) * weight)
subtract_multiple = _storing(lambda a, factor, b: a - factor * b)
add_change = _storing(lambda a, factor, after, before, weight: a + factor * (after - before) * weight)
dot = _summing(lambda a, b: a * b)
absolute_dot = _summing(lambda a, b: abs(a) * b)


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
@cached(cfunc, _OPERATE)
def operate(code: int, vectors: int, out: int, a: int, b: int, c: int) -> None:
    _operate(code, vectors, out, a, b, c)


@intrinsic
def call(context: Any, address: Any, arguments: Any) -> Any:
    """Call `operate`, given its address."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        function = builder.inttoptr(given[0], ir.FunctionType(ir.VoidType(), [INTEGER] * 6).as_pointer())
        builder.call(function, cgutils.unpack_tuple(builder, given[1]))

    return types.void(types.int64, types.UniTuple(types.int64, 6)), emit
