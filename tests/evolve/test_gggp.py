import pytest

import agdsl


def depth(node):
    return 1 + max(map(depth, node.children), default=0)


@pytest.mark.parametrize("initialisation", ["ramped", "ptc2", "chains", "random"])
def test_max_depth_is_reached_and_never_passed(initialisation):
    grammar = agdsl.loads('<e> ::= "(" <e> "+" <e> ")" | "-" <e> | <n>  <n> ::= 0..9')
    settings, depths = agdsl.GGGP(population=20, max_depth=5, initialisation=initialisation), set()
    agdsl.search(
        grammar, lambda d: depths.add(depth(d.tree)) or -len(d.text), settings, evaluations=200, seed=1
    )
    assert max(depths) == 5
