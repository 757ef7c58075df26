"""The warnings about unset attributes, against what running the grammar shows."""

import random
from collections import Counter

import agdsl
from agdsl.checks import check_source


def alternative(rng, symbol, below):
    shapes = ["<{}>"] * 6 + ["<{}>*", "(<{}> | 'q')", "<{}>~2"]
    labels = "xy"[: rng.randrange(3)] if below else ""
    elements = [f"{label}={rng.choice(shapes).format(rng.choice(below))}" for label in labels]

    def block(most):
        forms = rng.choices(["{} = 1", "{} = 1", "{} <- {}", "z = {}"], k=rng.randint(0, most))
        refs = [f"<{name}>.{attr}" for name in (symbol, *labels) for attr in "vw"]
        return "; ".join(form.format(*rng.choices(refs, k=2)) for form in forms)

    return f"{' '.join(elements) or repr('t')} {{ {block(3)} }} after {{ {block(1)} }}"


def raises(source, rng):
    grammar = agdsl.loads(source)
    try:
        for _ in range(200):
            grammar.map(rng.choices(range(6), k=40))
    except agdsl.BlockError:
        return True
    return False


def test_every_alarm_is_true_and_few_faults_are_missed():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(250):
        source = rng.choice(["", "", "synthesized v", "inherited v = 0"])
        for symbol, below in (("a", "bc"), ("b", "c"), ("c", "")):
            choices = (alternative(rng, symbol, below) for _ in range(rng.randint(1, 2)))
            source += f"\n<{symbol}> ::= {' | '.join(choices)}"
        found = check_source(source)[1]
        if not any(each.severity == "error" for each in found):
            alarm, fails = (
                any(each.code in ("never-set", "maybe-unset") for each in found),
                raises(source, rng),
            )
            assert fails or not alarm, source
            outcomes[alarm] += fails
    assert outcomes[True] > 10 * outcomes[False]
