import pytest

import agdsl
from agdsl import display

NESTED = agdsl.loads('<s> ::= "(" <s> ")" | "x"')
HOSTILE = agdsl.loads('param t = ""\n<a&b> ::= from ([t]) { <a&b>.v = t }', {"t": '<script>"\\N&lt;\n'})


def test_outline():
    assert display.outline(NESTED.parse("(x)").tree) == "<s>\n  '('\n  <s>\n    'x'\n  ')'"


def test_dot():
    lines = [line.strip() for line in NESTED.parse("(x)").tree.to_dot().splitlines()]
    assert [line for line in lines if "->" in line] == ["n0 -> n1", "n0 -> n2", "n2 -> n3", "n0 -> n4"]
    assert "n3 [label=\"'x'\", shape=box]" in lines


def test_text_stays_text():
    d = HOSTILE.sample(seed=0)
    assert r"""label="'&lt;script&gt;\"\\\\N&amp;lt;\\n'",""" in d.tree.to_dot()
    for html in (d._repr_html_(), d.tree._repr_html_()):
        assert "<script>" not in html and "&lt;script&gt;" in html and "&lt;a&amp;b&gt;" in html


def test_an_invalid_derivation_shows_its_reason():
    assert "the codons ran out" in NESTED.map([])._repr_html_()


@pytest.mark.parametrize("show", [display.outline, display.dot, display.tree_html])
def test_a_deep_tree_gives_output_in_step_with_it(show):
    assert len(show(NESTED.map([0] * 20_000 + [1]).tree)) < 20_000 * 400
