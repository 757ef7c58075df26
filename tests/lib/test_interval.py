"""Intervals are tight and keep faults. tests/regression/test_operators.py checks that they are sound."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agdsl.errors import UsageError
from agdsl.lib import Interval

ends = st.floats(-1e100, 1e100)
intervals = st.tuples(ends, ends).map(lambda pair: Interval(*sorted(pair)))


@given(intervals, intervals)
def test_arithmetic_gives_the_extremes_of_the_corners(a, b):
    for function in (lambda x, y: x + y, lambda x, y: x - y, lambda x, y: x * y):
        corners = [function(x, y) for x in a for y in b]
        assert function(a, b) == Interval(min(corners), max(corners))


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (1 / Interval(2, 4), (0.25, 0.5)),
        (1 - Interval(-1, 1) ** 2, (0, 1)),
        (Interval(-2, 3) ** 3, (-8, 27)),
        (Interval(-4, -2) ** -2, (1 / 16, 1 / 4)),
        (2 ** Interval(1, 3), (2, 8)),
        (np.float64(2) * Interval(1, 3), (2, 6)),
        (Interval(1, 2).sin(), (math.sin(1), 1)),
        (Interval(0, 4).cos(), (-1, 1)),
        (Interval(0, 1).sin().sqrt(), (0, math.sqrt(math.sin(1)))),
        (Interval(1, 1000).exp(), (math.e, math.inf)),
        (1 / (1 + Interval(0, math.inf)), (0, 1)),
        (Interval(1) | Interval(3), (1, 3)),
    ],
)
def test_known_ranges(result, expected):
    assert tuple(result) == pytest.approx(expected)


@pytest.mark.parametrize(
    "fault",
    [
        1 / Interval(0, 1),
        Interval(-1, 1).sqrt(),
        Interval(0, 1).log(),
        Interval(1, 2).tan(),
        Interval(-1, 1) ** 0.5,
    ],
)
def test_a_fault_is_not_hidden_by_what_follows(fault):
    for later in (
        fault,
        fault.sin(),
        fault.tanh(),
        abs(fault),
        fault * 0,
        (-(fault**2)).exp(),
        1 / (fault + 1),
    ):
        assert not later.finite


def test_membership_pickling_and_bad_ends():
    assert 0 in Interval(0, 1) and 2 not in Interval(0, 1) and Interval(1, 2) in Interval(0, 2)
    assert pickle.loads(pickle.dumps(Interval(1, 2))) == Interval(1, 2)
    for low, high in ((2, 1), (math.nan, 1)):
        with pytest.raises(UsageError, match="low <= high"):
            Interval(low, high)
