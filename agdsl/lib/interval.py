"""Interval arithmetic, for guards that rule out poles and domain faults.

Every result holds whatever floating-point arithmetic can give for arguments within the operands. Rounding to
nearest is monotonic, so `+ - * /` and `sqrt` need no margin. Other functions get one, since libraries differ
in their last digits.

These methods run for every node of every candidate, which is why they avoid loops and helper calls.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import inf, pi, tau

from agdsl.errors import UsageError

_MARGIN = 1e-13
_TINY = 1e-307  # a relative margin does not cover results that underflow
_new = object.__new__


class Interval:
    """The numbers from `low` to `high`, ends included. Treat it as immutable.

    An operation that may be undefined gives `Interval(-inf, inf)`. That stands for any float, NaN included,
    and stays so through later arithmetic: one `require <e>.range.finite` at the root covers a whole formula.
    """

    __slots__ = ("high", "low")
    __array_ufunc__ = None  # makes a NumPy scalar on the left defer to us
    low: float
    high: float

    def __init__(self, low: float, high: float | None = None) -> None:
        self.low = low = float(low)
        self.high = high = low if high is None else float(high)
        if not low <= high:
            raise UsageError(f"an interval needs low <= high, not {low} and {high}")

    @property
    def finite(self) -> bool:
        return self.low > -inf and self.high < inf

    @property
    def magnitude(self) -> float:
        """The largest absolute value."""
        return self.high if self.high > -self.low else -self.low

    def __contains__(self, item: Interval | float) -> bool:
        if isinstance(item, Interval):
            return self.low <= item.low and item.high <= self.high
        return self.low <= item <= self.high or (self.low == -inf and self.high == inf)

    def __iter__(self) -> Iterator[float]:
        return iter((self.low, self.high))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Interval) and self.low == other.low and self.high == other.high

    def __hash__(self) -> int:
        return hash((self.low, self.high))

    def __repr__(self) -> str:
        return f"Interval({self.low!r}, {self.high!r})"

    def __deepcopy__(self, memo: object) -> Interval:
        return self

    def __or__(self, other: Interval) -> Interval:
        """The smallest interval that holds both."""
        return _between(min(self.low, other.low), max(self.high, other.high))

    def __neg__(self) -> Interval:
        return _between(-self.high, -self.low)

    def __abs__(self) -> Interval:
        if self.low >= 0 or self._undefined():
            return self
        return _between(max(-self.high, 0.0), self.magnitude)

    def __add__(self, other: Interval | float) -> Interval:
        if isinstance(other, Interval):
            low, high = other.low, other.high
        else:
            low = high = other
        if (self.high == inf and low == -inf) or (high == inf and self.low == -inf):
            return UNDEFINED
        return _between(self.low + low, self.high + high)

    __radd__ = __add__

    def __sub__(self, other: Interval | float) -> Interval:
        return self + -other

    def __rsub__(self, other: float) -> Interval:
        return -self + other

    def __mul__(self, other: Interval | float) -> Interval:
        a, b = self.low, self.high
        if isinstance(other, Interval):
            c, d = other.low, other.high
        else:
            c = d = other
        if a > 0 and c > 0:  # the commonest case of all, so it saves even the call of `_between`
            product = _new(Interval)
            product.low, product.high = a * c, b * d
            return product
        if (a <= 0 <= b and (c == -inf or d == inf)) or (c <= 0 <= d and (a == -inf or b == inf)):
            return UNDEFINED
        if c == d:
            return _between(a * c, b * c) if c > 0 else _between(b * c, a * c)
        if c > 0:
            return _between(a * d, b * d if b > 0 else b * c)
        if a > 0:
            return _between(b * c, b * d if d > 0 else a * d)
        a, b, c, d = a * c, a * d, b * c, b * d
        return _between(min(a, b, c, d), max(a, b, c, d))

    __rmul__ = __mul__

    def __truediv__(self, other: Interval | float) -> Interval:
        a, b = self.low, self.high
        if isinstance(other, Interval):
            c, d = other.low, other.high
        else:
            c = d = other
        if c <= 0 <= d or ((a == -inf or b == inf) and (c == -inf or d == inf)):
            return UNDEFINED
        if c > 0:
            return _between(a / d if a >= 0 else a / c, b / c if b >= 0 else b / d)
        a, b, c, d = a / c, a / d, b / c, b / d
        return _between(min(a, b, c, d), max(a, b, c, d))

    def __rtruediv__(self, other: float) -> Interval:
        if 0 < other < inf and self.low > 0:
            return _between(other / self.high, other / self.low)
        return Interval(other) / self

    def __pow__(self, other: Interval | float) -> Interval:
        if isinstance(other, Interval):
            low, high = other.low, other.high
        else:
            low = high = other
        return _raised(self.low, self.high, low, high)

    def __rpow__(self, other: float) -> Interval:
        return Interval(other) ** self

    def __mod__(self, other: Interval | float) -> Interval:
        divisor = other if isinstance(other, Interval) else Interval(other)
        return divisor | Interval(0) if self.finite and 0 not in divisor else UNDEFINED

    def __floordiv__(self, other: Interval | float) -> Interval:
        # The quotient may round up to a whole number that the exact one does not reach.
        return _widened(*(self / other + Interval(-1, 0))) if self.finite else UNDEFINED

    def sqrt(self) -> Interval:
        return _between(math.sqrt(self.low), math.sqrt(self.high)) if self.low >= 0 else UNDEFINED

    def log(self) -> Interval:
        return _widened(math.log(self.low), math.log(self.high)) if self.low > 0 else UNDEFINED

    def log1p(self) -> Interval:
        return self._rising(math.log1p) if self.low > -1 else UNDEFINED

    def exp(self) -> Interval:
        return self._rising(math.exp, 0.0)

    def expm1(self) -> Interval:
        return self._rising(math.expm1, -1.0)

    def sin(self) -> Interval:
        return self._wave(math.sin, pi / 2)

    def cos(self) -> Interval:
        return self._wave(math.cos, 0.0)

    def tan(self) -> Interval:
        return UNDEFINED if 0 in self.cos() else self._rising(math.tan)

    def asin(self) -> Interval:
        return self._rising(math.asin) if self.magnitude <= 1 else UNDEFINED

    def acos(self) -> Interval:
        return _widened(math.acos(self.high), math.acos(self.low), 0.0) if self.magnitude <= 1 else UNDEFINED

    def atan(self) -> Interval:
        return self._rising(math.atan)

    def sinh(self) -> Interval:
        return self._rising(math.sinh)

    def cosh(self) -> Interval:
        return abs(self)._rising(math.cosh, 1.0)

    def tanh(self) -> Interval:
        return self._rising(math.tanh, -1.0, 1.0)

    def floor(self) -> Interval:
        return _between(*(end // 1 if math.isfinite(end) else end for end in self))

    def minimum(self, other: Interval) -> Interval:
        if self._undefined() or other._undefined():
            return UNDEFINED
        return _between(min(self.low, other.low), min(self.high, other.high))

    def maximum(self, other: Interval) -> Interval:
        return -(-self).minimum(-other)

    def _undefined(self) -> bool:
        return self.low == -inf and self.high == inf

    def _rising(self, function: Callable[[float], float], least: float = -inf, most: float = inf) -> Interval:
        if self._undefined():
            return self
        return _widened(_saturated(function, self.low), _saturated(function, self.high), least, most)

    def _wave(self, function: Callable[[float], float], crest: float) -> Interval:
        low, high = self.low, self.high
        if not (low > -1e6 and high < 1e6):  # further out, `% tau` cannot place the crests
            return _between(-1.0, 1.0) if self.finite else UNDEFINED
        first, last = function(low), function(high)
        return _widened(
            -1.0 if (crest + pi - low) % tau <= high - low else min(first, last),
            1.0 if (crest - low) % tau <= high - low else max(first, last),
            -1.0,
            1.0,
        )


UNDEFINED = Interval(-inf, inf)


def _between(low: float, high: float) -> Interval:
    if not low <= high:
        return UNDEFINED
    interval = _new(Interval)
    interval.low = low
    interval.high = high
    return interval


@lru_cache(maxsize=4096)  # the slowest operation, and a search raises the same columns again and again
def _raised(base_low: float, base_high: float, low: float, high: float) -> Interval:
    """For an exponent from `low` to `high`."""
    if low == high != 2 and base_low > 0:
        first, last = _power(base_low, low), _power(base_high, low)
        return _widened(first, last, 0.0) if low > 0 else _widened(last, first, 0.0)
    base = _between(base_low, base_high)
    whole = low == high and low % 1 == 0
    if whole and low % 2 == 0:
        base = abs(base)
    if low == high == 2:
        return base * base
    if base._undefined() or (low < 0 and 0 in base) or (base.low < 0 and not whole):
        return UNDEFINED
    if low == -inf and high == inf:
        return UNDEFINED
    corners = [_power(x, y) for x in base for y in (low, high)]
    return _widened(min(corners), max(corners), 0.0 if base.low >= 0 else -inf)


def _widened(low: float, high: float, least: float = -inf, most: float = inf) -> Interval:
    """With the margin, within the function's own range. Zero stays, so `sqrt(sin(x))` may start at 0."""
    if low:
        low = low * (1 - _MARGIN if low > 0 else 1 + _MARGIN) - _TINY
    if high:
        high = high * (1 + _MARGIN if high > 0 else 1 - _MARGIN) + _TINY
    return _between(low if low > least else least, high if high < most else most)


def _saturated(function: Callable[[float], float], x: float) -> float:
    try:
        return function(x)
    except OverflowError:
        return math.copysign(inf, x)


def _power(x: float, y: float) -> float:
    try:
        return math.pow(x, y)
    except OverflowError:
        return -inf if x < 0 and y % 2 else inf
