import pytest

from agdsl.analysis.trees import matches, nodes
from agdsl.syntax import read


@pytest.mark.parametrize(
    ("rule", "children", "expected"),
    [
        ('"a" | "b"', '"b"', [(1, [])]),
        ('"sin" "(" <s> ")"', '"sin(" <s> ")"', [(0, [1])]),
        ('"" | "a"', "", [(0, [])]),
        ('0..20 | "12"', '"12"', [(1, []), (0, ["12"])]),
        ("0..9", '"12"', []),
        ("0..9", "0..9", [(0, [None])]),
        ('"a".."z"+', '"hi"', [(0, [2, "h", "i"])]),
        ('from ["x", "yz"]', '"yz"', [(0, ["yz"])]),
        ('("a" | <s>)* sep ","', '"a," <s>', [(0, [2, 0, 1, 1])]),
        ("<s>~2..3", "<s>", []),
        ('(""*)* <s>', "<s>", [(0, [0, 0])]),
    ],
)
def test_a_node_matches_through_every_kind_of_element(rule, children, expected):
    grammar, _ = read(f"<s> ::= {rule}\ninitial t ::= <s>[{children}]")
    found = matches(grammar.trees[0].root, grammar.rules[0])
    assert [(each.alternative, [step.how for step in each.steps]) for each in found] == expected


def test_addresses_count_text_children_too():
    root = read('auxiliary t ::= <a>[ <b>["x"] "(" <a>[ <a>* ] ]')[0].trees[0].root
    assert [address for address, _ in nodes(root)] == [(), (0,), (2,), (2, 0)]
