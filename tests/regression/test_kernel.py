"""The kernel computes what NumPy does."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agdsl.errors import DataError
from agdsl.formula import size_of
from agdsl.formula.operators import NUMPY, OPERATORS, TABLE
from agdsl.regression.dataset import Dataset
from agdsl.regression.scaling import Scaling
from agdsl.regression.scorer import FormulaScorer

numba = pytest.importorskip("numba")
compiling = pytest.importorskip("agdsl.regression.kernel.compiling")
loops = pytest.importorskip("agdsl.regression.kernel.loops")

SPECIAL = [
    0.0,
    5e-324,
    1e-310,
    1e-20,
    0.5,
    1.0,
    2.0,
    3.0,
    7.0,
    20.5,
    709.5,
    745.0,
    1e13,
    1e22,
    1.7e308,
    math.inf,
]
SPECIAL += [*np.negative(SPECIAL), math.nan]
SETTINGS = [True, False, "factor", "terms"]


def operate(operator, *columns):
    rows = len(columns[0]) if columns else loops.LANES
    columns = [np.ascontiguousarray(column) for column in columns]
    out = np.empty(rows)
    addresses = [column.ctypes.data for column in columns] + [0] * (3 - len(columns))
    loops.operate(TABLE.index(operator), rows // loops.LANES, out.ctypes.data, *addresses)
    return out


def scorer(rows, threads=1):
    rng = np.random.default_rng(0)
    columns = rng.uniform(0.5, 3, (2, rows))
    data = Dataset.checked(("a", "ab"), columns, np.sin(columns[0]) + rng.random(rows), rng.random(rows))
    return FormulaScorer(data, {}, threads)


@pytest.fixture(scope="module", params=[21, 600])
def scoring(request):
    return scorer(request.param)


@pytest.mark.parametrize("operator", TABLE, ids=lambda operator: operator.name)
def test_every_operator_agrees_with_numpy(operator):
    rng = np.random.default_rng(0)
    special = np.array(list(itertools.product(SPECIAL, repeat=operator.arity))).T
    spread = rng.choice([-1, 1], (operator.arity, 4000)) * 10 ** rng.uniform(-3, 3, (operator.arity, 4000))
    # The kernel picks its method for several rows at a time, so try each value alone and among others.
    for columns in (
        np.repeat(special, loops.LANES, axis=1),
        np.tile(special, loops.LANES),
        spread,
        np.abs(spread) ** 0.2,
    ):
        with np.errstate(all="ignore"):
            expected = operator.apply(NUMPY, *columns)
        np.testing.assert_allclose(operate(operator, *columns), expected, rtol=2e-14, atol=1e-307)


@pytest.mark.parametrize("name", ["sin", "cos", "exp", "log", "tanh"])
def test_transcendentals_are_within_three_units_in_the_last_place(name):
    rng = np.random.default_rng(0)
    near_zeros = np.arange(1, 8001) * (math.pi / 2) * np.repeat([1, 10**9], 4000)
    x = np.concatenate([10 ** np.linspace(-30, 30, 16_000), rng.uniform(0, 3, 16_000), near_zeros])
    x = np.concatenate([x, -x]) % 700 if name == "exp" else x
    expected = np.array([getattr(math, name)(value) for value in x])
    assert np.max(np.abs(operate(OPERATORS[name], x) - expected) / np.spacing(np.abs(expected))) <= 3


formulas = st.recursive(
    st.sampled_from(["a", "ab", "x[0]", "x[:, 1]", "2", "0.0", ".3", "1.2345678901234567e-2", "pi"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from([" + ", "-", "*", "/", "*-"]), inner).map("".join),
        st.tuples(st.sampled_from(["-{}", "({})", "np.tanh({})", "sqrt({})", "{}**2", "2**-{}"]), inner).map(
            lambda pair: pair[0].format(pair[1])
        ),
        st.tuples(st.sampled_from(["aq({}, {})", "min({},{})", "where(a < 2, {}, {})"]), inner, inner).map(
            lambda parts: parts[0].format(*parts[1:])
        ),
    ),
    max_leaves=7,
)


@given(st.lists(formulas, min_size=1, max_size=4), st.sampled_from(SETTINGS), st.sampled_from(["mse", "mae"]))
def test_scores_agree_with_numpy(scoring, texts, setting, metric):
    scaling = Scaling.of(setting)
    expected = [scoring.reference.error(text, scaling, metric) for text in texts]
    assert scoring.quick_errors(texts, scaling, metric) == pytest.approx(expected, rel=1e-6)


@given(st.lists(formulas | st.sampled_from(["a if ab else -1", "neg(+a)", "~(a < 1)", "1_0*x[ 1 ]"])))
def test_sizes_agree_with_the_tokens(texts):
    assert SMALL.sizes(texts) == list(map(size_of, texts))
    SMALL.quick_errors(texts, Scaling.of("terms"), "mse")
    assert SMALL.sizes(texts) == list(map(size_of, texts))


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    "text",
    [
        "a*1e300",
        "a*1e-250",
        "a + 1e9",
        "1e308*(a - 2)",
        "exp(200*a)",
        "a - a",
        "7",
        "a + 2*a + ab",
        "1/(a - a)",
    ],
)
def test_extreme_outputs_are_scaled_safely(scoring, text, setting):
    scaling = Scaling.of(setting)
    expected = scoring.reference.error(text, scaling, "mse")
    assert scoring.quick_errors([text], scaling, "mse") == pytest.approx([expected], rel=1e-6)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*"a12.e()+-*<,& \0é", "**", "ab", "sin(", "aq(", "c[0]", "x[1]"]), max_size=7
    ).map("".join)
)
def test_the_reader_declines_all_that_it_does_not_read_as_python_does(text):
    errors = SMALL.quick_errors([text, "a"], Scaling.of("terms"), "mse")
    try:
        expected = SMALL.reference.error(text, Scaling.of("terms"), "mse")
    except DataError:
        expected = math.nan
    assert math.isnan(errors[0]) or errors[0] == pytest.approx(expected)
    assert "\0" in text or errors[1] == pytest.approx(SMALL.reference.error("a", Scaling.of("terms"), "mse"))


SMALL = scorer(9)


def test_long_formulas_are_read_or_declined_whole():
    texts = ["a*(" * 2000 + "1" + ")/a" * 2000 + "*ab", "+".join("a" * 30_000), "+".join("a" * 50), "ab"]
    deep, long, many_terms, plain = SMALL.quick_errors(texts, Scaling.of("terms"), "mse")
    assert deep == pytest.approx(plain) and math.isnan(long) and math.isnan(many_terms)


def test_threads_change_no_score():
    texts = [f"sin(a*{n}.5)/ab + log(a - {n % 2})" for n in range(40)]
    one, several = (
        scorer(40_000, threads).quick_errors(texts, Scaling.of(True), "mse") for threads in (1, 3)
    )
    assert one == several


def test_a_cached_kernel_loads_without_the_rest_of_the_compiler():
    program = (
        "import sys, agdsl; print(*agdsl.Regression([1, 2], [1, 4], scaling=False).score(['x0']),"
        " 'numba' in sys.modules, 'numba.np.arraymath' in sys.modules)"
    )
    error, *imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert float(error) == pytest.approx(2) and imported == ["True", "False"]


@pytest.mark.parametrize("ending", ["nbc", "nbi"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:99], lambda data: data[::-1]])
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, ending, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def compiled():
        return compiling.cached((numba.int64,))(lambda n: n + 1)

    compiled()
    [path] = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert compiled()(1) == 2
    assert compiled().stats.cache_hits
