"""The operator table: what the protected operators mean, and that every interval rule is sound."""

import math

import numpy as np
import pytest

from agdsl.formula import parse
from agdsl.formula.operators import INTERVALS, NUMPY, TABLE
from agdsl.lib import Interval

ENDS = [
    0.0,
    1e-320,
    1e-200,
    1e-9,
    0.5,
    1.0,
    math.pi / 2,
    2.0,
    3.0,
    math.pi,
    7.5,
    709.9,
    1e7,
    1e200,
    1.7e308,
    math.inf,
]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("pdiv(3, 0)", 1),
        ("pdiv(0, 2)", 0),
        ("plog(-1)", math.log(2)),
        ("rlog(0) + rlog(-2)", 1 + math.log(2)),
        ("psqrt(-4) + 10*psqrt2(-4)", -18),
        ("aq(3, 2)", 3 / math.sqrt(5)),
        ("ppow(-4, 0.5) + 10*ppow2(-9, 0.5)", -28),
        ("sub(add(1, 2), mul(neg(3), 4))", 15),
        ("np.where((1 == 1) & (2 == 3), 5, 6)", 6),
        ("nand_(1, 0) + 2*nor_(0, 0) + 4*or_(0, 3) + 8*~1", 7),
        ("log10(1000) + ceil(0.5) + sign(-7) + sigmoid(0)", 3.5),
    ],
)
def test_operators_of_other_tools(text, value):
    assert parse(text).evaluate({}) == pytest.approx(value)


@pytest.mark.parametrize("operator", TABLE, ids=lambda operator: operator.name)
def test_interval_rules_are_sound(operator):
    rng = np.random.default_rng(0)
    ends = np.concatenate([ENDS, np.negative(ENDS), rng.uniform(-8, 8, 20)])
    with np.errstate(all="ignore"):
        for _ in range(250):
            boxes = [Interval(*np.sort(rng.choice(ends, rng.integers(1, 3)))) for _ in range(operator.arity)]
            points = []
            for low, high in boxes:
                between = np.clip(np.nan_to_num(low + (high - low) * rng.random(30)), low, high)
                points.append(rng.choice([low, high, *between, *ends[(low <= ends) & (ends <= high)]], 60))
            result = operator.apply(INTERVALS, *boxes)
            for value in np.ravel(operator.apply(NUMPY, *points)).tolist():
                assert value in result, boxes
