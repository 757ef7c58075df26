"""The language, against hand traces."""

import random

import pytest

import agdsl

INTERVALS = """
python {
    from agdsl.lib import Interval
}
param features = {"x": (0.0, 10.0)}
synthesized range
<e> ::= "(" l=<e> "+" r=<e> ")" { <e>.range = <l>.range + <r>.range }
      | "(" l=<e> "/" r=<e> ")" {
            require 0 not in <r>.range
            <e>.range = <l>.range / <r>.range
        }
      | <leaf> weight 3
<leaf> ::= v=from features { <leaf>.range = Interval(*features[<v>.value]) }
         | n=1..9          { <leaf>.range = Interval(<n>.value, <n>.value) }
"""
ODD = "<d> ::= n=0..9 { require <n>.value % 2 }\n"


def test_a_veto_derives_the_node_again_from_the_next_codons():
    d = agdsl.loads(INTERVALS).map([1, 2, 1, 0, 2, 0, 0, 4, 1, 6])
    assert (d.text, d.used, d.genome) == ("7", 10, [4, 1, 6])
    assert 7 in d.attrs["range"]


@pytest.mark.parametrize(
    ("source", "genome", "text"),
    [
        ('<s> ::= "a" <t>\n<t> ::= "b"', [], "ab"),
        ('option unit_codons = True\n<s> ::= <t>\n<t> ::= "a" | "b"', [0, 1], "b"),
        ('<s> ::= "a" weight 2 | "b" weight 0 | "c"', [5], "c"),
        ('<s> ::= "a" when False | "b" | "c"', [1], "c"),
        ('<s> ::= "a".."z" (-3)..3 0..(2**70)', [27, 0, 2**69], f"b-3{2**69}"),
        ('<s> ::= from ({"b": 1, "a": 2}) from ({"d", "c"})', [0, 0], "bc"),
        ('<s> ::= "a"? "b"* "c"+', [2, 1, 3, 0, 1, 0], "bbcc"),
        ('<s> ::= (0..9)~2..4 sep ", "', [1, 7, 8, 9], "7, 8, 9"),
        ('<s> ::= n=1..3 "x"~<n>.value', [2], "3xxx"),
        ('<s> ::= f"{size}:" t="ab"+ after { size = len(<t>.text) }', [1, 0], "4:abab"),
        ('<s> ::= x="X" { <x>.text = "{Y}" } after { <s>.text = <s>.text * 2 }', [], "{Y}{Y}"),
        ("<s> ::= t=(0..9)~3 after { <t>.texts.reverse() }", [1, 2, 3], "321"),
        ('<s> ::= t=(0..9)~3 f"={sum(<t>.value)}"', [1, 2, 3], "123=6"),
        ('<s> ::= <t>~2 { <t>.c = "k" }\n<t> ::= f"{<t>.c}"', [], "kk"),
        ('<s> ::= g=(<t> | "-") { <g>.c = "k" }\n<t> ::= f"{<t>.c}"', [0], "k"),
        ('<s> ::= f"{a <- 1}" { a = -2 }', [], "True"),
        ('<s> ::= f"{c}" { c = choose("xyz") }', [4], "y"),
        ("""<s> ::= f"{choose('ab')}" after { require <s>.text == "b" }""", [0, 1], "b"),
        ('<s> ::= x=f"{xs.pop()}" f"{<x>.text}" { xs = [1, 2, 3] }', [], "33"),
        ('<s> ::= f"{len}" { len = 5 } | f"{len([])}"', [1], "0"),
        ('<s> ::= "a" {\n  def put(): <s>.text = "b"\n  put()\n}', [], "b"),
        ("python { y = x }\nparam x = None\n<s> ::= f'{y}'", [], "None"),
        ("python {\n  from math import e\n  y = x\n}\nparam x = int(e)\n<s> ::= f'{y}'", [], "2"),
        ("param a = b\nparam b = f()\npython { f = lambda: 3 }\n<s> ::= f'{a}'", [], "3"),
        ("param f = lambda: g()\npython { def g(): return 4 }\n<s> ::= f'{f()}'", [], "4"),
        ("<s> ::= " + "(" * 9 + "<d>" + ")+" * 9 + "\n" + ODD, [2, 3] + [0] * 9, "3"),
    ],
)
def test_mapping(source, genome, text):
    d = agdsl.loads(source).map(genome)
    assert (d.text, d.used) == (text, len(genome))
    assert d.tree.text == text


@pytest.mark.parametrize(
    ("repetition", "genome", "text", "survivors"),
    [
        ("<d>*", [1, 3, 1, 2, 4], "3", [1, 3, 0]),
        ("<d>?", [1, 2, 4], "", [0]),
        ("<d>~1..4", [3, 5, 7, 2, 4], "57", [1, 5, 7]),
    ],
)
def test_a_veto_beyond_the_least_count_ends_the_repetition(repetition, genome, text, survivors):
    d = agdsl.loads(f"option retries = 2\n<s> ::= {repetition}\n{ODD}").map(genome)
    assert (d.text, d.used, d.genome) == (text, len(genome), survivors)


