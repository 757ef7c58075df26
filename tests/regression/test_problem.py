"""Regression as users meet it, with the kernel and without."""

import math
import pickle
import sys

import numpy as np
import pandas as pd
import pytest

import agdsl
from agdsl.errors import DataError, UsageError
from agdsl.regression import Regression
from agdsl.regression.names import identifiers

rng = np.random.default_rng(0)
X = rng.uniform(1, 3, (50, 2))
a, b = X.T
y = 3 * a * b + rng.normal(size=50)


@pytest.fixture(autouse=True, params=["kernel", "numpy"])
def evaluator(request, monkeypatch):
    if request.param == "numpy":
        monkeypatch.setitem(sys.modules, "numba", None)


def least_squares(*columns, weights=1.0):
    roots = np.sqrt(weights / np.mean(weights) * np.ones(len(y)))
    return np.linalg.lstsq(np.column_stack(columns) * roots[:, None], y * roots)[1][0] / len(y)


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        (True, least_squares(a + np.sin(b), a**0)),
        ("factor", least_squares(a + np.sin(b))),
        ("terms", least_squares(a, np.sin(b), a**0)),
        (False, np.mean((a + np.sin(b) - y) ** 2)),
    ],
)
def test_a_model_computes_what_was_scored(scaling, expected):
    problem = Regression(X, y, ["a", "b"], scaling=scaling)
    model = problem.model("a + sin(b)")
    by_python = eval(model.formula, {"a": a, "b": b, "sin": np.sin})
    errors = [*problem.score(["a + sin(b)"]), model.error, np.mean((by_python - y) ** 2)]
    assert errors == pytest.approx([expected] * 3, rel=1e-9)
    np.testing.assert_allclose(model.predict(X), by_python)


@pytest.mark.parametrize(
    "text", ["a // 0.3", "1/a/b", "-a**2", "a if a < b else b", "a < 2", "a - b", "not a < 2", "1/a % b"]
)
def test_writing_the_scaling_out_keeps_precedence(text):
    problem = Regression(X, -y, ["a", "b"])
    assert problem.model(text).error == pytest.approx(problem.score([text])[0])


def test_metrics_and_weights():
    assert Regression(X, y, metric="rmse").score(["x0"]) == pytest.approx([math.sqrt(least_squares(a, a**0))])
    assert Regression(X, y, metric="mae", scaling=False).score(["x0"]) == pytest.approx([np.mean(abs(a - y))])
    weights = np.arange(50.0)
    assert Regression(X, y, weights=weights).score(["x0"]) == pytest.approx(
        [least_squares(a, a**0, weights=weights)]
    )


def test_exact_constant_huge_and_undefined_formulas():
    problem = Regression(X, 2 * a + 1)
    exact, huge, constant, noise, undefined = problem.score(
        ["x0", "1e300*x0", "5", "(x1 + 0.1) - x1", "log(x0 - 2)"]
    )
    assert max(exact, huge) < 1e-28 and undefined == math.inf
    assert [constant, noise] == pytest.approx([np.var(2 * a)] * 2)
    assert problem.model("x0").formula == "2.0*x0 + 1.0"


def test_user_functions_also_replace_built_in_ones():
    problem = Regression(X, a**2 + b, functions={"twice": lambda v: 2 * v, "sin": np.square}, scaling=False)
    assert problem.score(["sin(x0) + twice(x1)/2", "sin(x0) + x1"]) == [0, 0]
    with pytest.raises(DataError, match="the function f, called with whole columns, failed"):
        Regression(X, y, functions={"f": math.sin}).score(["f(x0)"])


def test_ponyge2s_open_constants_are_fitted():
    problem = Regression(X, a * (b + 2.5))
    assert problem.score(["x[:, 0]*(x[:, 1] + c[7])"])[0] < 1e-12
    np.testing.assert_allclose(problem.model("x[:, 0]*(x[:, 1] + c[7])").predict(X), a * (b + 2.5), rtol=1e-6)


def test_a_grammar_or_a_unit_limits_the_scaling():
    strict = agdsl.loads('<f> ::= "x0" { <f>.scaling = False }').sample()
    assert Regression(X, y).score([strict]) == pytest.approx([np.mean((a - y) ** 2)])
    assert Regression(X, y).model(strict).formula == "x0"
    with_units = Regression(X, y, units={"x0": "m", "x1": "s"}, target_unit="m")
    assert with_units.score(["x0"]) == pytest.approx([least_squares(a)])


