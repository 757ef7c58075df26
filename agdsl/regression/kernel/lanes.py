"""Vector arithmetic that is written as Python and emitted as LLVM instructions.

Code over `Lanes` runs once, while Numba compiles. Explicit vectors do not depend on the whims of an
auto-vectoriser, and compile much faster. LLVM splits them to fit whatever the processor has.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from llvmlite import ir

from agdsl.regression.kernel.compiling import cgutils

LANES = 16  # two of the widest registers, so that one's work hides the other's latency
DOUBLE, INTEGER = ir.DoubleType(), ir.IntType(64)
DOUBLES, INTEGERS = ir.VectorType(DOUBLE, LANES), ir.VectorType(INTEGER, LANES)


def _instruction(name: str, *condition: str, swapped: bool = False) -> Callable[[Any, Any], Any]:
    def emit(self: Lanes, other: Lanes | float) -> Lanes:
        operands = (self.value, self.like(other).value)[:: -1 if swapped else 1]
        return self.wrap(getattr(self.builder, name)(*condition, *operands))

    return emit


class Lanes:
    """A vector of doubles, their bit patterns, or the outcomes of a comparison."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    @classmethod
    def repeat(cls, builder: Any, scalar: Any) -> Self:
        first = builder.insert_element(DOUBLES(None), scalar, INTEGER(0))
        return cls(builder, builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None)))

    def wrap(self, value: Any) -> Self:
        return type(self)(self.builder, value)

    def like(self, other: Any) -> Self:
        """`other`, with a Python number repeated in every lane."""
        return self.wrap(other.value if isinstance(other, Lanes) else self.value.type([other] * LANES))

    __add__ = __radd__ = _instruction("fadd")
    __mul__ = __rmul__ = _instruction("fmul")
    __sub__, __rsub__ = _instruction("fsub"), _instruction("fsub", swapped=True)
    __truediv__, __rtruediv__ = _instruction("fdiv"), _instruction("fdiv", swapped=True)
    __lt__, __le__ = _instruction("fcmp_ordered", "<"), _instruction("fcmp_ordered", "<=")
    __gt__, __ge__ = _instruction("fcmp_ordered", ">"), _instruction("fcmp_ordered", ">=")
    equals, differs = _instruction("fcmp_ordered", "=="), _instruction("fcmp_unordered", "!=")
    __and__, __or__, __xor__ = _instruction("and_"), _instruction("or_"), _instruction("xor")
    __lshift__, __rshift__ = _instruction("shl"), _instruction("lshr")
    plus_bits, _differing_bits = _instruction("add"), _instruction("icmp_unsigned", "!=")

    def __neg__(self) -> Self:
        return self.wrap(self.builder.fneg(self.value))

    def __abs__(self) -> Self:
        return self.intrinsic("fabs")

    def bits(self) -> Self:
        return self.wrap(self.builder.bitcast(self.value, INTEGERS))

    def doubles(self) -> Self:
        return self.wrap(self.builder.bitcast(self.value, DOUBLES))

    def has_bit(self, bit: int) -> Any:
        return (self.bits() & bit)._differing_bits(0)

    def select(self, chosen: Any, otherwise: Any) -> Self:
        zero = self.wrap(DOUBLES(None))
        return self.wrap(self.builder.select(self.value, zero.like(chosen).value, zero.like(otherwise).value))

    def intrinsic(self, name: str, *others: Any) -> Self:
        operands = [self.value, *(self.like(other).value for other in others)]
        return self.wrap(self._call(f"llvm.{name}.v{LANES}f64", DOUBLES, operands))

    def polynomial(self, coefficients: list[float]) -> Self:
        """From the constant term up. Even and odd terms form two chains, which the processor overlaps."""
        square = self * self
        chains = []
        for terms in (coefficients[0::2], coefficients[1::2]):
            chain = self.like(terms[-1])
            for coefficient in reversed(terms[:-1]):
                chain = chain.intrinsic("fmuladd", square, coefficient)
            chains.append(chain)
        return self.intrinsic("fmuladd", chains[1], chains[0])

    def total(self) -> Any:
        """The sum of the lanes, as a scalar."""
        sums = [self.builder.extract_element(self.value, INTEGER(lane)) for lane in range(LANES)]
        while len(sums) > 1:
            sums = [self.builder.fadd(a, b) for a, b in zip(sums[::2], sums[1::2], strict=True)]
        return sums[0]

    def by_libm(self, name: str, *others: Lanes) -> Self:
        """The C library's function, lane by lane."""
        builder = self.builder
        cell = cgutils.alloca_once(builder, DOUBLES)
        with cgutils.for_range(builder, INTEGER(LANES)) as loop:
            vectors = [self.value, *(other.value for other in others)]
            operands = [builder.extract_element(vector, loop.index) for vector in vectors]
            result = self._call(name, DOUBLE, operands)
            builder.store(builder.insert_element(builder.load(cell), result, loop.index), cell)
        return self.wrap(builder.load(cell))

    def if_all(self, then: Callable[[], Lanes], otherwise: Callable[[], Lanes]) -> Self:
        """Branch on whether this comparison holds in every lane."""
        builder, mask = self.builder, ir.IntType(LANES)
        cell = cgutils.alloca_once(builder, DOUBLES)
        with builder.if_else(
            builder.icmp_unsigned("==", builder.bitcast(self.value, mask), mask(-1))
        ) as arms:
            for arm, body in zip(arms, (then, otherwise), strict=True):
                with arm:
                    builder.store(body().value, cell)
        return self.wrap(builder.load(cell))

    def _call(self, name: str, result: Any, operands: list[Any]) -> Any:
        signature = ir.FunctionType(result, [operand.type for operand in operands])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, signature, name), operands
        )
