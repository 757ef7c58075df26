import math
import random

import pytest

import agdsl
from agdsl.checks import check_source, stats


def facts(source):
    return check_source(source)[0]


def figures(source):
    found = facts(source)
    rule = found.graph.rules["e"]
    return found.sizes.chance[rule], found.sizes.size[rule]


@pytest.mark.parametrize(
    ("source", "chance", "size"),
    [
        ("<e> ::= <e> 'a' | 'x'", 1, 2),
        ("<e> ::= <e> <e> | 'x' weight 3", 1, 2),
        ("<e> ::= <e> <e> | 'x'", 1, math.inf),
        ("<e> ::= <e> <e> weight 2 | 'x'", 1 / 2, 3),
        ("<e> ::= <e> <e> <e> | 'x'", (5**0.5 - 1) / 2, 1 / (1 - 1.5 * (3 - 5**0.5) / 2)),
        ("<e> ::= <t>* <t>~2..4 <t>?\n<t> ::= 'x'", 1, 5.5),
        ("<e> ::= <t>~0..2\n<t> ::= 'x' | <never>\n<never> ::= <never>", 7 / 12, 1 + 4 / 7),
        ("<e> ::= <f> <f> | 'x'\n<f> ::= <g>\n<g> ::= <e>", 1, math.inf),
    ],
)
def test_chance_and_size_agree_with_theory(source, chance, size):
    assert figures(source) == pytest.approx((chance, size), rel=1e-4)


def test_the_chance_agrees_with_mapping():
    source = "<e> ::= <e> <e> <t> | <t>+ | (<e> | <t>)~1..3\n<t> ::= <e> <e> | 'x' | 'y'"
    grammar, rng = agdsl.loads(source), random.Random(0)
    finished = sum(grammar.map(rng.choices(range(6), k=300)).valid for _ in range(2000))
    assert figures(source)[0] == pytest.approx(finished / 2000, abs=0.03)


def test_the_note_blames_the_alternative_that_grows_most():
    (note,) = check_source("<e> ::= 'x'\n | <e> <e>\n | <e> <e> <e>")[1]
    assert (note.severity, note.line) == ("note", 3)
    assert f"{2**0.5 - 1:.1%}" in note.message


def test_minimum_depths_count_named_rules():
    found = facts("<a> ::= (<b> | <a>)+ <a>*\n<b> ::= <c> | <a>\n<c> ::= 0..9").depths
    assert [found[name] for name in "abc"] == [3, 2, 1]


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("<a> ::= 'x'~0..9 | <a>", "finite"),
        ("<a> ::= ''*", "finite"),
        ("initial a ::= <s>['a']\nauxiliary b ::= <s>!['b' <s>!*]", "finite"),
        ("initial a ::= <s>['a']\nauxiliary b ::= <s>['b' <s>!*]", "infinite"),
        ("<a> ::= 'x' | <a> <a> weight 0", "finite"),
        ("<a> ::= 'x' | <a> <a>", "infinite"),
        ("<a> ::= ''* sep ','", "infinite"),
        ("param p = 1\n<a> ::= 'x' | 'y' <a> when p", "infinite, unless its guards bound it"),
        ("param p = 1\n<a> ::= 'x'~p", "finite, if its counts are bounded"),
    ],
)
def test_whether_the_language_is_finite(source, verdict):
    assert stats.language(facts(source)) == f"the language is {verdict}"
