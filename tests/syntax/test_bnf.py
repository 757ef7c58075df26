import random

import pytest

import agdsl
from agdsl import ir
from agdsl.lib.indentation import indent
from agdsl.syntax import read
from agdsl.syntax.convert import convert


def choices(body, dialect):
    grammar, faults = read(f"<s> ::= {body}", dialect=dialect)
    assert faults == []
    return [
        "".join(
            each.value if isinstance(each, ir.Text) else f"«{each.name}»" for each in alternative.elements
        )
        for alternative in grammar.rules[0].alternatives
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a  b |  c ", ["a  b", "c"]),
        ("'a'  \n   'b'", ["a\nb"]),
        ("""'|' | "#" | '<t>' <t>""", ["|", "#", "<t> «t»"]),
        (r"\n | '\t' | \d | \\l | \x41 | \xZZ | \left", ["\n", "\t", "\\d", "\\l", "A", "\\xZZ", "\\left"]),
        ('a | | "" |', ["a", ""]),
        ("a # it's | not\n | b", ["a", "b"]),
        ("x | GE_RANGE:3 | y", ["x", "0", "1", "2", "y"]),
        ("é → π", ["é → π"]),
        ("<s> < <s> | <s><=<s> | <s> // <s> | a // b |\n // |\n <s> = 1", None),
    ],
)
def test_ponyge2_conventions(body, expected):
    plain = ["«s» < «s»", "«s»<=«s»", "«s» // «s»", "a // b", "//", "«s» = 1"]
    assert choices(body, "ponyge2") == (expected or plain)


def test_grape_conventions():
    assert choices("a \t b\n c | | '<t>' # \\n", "grape") == ["a b c", "", "'«t»' # \\n"]


def test_a_commented_rule_is_not_the_start():
    assert read("A title\n# <old> ::= x\n<new> ::= y", "g.BNF")[0].start == "new"


@pytest.mark.parametrize(("dialect", "used"), [("ponyge2", 2), ("grape", 1)])
def test_a_lone_alternative_reads_a_codon_in_ponyge2_alone(dialect, used):
    derivation = agdsl.loads("<s> ::= (<t>)\n<t> ::= a | b", dialect=dialect).map([1, 1, 1])
    assert (derivation.text, derivation.used) == ("(b)", used)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (r"<s> ::= a \eb b", "SGE"),
        (r"<s> ::= <s>\l<s> | a", "SGE"),
        ("<s> ::= <GECodonValue>", "GEVA"),
        ("<s> ::= GE_GENERATE:range(3)", "GE_GENERATE"),
        ("<s> ::= a\n// a note\n<t> ::= b", "`//` comments"),
        ("<s> ::= a | b // the letters", "`//` comments"),
        ("<s> -> a", "`->`"),
        ("<s> ::= <t>\n<t> = b", "`=`"),
        ("s ::= a", "angle brackets"),
        ("<s> ::= a\n<s> ::= b", "already defined"),
        ("<s> ::= it's | b", "quote"),
        ("<s> ::= GE_RANGE:-1", "GE_RANGE"),
        ("<s> ::= GE_RANGE:99999999", "more than"),
    ],
)
def test_other_notations_are_refused_by_name(source, name):
    with pytest.raises(agdsl.GrammarError, match=name):
        agdsl.loads(source, dialect="ponyge2")


def test_a_range_param_is_needed_to_load_but_not_to_check(tmp_path):
    (path := tmp_path / "g.bnf").write_text("<v> ::= GE_RANGE:dataset_n_vars")
    assert agdsl.check(path) == []
    assert "dataset_n_vars" in read(path.read_text(), "g.bnf")[0].declared("param")
    assert agdsl.load(path, params={"dataset_n_vars": 3}).map([5]).text == "2"
    with pytest.raises(agdsl.GrammarError, match="-D dataset_n_vars=N"):
        agdsl.load(path)
    with pytest.raises(agdsl.UsageError, match="whole number"):
        agdsl.load(path, params={"dataset_n_vars": "3"})


def test_indentation():
    assert indent("if a:{:b{::}if c:{:d:}:}e") == "if a:\n  b\n  if c:\n    d\ne"


def test_pybnf_indents_once_even_where_the_start_is_recursive():
    grammar = agdsl.loads("<s> ::= if a:{:<s>:} | pass", path="g.pybnf")
    derivation = grammar.map([0, 0, 1])
    assert (derivation.text, derivation.used) == ("if a:\n  if a:\n    pass", 3)


@pytest.mark.parametrize(
    ("path", "dialect", "source"),
    [
        (
            "g.bnf",
            "ponyge2",
            "<e> ::= (<e>+<e>) | <d> | <d> | x[<v>]\n<d> ::= GE_RANGE:10\n<v> ::= GE_RANGE:n",
        ),
        ("g.bnf", "ponyge2", "<s> ::= <v>'\"'<t>\n<t> ::= a | a\n<v> ::= GE_RANGE:n"),
        ("g.bnf", "ponyge2", "<s> ::= <t><t>\n<t> ::= a|b|c|d|e"),
        ("g.bnf", "ponyge2", "<s> ::= x | GE_RANGE:n | <s>\\t<s> # mixed"),
        ("g.bnf", "ponyge2", "<s> ::= <t><t> | y\n<t> ::= GE_RANGE:1"),
        ("g.pybnf", "ponyge2", "<s> ::= if a:{:<s>:}<s> | pass | b = 1"),
        ("g.bnf", "grape", "<s> ::= '<t>' <t>\n<t> ::= 1|2|3|4"),
    ],
)
def test_a_converted_grammar_maps_alike(path, dialect, source):
    params = {"n": 3} if ":n" in source else {}
    original = agdsl.loads(source, params, dialect=dialect, path=path)
    converted, rng = agdsl.loads(convert(source, path, dialect, params)), random.Random(0)
    for _ in range(200):
        genome = [rng.randrange(256) for _ in range(rng.randrange(1, 20))]
        ours, theirs = converted.map(genome), original.map(genome)
        assert (ours.text, ours.valid and ours.used) == (theirs.text, theirs.valid and theirs.used)


def test_convert_keeps_comments_and_params():
    source = "# Sums.\n<e> ::= <e>+<e> | <v> | <v>\n<v> ::= GE_RANGE:n\n"
    assert convert(source, "g.bnf", "ponyge2", {"n": 2}) == (
        'param n = 2\n\n# Sums.\n<e> ::= <e> "+" <e> | <v> weight 2\n\n<v> ::= 0..(n - 1)\n'
    )
