"""Trees that are derived from rules."""

import itertools

import pytest
from click.testing import CliRunner
from generated import grammar as random_grammar
from hypothesis import given, settings
from hypothesis import strategies as st

import agdsl
from agdsl import ir
from agdsl.cli import main
from agdsl.tag.derived import MOST_TREES

LONGEST = 6
SMALL = [
    '<e> ::= <e> <op> <e> | "-" <e> | <v>  <op> ::= "+" | "*"  <v> ::= "x" | "y"',
    '<e> ::= <t> | <e> "+" <t>  <t> ::= <f> | <t> "*" <f>  <f> ::= "x" | "(" <e> ")"',
    '<s> ::= "[" <a> "]"  <a> ::= "a" <b> | "a"  <b> ::= "b" <c> | "b" <b>  <c> ::= "c" <a> | "c"',
    '<s> ::= "" | "(" <s> ")" <s>',
    '<s> ::= <l> "=" <r>  <l> ::= "l" | <l> "l"  <r> ::= "r" | "r" <r>',
    '<s> ::= <a> <a>  <a> ::= "0" | "1"',
]


def by_rules(grammar):
    """The short strings of each symbol, by iterating the rules until nothing is new."""
    found = {rule.name: set() for rule in grammar.definition.rules}
    while True:
        before = sum(map(len, found.values()))
        for rule in grammar.definition.rules:
            for alternative in rule.alternatives:
                parts = [{x.value} if isinstance(x, ir.Text) else found[x.name] for x in alternative.elements]
                found[rule.name] |= {x for x in map("".join, itertools.product(*parts)) if len(x) <= LONGEST}
        if sum(map(len, found.values())) == before:
            return found


def by_trees(grammar):
    """The short strings that adjunction gives. Slots get only trees that repeat no symbol on a path."""
    rules = {rule.name: rule for rule in grammar.definition.rules}

    def plain(symbol, above):
        for alternative in rules[symbol].alternatives if symbol not in above else ():
            parts = [
                [x.value] if isinstance(x, ir.Text) else list(plain(x.name, {*above, symbol}))
                for x in alternative.elements
            ]
            yield from ((symbol, *each) for each in itertools.product(*parts))

    def filled(node, foot=None):
        if isinstance(node, ir.Text):
            return [node.value]
        if node.children is None:
            return [foot] if node.foot else list(plain(node.symbol, ()))
        return [(node.symbol, *each) for each in itertools.product(*(filled(x, foot) for x in node.children))]

    def adjoined(tree):
        if not isinstance(tree, str):
            for each in grammar.tag.auxiliary.values():
                yield from filled(each.definition.root, tree) if each.symbol == tree[0] else ()
            for at in range(1, len(tree)):
                yield from ((*tree[:at], new, *tree[at + 1 :]) for new in adjoined(tree[at]))

    def text(tree):
        return tree if isinstance(tree, str) else "".join(map(text, tree[1:]))

    found, fresh = set(), {x for each in grammar.tag.initial.values() for x in filled(each.definition.root)}
    while fresh := {tree for tree in fresh - found if len(text(tree)) <= LONGEST}:
        found |= fresh
        fresh = {new for tree in fresh for new in adjoined(tree)}
    return set(map(text, found))


@pytest.mark.parametrize("source", SMALL)
def test_trees_and_rules_give_the_same_language(source):
    grammar = agdsl.loads(source)
    assert by_trees(grammar) == by_rules(grammar)[grammar.definition.start]


def test_the_quartic_gets_the_papers_twelve_auxiliary_trees():
    tag = agdsl.load(agdsl.example_path("quartic")).tag
    assert (len(tag.initial), len(tag.auxiliary)) == (1, 12)
    assert repr(tag.auxiliary["beta3"]) == 'auxiliary beta3 ::= <exp>[ "(" <exp>* <op>["*"] <exp> ")" ]'


def test_large_rules_and_many_cycles_do_not_blow_up():
    words = " | ".join(f'"w{n}"' for n in range(2000))
    assert len(agdsl.loads(f"<s> ::= <w> | <w> <w> <s>  <w> ::= {words}").tag.trees) == 2
    every = " | ".join(f'"{n}" <r{n}>' for n in range(15))
    tangle = agdsl.loads("\n".join(f'<r{n}> ::= "" | {every}' for n in range(15)))
    assert 15 <= len(tangle.tag.auxiliary) <= MOST_TREES


def assert_pastes(source):
    grammar = agdsl.loads(source)
    pasted = agdsl.loads(f"{source}\n{grammar.tag}\n")
    assert str(pasted.tag) == str(grammar.tag)
    return grammar, pasted


@pytest.mark.parametrize(
    "source",
    [
        *SMALL,
        '<e> ::= <e> ("+" | "-") <e> | from ["a", "b"] | 0..99 | -1.0..1.0',
        '<v> ::= "[" <v>* sep "," "]" | "{" <v>~1..3 sep ";" "}" | "(" <v>+ ")" <v>? | "a".."z"',
    ],
)
def test_printed_trees_can_be_pasted_and_derive_the_same(source):
    grammar, pasted = assert_pastes(source)
    for start in grammar.tag.starts:
        for chain in [[start], *([start, link] for link in grammar.tag.table[start])]:
            assert pasted.tag.derive(chain, 1).text == grammar.tag.derive(chain, 1).text is not None


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_any_grammar_has_trees_and_runs_under_them(seed):
    source = "option max_steps = 100\n" + random_grammar(seed)
    try:
        list(agdsl.loads(source).samples(10, seed=0))
    except agdsl.Error:
        return
    for grammar in assert_pastes(source):
        for algorithm in (agdsl.AntTAG(), agdsl.TAG3P(population=20)):
            run = agdsl.Search(grammar, algorithm, seed=seed, generations=3)
            while batch := run.ask():
                assert all(grammar.map(d.genome).choices == d.choices for d in batch)
                run.tell([len(d.text) % 7 for d in batch])


def test_the_command_prints_the_trees():
    result = CliRunner().invoke(main, ["trees", "anbncndn"])
    assert result.output.splitlines() == [
        'initial   empty ::= <s>[""]',
        'auxiliary more ::= <s>![ "a" <s>[ "b" <s>!* "c" ] "d" ]',
    ]
