"""Declared trees, with rules and without."""

import pickle
import re

import pytest

import agdsl

PAPER = """
<exp> ::= <var> | <op> "(" <exp> ")"
<op>  ::= "sin" | "cos"
<var> ::= "X"
initial   alpha ::= <exp>[ <var>["X"] ]
auxiliary beta1 ::= <exp>[ <op>["sin"] "(" <exp>* ")" ]
auxiliary beta2 ::= <exp>[ <op>["cos"] "(" <exp>* ")" ]
auxiliary shut  ::= <exp>![ <op> "(" <exp>!* ")" ]
"""
SEARCHES = [
    agdsl.AntTAG(),
    agdsl.AntTAG.paper(),
    agdsl.TAG3P(population=30),
    agdsl.TAG3P.paper(population=30),
]


def seen(grammar, algorithm, evaluations=150):
    found = []
    agdsl.search(
        grammar,
        lambda d: found.append(d) or -len(d.text),
        algorithm,
        evaluations=evaluations,
        generations=8,
        seed=1,
    )
    return found


@pytest.mark.parametrize(
    ("chain", "text"),
    [
        (["alpha"], "X"),
        (["alpha", "beta1", "beta1", "beta2", "beta1"], "sin(cos(sin(sin(X))))"),
        (["alpha", "beta1", ("beta2", (2,))], "sin(cos(X))"),
        (["alpha", "beta1", ("beta2", [2]), "beta2", ("beta1", (2,))], "sin(cos(sin(cos(X))))"),
    ],
)
def test_a_chain_gives_its_text_and_a_genome(chain, text):
    grammar = agdsl.loads(PAPER)
    derivation = grammar.tag.derive(chain)
    assert derivation.text == grammar.map(derivation.genome).text == text


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        ([], "starts with an initial tree"),
        (["beta1"], "starts with an initial tree"),
        (["alpha", "gamma"], "no tree named 'gamma'"),
        (["alpha", "alpha"], "it is an initial tree"),
        (["alpha", ("beta1", (7,))], "no node there"),
        (["alpha", ("beta1", (0,))], "that node is <var>"),
        (["alpha", "shut", "beta1"], "marked `!`"),
        (["alpha", "shut", ("beta1", (2,))], "marked `!`"),
        (["alpha", ("beta1", 2)], "as a name or as"),
    ],
)
def test_a_wrong_chain_is_explained(chain, message):
    with pytest.raises(agdsl.UsageError, match=message):
        agdsl.loads(PAPER).tag.derive(chain)


def test_the_adjunct_table():
    table = agdsl.loads(PAPER).tag.table
    assert table["alpha"] == [("beta1", ()), ("beta2", ()), ("shut", ())]
    assert {address for _, address in table["beta1"]} == {(), (2,)}
    assert table["shut"] == []


def test_the_seed_fills_slots():
    tag = agdsl.loads(PAPER).tag
    assert {tag.derive(["alpha", "shut"], seed).text for seed in range(20)} == {"sin(X)", "cos(X)"}
    assert len({tag.derive(["alpha", "shut"], 3).text for _ in range(20)}) == 1


GUARDED = """
shared total = 0
<sum>   ::= <digit> | <sum> "+" <digit> after { require <sum>.text.count("+") < 3 }
<digit> ::= n=0..9 { require <n>.value % 2; <digit>.total += <n>.value }
initial   one  ::= <sum>[ <digit>["1"] ]
auxiliary any  ::= <sum>[ <sum>* "+" <digit> ]
auxiliary four ::= <sum>[ <sum>* "+" <digit>["4"] ]
""".replace('<sum> "+" <digit> after', 'rest=<sum> "+" <digit> after')


def test_a_veto_derives_a_slot_again_and_otherwise_ends_the_derivation():
    tag = agdsl.loads(GUARDED).tag
    for seed in range(20):
        derivation = tag.derive(["one", "any", "any"], seed)
        assert re.fullmatch(r"1(\+[13579]){2}", derivation.text)
        assert derivation.attrs["total"] == eval(derivation.text)
    assert tag.derive(["one", "four"]).vetoed
    assert tag.derive(["one", "any", "any", "any"]).vetoed