def test_a_link_shares_one_cell_and_rebinds_only_its_left_side():
    g = agdsl.loads("""
        <s> ::= a=<put> b=<get> c=<get> {
            <s>.old = "old"
            <c>.x <- <s>.old
            <b>.x <- <s>.old
            <b>.x <- <a>.y
        }
        <put> ::= "" { <put>.y = "new" }
        <get> ::= f"{<get>.x} "
    """)
    assert g.map([]).text == "new old "


@pytest.mark.parametrize(
    ("first", "annotation"), [("", "'Node'"), ("from __future__ import annotations", "Node")]
)
def test_a_dataclass_may_name_itself(first, annotation):
    g = agdsl.loads(f"""
python {{
    {first}
    from dataclasses import dataclass
    @dataclass
    class Node:
        below: {annotation} = None
}}
<s> ::= "a" {{ <s>.node = Node(Node()) }}""")
    assert repr(g.map([]).attrs["node"]) == "Node(below=Node(below=None))"


def test_each_derivation_has_its_own_start_values():
    g = agdsl.loads("shared log = [[]]\n<s> ::= '' { <s>.log[0].append(1) }")
    assert [g.map([]).attrs for _ in range(2)] == [{"log": [[1]]}] * 2


@pytest.mark.parametrize(
    ("start", "change", "view", "expected"),
    [
        ("[]", "<d>.x.append(n)", "<s>.x", [3, 5]),
        ("[]", "put = <d>.x.append; put(n)", "<s>.x", [3, 5]),
        ("[]", "list(map(<d>.x.append, [n]))", "<s>.x", [3, 5]),
        ("[0] * 300", "grow(<d>.x, n)", "<s>.x[300:]", [3, 5]),
        ("{'k': []}", "<d>.x['k'] += [n]", "<s>.x", {"k": [3, 5]}),
        ("{2: 0, 3: 0, 9: 0}", "<d>.x.pop(n, None)", "list(<s>.x)", [2, 9]),
        ("collections.deque()", "<d>.x.appendleft(n)", "list(<s>.x)", [5, 3]),
        ("types.SimpleNamespace(total=0)", "<d>.x.total += n", "<s>.x.total", 8),
        (
            "random.Random(1)",
            "<d>.x.random()",
            "<s>.x.random()",
            [r := random.Random(1), r.random(), r.random(), r.random()][3],
        ),
        ("([],)", "held = <d>.x[0]; held.append(n)", "<s>.x", ([3, 5],)),
    ],
)
def test_a_veto_undoes_changes_in_place(start, change, view, expected):
    g = agdsl.loads(f"""
python {{
    import collections, random, types
    def grow(items, item): items.append(item)
}}
shared x = {start}
<s> ::= <d>~2 after {{ <s>.view = {view} }}
<d> ::= v=0..9 {{
    n = <v>.value
    {change}
    require n % 2
}}""")
    d = g.map([2, 3, 4, 6, 5])
    assert (d.text, d.attrs["view"]) == ("35", expected)


def test_a_block_cannot_catch_a_veto_or_the_end_of_the_codons():
    g = agdsl.loads("<s> ::= 'a' {\n  try: require choose([0, 1])\n  except Exception: pass\n}")
    assert [g.map(genome).used for genome in ([0, 1], [1])] == [2, 1]
    assert "ran out" in g.map([0]).reason


def test_wrapping():
    g = agdsl.loads("<s> ::= (0..9)~5")
    assert not g.map([1, 2], wraps=1).valid
    d = g.map([1, 2], wraps=10**12)
    assert (d.text, d.used, d.genome) == ("12121", 5, [1, 2, 1, 2, 1])


def test_real_ranges_spread_small_codons_and_take_tuned_values():
    g = agdsl.loads("<s> ::= x=-5.0..5.0 { require <x>.value != 1 }")
    assert {int(float(g.map([codon]).text) + 5) for codon in range(20)} == set(range(10))
    d = g.map([3])
    assert [d.with_reals([x]).text for x in (2.5, -0.001, 99, 1)] == ["2.5", "-0.001", "5.0", None]


def test_params_and_their_generator():
    source = "param n = 1\nparam c = [rng.random() for _ in range(n)]\n<s> ::= from c"
    rng = random.Random(7)
    assert agdsl.loads(source, {"n": 2}, seed=7).params["c"] == [rng.random(), rng.random()]
    with pytest.raises(agdsl.Error, match="no param 'm'.*n, c"):
        agdsl.loads(source, {"m": 2})
