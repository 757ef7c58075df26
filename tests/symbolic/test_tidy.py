import numpy as np
import pytest

from agdsl.regression import Model, Regression
from agdsl.symbolic.tidy import tidy

x = np.linspace(1, 3, 30)


def tidied(text, y, **options):
    return tidy(Model(text, ("x",), 0, 0.0), Regression(x, y, ["x"], **options))


def test_an_exact_fit_loses_its_rounding_noise():
    assert tidied("2.0000000000000004*(x*x*1.0) + 3e-16", 2 * x**2).formula == "2*x**2"


def test_digits_follow_the_noise_and_the_error_is_the_printed_formulas():
    y = np.pi * x + np.random.default_rng(0).normal(0, 0.5, 30)
    model = tidied("1.5707963267948966*(x + x)", y)
    assert model.formula == "3.142*x"
    assert model.error == pytest.approx(np.mean((3.142 * x - y) ** 2), rel=1e-12)
    assert tidied("3.141592653589793*x", np.pi * x).formula == "3.141592653589793*x"


def test_a_tiny_constant_that_matters_stays():
    assert tidied("6.674e-11*x", 6.674e-11 * x).formula == "6.674e-11*x"


def test_rounding_never_brings_a_pole_into_the_range():
    text = "0.001/(x - 0.499999)"
    assert tidied(text, np.sin(9 * x)).formula == "0.001/(x - 0.5)"
    assert tidied(text, np.sin(9 * x), ranges={"x": (0.5, 3)}).formula == text


def test_a_protected_operator_is_not_spelled_out():
    assert tidied("pdiv(1, x - 2)", x).formula == "pdiv(1, x - 2)"
    assert tidied("pdiv(psqrt(x[0]), x - 2) + pdiv(1, x)", x).formula == "pdiv(sqrt(x), x - 2) + 1/x"
