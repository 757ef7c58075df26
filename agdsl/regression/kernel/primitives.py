"""The primitives of the operator table, on vectors.

Each transcendental reduces its argument to a short range and evaluates a polynomial there. Arguments for
which the reduction would lose digits go to the C library.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from numpy.polynomial import Chebyshev, Polynomial

from agdsl.formula.operators import PRIMITIVES
from agdsl.regression.kernel.lanes import DOUBLES, Lanes

_WHOLE = 1.5 * 2**52  # adding this rounds to a whole number, and leaves it in the low bits
_LN2 = (0.6931471805599453, 2.3190468138462996e-17)  # each a sum of doubles
_HALF_PI = (1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33)
_ONE_BITS, _ROOT_HALF_BITS = 0x3FF0000000000000, 0x3FE6A09E667F3BCD


def _economized(taylor: list[float], low: float, high: float, count: int) -> list[float]:
    """Fewer coefficients for the same accuracy from `low` to `high`: the tail is folded into the head."""
    tail = Polynomial([0.0] * count + taylor[count:]).convert([low, high], Chebyshev)
    folded: list[Any] = tail.truncate(count).convert(kind=Polynomial).coef.tolist()
    return [head + more for head, more in zip(taylor, folded, strict=False)]


_EXP = _economized([1 / math.factorial(n) for n in range(2, 18)], -0.35, 0.35, 10)
_SIN = _economized([(-1) ** (n // 2) / math.factorial(n) for n in range(3, 23, 2)], 0, 0.63, 6)
_COS = _economized([(-1) ** (n // 2) / math.factorial(n) for n in range(2, 22, 2)], 0, 0.63, 7)
_ATANH = _economized([2 / n for n in range(3, 30, 2)], 0, 0.03, 7)


def _libm(name: str) -> Callable[[RealLanes], RealLanes]:
    return lambda x: x.by_libm(name)


def _truth(comparison: Callable[[Any, Any], Any]) -> Callable[[RealLanes, RealLanes], Any]:
    return lambda a, b: comparison(a, b).select(1.0, 0.0)


class RealLanes(Lanes):
    """Has a method for each primitive, which agrees with NumPy on infinities and NaN too."""

    add, sub, mul, div, neg, abs = (
        operator.add,
        operator.sub,
        operator.mul,
        operator.truediv,
        operator.neg,
        abs,
    )
    lt, le, eq, ne = map(_truth, (operator.lt, operator.le, Lanes.equals, Lanes.differs))
    expm1, log1p, sinh, cosh = map(_libm, ("expm1", "log1p", "sinh", "cosh"))
    asin, acos, atan = map(_libm, ("asin", "acos", "atan"))

    def where(self, a: RealLanes, b: RealLanes) -> Any:
        return self.differs(0).select(a, b)

    def min(self, other: Any) -> Any:
        return ((self < other) | self.differs(self)).select(self, other)

    def max(self, other: Any) -> Any:
        return ((self > other) | self.differs(self)).select(self, other)

    def floor(self) -> RealLanes:
        return self.intrinsic("floor")

    def sqrt(self) -> RealLanes:
        return self.intrinsic("sqrt")

    def mod(self, other: RealLanes) -> Any:
        rest = self.by_libm("fmod", other)
        rest = (rest.differs(0) & ((rest < 0) ^ (other < 0))).select(rest + other, rest)
        return rest.intrinsic("copysign", other)

    def floordiv(self, other: RealLanes) -> Any:
        rest = self.by_libm("fmod", other)
        quotient = (self - rest) / other - (rest.differs(0) & ((rest < 0) ^ (other < 0))).select(1, 0)
        return (other.equals(0) | quotient.equals(0)).select(self / other, quotient.intrinsic("rint")).floor()

    def exp(self) -> RealLanes:
        def ordinary() -> Any:
            power, excess = self._exponential()
            return power * (excess + 1)

        def extreme() -> Any:  # these are common in evolved formulas, and the C library is slow on them
            half = (self * 0.5).min(400).max(-400)
            power, excess = half._exponential()
            root = power * (excess + 1)
            return root * root

        return (abs(self) < 708).if_all(ordinary, extreme)  # type: ignore[no-any-return]

    def tanh(self) -> Any:
        power, excess = (2 * abs(self).min(20))._exponential()
        grown = power.intrinsic("fmuladd", excess, power - 1)
        return (grown / (grown + 2)).intrinsic("copysign", self)

    def log(self) -> Any:
        return self._normal().if_all(self._logarithm, lambda: self.by_libm("log"))

    def sin(self) -> Any:
        return self._circular("sin", lambda sine: sine(0))

    def cos(self) -> Any:
        return self._circular("cos", lambda sine: sine(1))

    def tan(self) -> Any:
        return self._circular("tan", lambda sine: sine(0) / sine(1))

    def pow(self, exponent: RealLanes) -> Any:
        def whole() -> Any:
            count, result, square = abs(exponent) + _WHOLE, self.like(1.0), self
            for bit in (1, 2, 4):
                result, square = count.has_bit(bit).select(result * square, result), square * square
            return (exponent >= 0).if_all(lambda: result, lambda: (exponent < 0).select(1 / result, result))

        def general() -> Any:
            product = exponent * self._logarithm()  # exp turns its absolute error into a relative one
            usable = self._normal() & (abs(product) < 32)
            return usable.if_all(product.exp, lambda: self.by_libm("pow", exponent))

        def other() -> Any:
            small = (abs(exponent) < 8) & exponent.equals(exponent.floor()) & (abs(self) < 1e40)
            return small.if_all(whole, general)

        return exponent.equals(2).if_all(lambda: self * self, other)

    def __pow__(self, exponent: RealLanes | int) -> Any:
        return math.prod([self] * exponent) if isinstance(exponent, int) else self.pow(exponent)

    def _normal(self) -> Any:
        return (self >= sys.float_info.min) & (self < math.inf)

    def _reduced(self, period: tuple[float, ...]) -> tuple[Any, Any]:
        """k and r, where self = k * period + r. The low bits of the first hold k."""
        shifted = self.intrinsic("fmuladd", 1 / period[0], _WHOLE)
        count, rest = shifted - _WHOLE, self
        for part in period:
            rest = count.intrinsic("fma", -part, rest)
        return shifted, rest

    def _exponential(self) -> tuple[Any, Any]:
        """2**k and p, where exp(self) = 2**k * (1 + p)."""
        count, rest = self._reduced(_LN2)
        power = (count.bits() << 52).plus_bits(_ONE_BITS).doubles()
        return power, (rest * rest).intrinsic("fmuladd", rest.polynomial(_EXP), rest)

    def _logarithm(self) -> Any:
        """Of self = 2**k * m, with m near 1, from log(m) = 2 atanh((m - 1) / (m + 1))."""
        bits = self.bits().plus_bits(_ONE_BITS - _ROOT_HALF_BITS)
        count = ((bits >> 52) | self.like(_WHOLE).bits()).doubles() - (_WHOLE + 1023)
        excess = (bits & (2**52 - 1)).plus_bits(_ROOT_HALF_BITS).doubles() - 1
        ratio = excess / (excess + 2)
        square = ratio * ratio
        near = (square * square.polynomial(_ATANH) - excess).intrinsic("fmuladd", ratio, excess)
        return count.intrinsic("fmuladd", _LN2[0], count.intrinsic("fmuladd", _LN2[1], near))

    def _circular(self, name: str, result: Callable[[Callable[[int], Any]], Any]) -> Any:
        """`result` gets a function that gives the sine, so many quarter turns further on."""

        def reduced() -> Any:
            count, rest = self._reduced(_HALF_PI)
            square = rest * rest
            sin = (rest * square).intrinsic("fmuladd", square.polynomial(_SIN), rest)
            sin = self.equals(0).select(self, sin)  # keeps the sign of -0.0
            cos = square.intrinsic("fmuladd", square.polynomial(_COS), 1.0)

            def sine(turns: int) -> Any:
                quadrant = count.bits().plus_bits(turns)
                return (quadrant.has_bit(1).select(cos, sin).bits() ^ ((quadrant & 2) << 62)).doubles()

            return result(sine)

        return (abs(self) < 1e13).if_all(reduced, lambda: self.by_libm(name))


def algebra(builder: Any) -> Any:
    """The primitives as the operator table calls them, on vectors or Python numbers."""
    zero = RealLanes(builder, DOUBLES(None))

    def call(name: str, *arguments: Any) -> Any:
        return zero.like(math.pi) if name == "pi" else getattr(RealLanes, name)(*map(zero.like, arguments))

    return SimpleNamespace(**{primitive.name: partial(call, primitive.name) for primitive in PRIMITIVES})
