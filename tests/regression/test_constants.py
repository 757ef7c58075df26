"""Real ranges are tuned within their bounds and guards, and written back to the genome."""

import sys

import numpy as np
import pytest
from scipy.optimize import curve_fit

import agdsl
from agdsl.regression import Regression
from agdsl.regression.constants import template

x = np.linspace(0, 2, 40)


@pytest.fixture(autouse=True, params=["kernel", "scipy"])
def evaluator(request, monkeypatch):
    if request.param == "scipy":
        monkeypatch.setitem(sys.modules, "numba", None)


def refined(source, y, start, **options):
    grammar, problem = agdsl.loads(source), Regression(x, y, ["x"], **options)
    derivation = grammar.sample(seed=0).with_reals(start)
    found = problem.refine([derivation], problem.score([derivation]))
    for _, better, score in found:
        assert problem.score([grammar.map(better.genome)]) == [score]
    return found[0][1] if found else derivation


def test_tuning_finds_the_least_squares_solution():
    y = 3 * np.exp(-1.3 * x) + 0.4 * x + np.random.default_rng(0).normal(0, 0.02, len(x))
    expected = curve_fit(lambda x, a, b, c: a * np.exp(b * x) + c * x, x, y, [1, -1, 1])[0]
    source = '<f> ::= 0.0..9.0 "*exp(" -5.0..5.0 "*x) - " -5.0..5.0 "*x"'
    values = [real.value for real in refined(source, y, [1, -0.5, 1], scaling=False).reals]
    assert values == pytest.approx(expected * [1, 1, -1], rel=1e-2)


def test_tuning_stops_at_a_bound_and_leaves_fixed_numbers():
    text = refined('<f> ::= "exp(" 0.0..1.0 "*x) + 0.25"', np.exp(3 * x), [0.3]).text
    assert float(text[4:].split("*")[0]) == pytest.approx(1, abs=1e-3) and text.endswith("+ 0.25")


def test_a_guard_is_checked_again():
    source = '<f> ::= "exp(" c=0.0..5.0 "*x)" { require <c>.value < 2 }'
    assert refined(source, np.exp(3 * x), [1.0]).reals[0].value < 2


def test_a_number_that_the_text_repeats_is_tuned_as_one():
    source = '<f> ::= c=0.0..3.0 "*x + exp(" f"{<c>.value}" "*x)"'
    assert refined(source, 1.7 * x + np.exp(1.7 * x), [1.1], scaling=False).reals[0].value == pytest.approx(
        1.7
    )


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("x-1.5*a1e5+11.5", [1.5, 1e5], "x-c[0]*a1e5+11.5"),
        ("x--2.0*-1e-05", [-2.0, -1e-05], "x-+c[0]*+c[1]"),
        ("x-2.0", [-2.0], "x+c[0]"),
        ("2.0*x**2 + 2.0", [2.0, 2.0], "c[0]*x**2 + c[1]"),
    ],
)
def test_numbers_are_found_in_the_text(text, values, expected):
    assert template(text, values) == expected
