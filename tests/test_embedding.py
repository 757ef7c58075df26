"""The shipped grammars that give a host Python objects. The manual's own examples cover DEAP and Optuna."""

import pickle
import random

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import agdsl


def forward(layers, x):
    """Run real arrays through the layers, so that NumPy refuses a shape that does not fit."""
    parameters = 0
    for kind, *sizes in layers:
        if kind == "Conv2d":
            inputs, outputs, side = sizes
            weights = np.ones((outputs, inputs, side, side))
            x = np.tensordot(weights, sliding_window_view(x, (side, side), (1, 2)), [(1, 2, 3), (0, 3, 4)])
            parameters += weights.size + outputs
        elif kind == "Linear":
            x = x @ (weights := np.ones(sizes))
            parameters += weights.size + sizes[1]
        elif kind == "MaxPool2d":
            x = sliding_window_view(x, (2, 2), (1, 2))[:, ::2, ::2].max((3, 4))
        elif kind == "AdaptiveAvgPool2d":
            x = x.mean((1, 2), keepdims=True)
        elif kind == "Flatten":
            x = x.ravel()
    return x, parameters


@pytest.mark.parametrize(("image", "budget"), [((3, 10, 10), 50_000), ((1, 9, 5), 2000), ((1, 1, 1), 100)])
def test_networks_fit_their_shapes_and_budget(image, budget):
    g = agdsl.load(agdsl.example_path("network"), {"image": image, "budget": budget, "classes": 7})
    rng = random.Random(1)
    mapped = [g.map([rng.randrange(256) for _ in range(60)]) for _ in range(30)]
    for d in [*g.samples(30, seed=1), *(d for d in mapped if d.valid)]:
        output, parameters = forward(d.attrs["layers"], np.ones(image))
        assert output.shape == (7,)
        assert parameters == d.attrs["parameters"] <= budget
        assert g.parse(d.text).attrs == d.attrs


@pytest.mark.parametrize("output", [int, bool, list])
def test_synthesised_programs_run_and_have_their_type(output):
    inputs = {"xs": "list", "n": "int", "flag": "bool"}
    g = agdsl.load(
        agdsl.example_path("synthesis"), {"inputs": inputs, "output": output.__name__, "examples": []}
    )
    programs = {d.text for d in g.samples(100, seed=1, max_depth=7)}
    for text in programs:
        value = eval(text, {})([3, -1, 0], 2, True)
        assert type(value) is output
        assert output is not list or {type(item) for item in value} <= {int}
    assert any("v1" in text for text in programs)


def test_synthesis_solves_its_task():
    g = agdsl.load(agdsl.example_path("synthesis"))
    lexicase = agdsl.GE(selection="lexicase")
    results = (
        agdsl.search(g, lambda d: d.attrs["errors"], lexicase, target=0, evaluations=1500, seed=seed)
        for seed in range(6)
    )
    unseen = [[11, -8, 0, 3, -1, 1], [-9], [4, 4, 4, 4, 4]]
    expected = [sum(x * x for x in xs if x > 0) for xs in unseen]
    assert any(list(map(eval(result.best.text), unseen)) == expected for result in results)


def test_grammars_and_results_pickle():
    g = agdsl.load(agdsl.example_path("network"), {"budget": 5000})
    result = agdsl.search(g, lambda d: d.attrs["parameters"], maximize=True, evaluations=100, seed=1)
    other, copy = pickle.loads(pickle.dumps((g, result)))
    assert copy.fitness == result.fitness
    assert other.map(copy.best.genome).attrs == copy.best.attrs == result.best.attrs
