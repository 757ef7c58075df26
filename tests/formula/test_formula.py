"""Formula text means what it means in Python."""

import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from agdsl.errors import DataError
from agdsl.formula import describe, parse, size_of
from agdsl.formula.parser import MAX_LENGTH
from agdsl.formula.tokens import split_terms

VALUES = {"a": 1.5, "b": -0.75}
SYMBOLS = ["+", "-", "*", "/", "//", "%", "**", "<", "<=", ">", "==", "!=", " and ", " or "]

texts = st.recursive(
    st.sampled_from(["a", "b", "2.0", "0.", ".5", "1e-1", "07.5"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(SYMBOLS), inner).map("".join),
        st.tuples(st.sampled_from(["-{}", "+{}", "({})", "abs({})", "(not {})"]), inner).map(
            lambda p: p[0].format(p[1])
        ),
        st.tuples(inner, inner, inner).map(lambda parts: "{} if ({}) else {}".format(*parts)),
    ),
    max_leaves=8,
)


@given(texts)
def test_a_formula_has_pythons_value(text):
    try:
        expected = float(eval(text, dict(VALUES)))
    except (ArithmeticError, TypeError):  # which NumPy gives as inf or NaN
        assume(False)
    value = float(parse(text, list(VALUES)).evaluate(VALUES))
    assume(not (math.isnan(value) and "**" in text))  # Python went through a complex number
    assert value == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "value"),
    [("-2**2", -4), ("2**-1**2", 0.5), ("2**3**2", 512), ("1 < 3 < 2", 0), ("8/2/2", 2), ("max(1, 3, 2)", 3)],
)
def test_precedence(text, value):
    assert parse(text).evaluate({}) == value


def test_columns_by_number_and_names_of_modules():
    assert (
        parse("x[0] + np.sin(x[:, 1]) + math.pi", ["a", "b"]).evaluate(VALUES)
        == 1.5 + math.sin(-0.75) + math.pi
    )


def test_nesting_has_no_limit_but_length():
    assert parse("(" * 20_000 + "a" + "+1)" * 20_000).evaluate(VALUES) == 20_001.5
    with pytest.raises(DataError, match="may have 1,000,000 characters"):
        parse("1" * (MAX_LENGTH + 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a + mas", "character 5: unknown name 'mas'; did you mean 'mass'"),
        ("sine(a)", "unknown function 'sine'; did you mean 'sin'"),
        ("a^2", r"a power is written \*\*"),
        ("(a", "not closed"),
        ("a)", "unexpected"),
        ("", "a value is missing"),
        ("2 a", "expected an operator"),
        ("pdiv(a)", "takes 2 argument"),
        ("x[2]", "no column 2"),
        ("a if a", "no 'else'"),
        ("__import__('os')", "expected a value"),
        ("a.real", "unknown name"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(DataError, match=cause):
        parse(text, ["a", "mass"])


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("-a*-b - 1e-3 + sin(a + b)", ["-a*-b", "1e-3", "sin(a + b)"]),
        ("(a + b)", ["(a + b)"]),
        ("a + b < 1", ["a + b < 1"]),
    ],
)
def test_terms(text, terms):
    assert split_terms(text) == terms


@pytest.mark.parametrize(
    ("text", "size"), [("-1.5e-07*a", 3), ("a - -b**2", 5), ("np.sin(x[:, 10])", 2), ("pdiv(a,-1)", 3)]
)
def test_size_counts_nodes_but_not_signs(text, size):
    assert size_of(text) == size


@pytest.mark.parametrize(
    "name", ["a", "sin_x", "exp1", "a1e5", "a1e", "e", "notes", "if_", "x[:, 12]", "größe"]
)
@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("{0}*2.5/sqrt(1 + {0}**2) - exp({0})", (13, "/sqrt(+)-exp()", 2, 1, 1)),
        ("{0}-5+{0}*({0}+-1e-05)", (9, "-+(+)", 3, 0, 0)),
        ("-np.sin({0}) * own({0}, -{0})", (6, "np.sin()own()", 1, 1, 0)),
        ("{0} and not ({0})", (4, "()", 1, 0, 0)),
    ],
)
def test_a_description_is_the_same_for_every_name(name, text, description):
    assert describe(text.format(name)) == description