def test_any_grammar_can_be_searched():
    grammar = agdsl.loads('<e> ::= "(" <e> ("+" | "*") <e> ")" | "a" | "b"')
    problem = Regression(X, y, ["a", "b"])
    result = agdsl.search(grammar, problem, evaluations=200, seed=0)
    assert result.fitness == pytest.approx(least_squares(eval(result.best.text), a**0))
    assert result.fitness <= least_squares(a * b, a**0) * (1 + 1e-9)


def test_column_names_become_identifiers():
    labels = [
        "lambda",
        "2020",
        "mass (kg)",
        "sin",
        "ﬁ",
        "fi",
        "",
        "mass_kg",
        "__import__('os')",
        "µ",
        "a",
        "a",
    ]
    expected = (
        "lambda_",
        "x2020",
        "mass_kg_2",
        "sin_",
        "fi_2",
        "fi",
        "x6",
        "mass_kg",
        "import_os",
        "μ",
        "a",
        "a_2",
    )
    assert identifiers(labels) == expected


def test_a_data_frame_gives_its_columns_by_name():
    frame = pd.DataFrame({"mass (kg)": a, "lambda": b})
    model = Regression(frame, a - b).model("mass_kg - lambda_")
    np.testing.assert_allclose(model.predict(frame[["lambda", "mass (kg)"]]), a - b)
    with pytest.raises(DataError, match="needs the column 'lambda'"):
        model.predict(frame[["mass (kg)"]])
    with pytest.raises(DataError, match="takes 2 column"):
        model.predict(X[:, :1])


def test_columns_that_had_no_name_or_the_same_one():
    unnamed, twins = Regression(X, a - b).model("x0 - x1"), Regression(X, a - b, ["t", "t"]).model("t - t_2")
    np.testing.assert_allclose(unnamed.predict(pd.DataFrame({"p": a, "q": b})), a - b)
    np.testing.assert_allclose(twins.predict({"t": a, "t_2": b}), a - b)


def test_params_fingerprint_and_pickling():
    problem = Regression(X, y, ["a", "b (s)"], ranges={"b (s)": (0, 2)})
    assert problem.params["features"] == {"a": (a.min(), a.max()), "b_s": (0, b.max())}
    again = pickle.loads(pickle.dumps(problem))
    assert (again.score(["a"]), again.fingerprint()) == (problem.score(["a"]), problem.fingerprint())
    assert Regression(X, y + 1, ["a", "b (s)"]).fingerprint() != problem.fingerprint()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"X": np.where(a[3] == X, np.nan, X)}, "the column 'x0' is nan in row 3"),
        ({"X": [["a", "b"]] * 50}, "X must hold real numbers"),
        ({"X": np.empty((0, 2))}, "X has 0 rows"),
        ({"y": y[1:]}, "each of the 50 rows"),
        ({"y": y * 1e200}, "y reaches"),
        ({"names": ["a"]}, "1 names"),
        ({"weights": -a}, "weights must be 0 or more"),
        ({"metric": "r2"}, "metric is one of"),
        ({"scaling": "linear"}, "scaling is True"),
        ({"ranges": {"z": (0, 1)}}, "ranges names 'z'"),
        ({"ranges": {"x0": (1, 0)}}, r"a range is \(low, high\)"),
    ],
)
def test_bad_input_is_named(changes, cause):
    with pytest.raises((DataError, UsageError), match=cause):
        Regression(**{"X": X, "y": y} | changes)


def test_a_shortlist_on_large_data_holds_the_best_and_the_smallest():
    X = np.random.default_rng(0).uniform(1, 2, (20_000, 2))
    problem = Regression(X, X[:, 0] * np.exp(X[:, 1]))
    grammar = agdsl.loads(
        '<e> ::= <e> "*" <e> | <e> "+" <e> | "exp(" <e> ")" | "x0" weight 2 | "x1" weight 2'
    )
    batch = list({d.text: d for d in grammar.samples(400, seed=0)}.values())
    pickled, points = (
        pickle.dumps(problem),
        list(zip(problem.sizes(batch), problem.score(batch), strict=True)),
    )
    front = {(size, error) for size, error in points if all(s > size or e >= error for s, e in points)}
    shortlist = problem.shortlist(batch)
    assert len(shortlist) < len(batch) / 3
    assert min(front) in [points[index] for index in shortlist]
    assert min(points[index][1] for index in shortlist) == pytest.approx(min(error for _, error in front))
    assert problem.sample(1000).shortlist(batch) == list(range(len(batch)))
    assert pickle.dumps(problem) == pickled