def test_trees_spell_out_groups_repetitions_and_values():
    grammar = agdsl.loads("""
        param names = ["p", "q"]
        <s> ::= "[" (<s> | "a".."z")* sep "," "]" | from names 0.0..2.0 | "(" <s>~1..3 ")"
        initial leaf ::= <s>[ "q" "1.5" ]
        auxiliary list ::= <s>[ "[k," <s>* ",m]" ]
        auxiliary pair ::= <s>[ "(" <s>["[]"] <s>* ")" ]
    """)
    assert grammar.tag.derive(["leaf", "list", "pair"]).text == "([][k,q1.5,m])"


def test_a_node_takes_whichever_of_two_like_alternatives_is_eligible():
    grammar = agdsl.loads(
        """
        shared n = 0
        <s> ::= "x" when (<s>.n == 0) | "x" when (<s>.n > 0) | "(" <s> ")" { <s>.n += 1 }
        initial leaf ::= <s>["x"]
        auxiliary wrap ::= <s>[ "(" <s>* ")" ]
    """.replace('"(" <s> ")" {', '"(" inner=<s> ")" {')
    )
    assert grammar.tag.derive(["leaf", "wrap"]).text == "(x)"


@pytest.mark.parametrize("algorithm", SEARCHES, ids=repr)
def test_a_search_keeps_to_the_declared_trees_and_the_guards(algorithm):
    texts = {each.text for each in seen(agdsl.loads(GUARDED), algorithm)}
    assert len(texts) > 10
    assert all(re.fullmatch(r"1(\+[13579]){0,2}", text) for text in texts)


def test_branching_searches_adjoin_at_several_addresses_of_one_tree():
    grammar = agdsl.loads("""
        <s> ::= <l> <r>   <l> ::= "l" | "(" <l> ")"   <r> ::= "r" | "[" <r> "]"
        initial both ::= <s>[ <l>["l"] <r>["r"] ]
        auxiliary round ::= <l>[ "(" <l>* ")" ]
        auxiliary square ::= <r>[ "[" <r>* "]" ]
    """)
    assert any("(" in each.text and "[" in each.text for each in seen(grammar, agdsl.AntTAG()))


def is_abcd(text):
    return text == "".join(letter * (len(text) // 4) for letter in "abcd")


def test_a_pure_tag_derives_maps_and_samples():
    grammar = pickle.loads(pickle.dumps(agdsl.load(agdsl.example_path("anbncndn"))))
    assert grammar.tag.derive(["empty", "more", ("more", (1,))]).text == "aabbccdd"
    assert grammar.map([1, 1, 1, 0]).text == "aaabbbcccddd"
    samples = list(grammar.samples(50, seed=1))
    assert len({each.text for each in samples}) > 3
    assert all(is_abcd(each.text) and grammar.map(each.genome).text == each.text for each in samples)


def test_a_pure_tag_shows_the_derived_tree():
    tree = agdsl.load(agdsl.example_path("anbncndn")).map([1, 1, 0]).tree
    assert [(node.symbol, node.text) for node in tree.walk()] == [
        ("s", text) for text in ("aabbccdd", "abbccd", "bbcc", "bc", "")
    ]


def test_a_pure_tag_may_choose_and_compute_its_leaves():
    grammar = agdsl.loads("""
        param marks = ["{", "'"]
        initial one ::= <s>[ 1..3 f"{len(marks)}" ]
        auxiliary mark ::= <s>[ "<a>.b" <s>* from marks ]
    """)
    assert re.fullmatch(r"<a>\.b[123]2[{']", grammar.tag.derive(["one", "mark"], seed=1).text)


@pytest.mark.parametrize(
    "algorithm", [*SEARCHES, agdsl.GE(population=20), agdsl.GGGP(population=20)], ids=repr
)
def test_every_algorithm_searches_a_pure_tag(algorithm):
    found = seen(agdsl.load(agdsl.example_path("anbncndn")), algorithm, 10)
    assert len(found) > 3
    assert all(is_abcd(each.text) for each in found)
