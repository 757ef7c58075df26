"""The suite with each mechanism of the search switched off in turn."""

import math
from statistics import geometric_mean, mean
from unittest.mock import patch

import agdsl
from agdsl.evolve import algorithms, ants, breeder, growing, operators, survival
from benchmarks import suite
from benchmarks.measure import in_parallel, table

SEEDS = 8
POLYNOMIALS = ["quartic, one rule", "quartic, prefix", "polynomial of degree 6"]
GROUPS = {
    "circuits and trail": ["even parity of 5", "multiplexer of 11", "Santa Fe trail"],
    "tour and knapsack": ["tour of 20 cities", "knapsack of 40 items"],
    "strings": ["string, recursive", "string, fixed length"],
    "constants": ["real constants"],
}


def without_operator(name):
    mix = algorithms.MUTATIONS if name in algorithms.MUTATIONS else algorithms.CROSSOVERS
    return lambda: patch.dict(mix, {other: mix[other] for other in mix if other != name}, clear=True)


def replaced(owner, name, value):
    return lambda: patch.object(owner, name, value)


def unbiased(seed, count):
    return [1.0] * count


def by_loss(individuals, count):
    return sorted(individuals, key=survival.rank)


NOTHING = replaced(operators, "TWICE", operators.TWICE)
# By algorithm, what is switched off: the settings or the patch that does it.
VARIANTS = {
    "GE": {
        "nothing": ({}, NOTHING),
        **{
            f"`{name}`": ({}, without_operator(name)) for name in algorithms.MUTATIONS | algorithms.CROSSOVERS
        },
        "two changes at once": ({}, replaced(operators, "TWICE", 0)),
        "the adaptive mix": ({}, replaced(breeder.Mix, "learn", lambda mix, scored: None)),
        "ranking by size": ({}, replaced(survival, "by_loss_and_size", by_loss)),
        "scouts": ({}, replaced(algorithms, "SCOUT_CHILDREN", math.inf)),
        "the scouts' bias": ({}, replaced(growing, "random_biases", unbiased)),
        "restarts": ({"restart": 10**9}, NOTHING),
    },
    "AntTAG": {
        "nothing": ({}, NOTHING),
        "pheromone": ({"rho": 1.0}, NOTHING),
        "the colonies' bias": ({}, replaced(ants, "random_biases", unbiased)),
        "veterans": ({}, replaced(algorithms, "VETERANS_RAMP", 10**9)),
        "drift": ({}, replaced(algorithms, "Drifting", survival.Elite)),
    },
}


def run(options):
    cases = [(algorithm, variant, options.quick) for algorithm in VARIANTS for variant in VARIANTS[algorithm]]
    found = dict(zip(cases, in_parallel(means, cases), strict=True))
    rows = []
    for (algorithm, variant, _), own in found.items():
        full = found[algorithm, "nothing", options.quick]
        groups = [POLYNOMIALS, *GROUPS.values()]
        ratios = [geometric_mean(own[name] / full[name] for name in names) for names in groups]
        if variant != "nothing":
            rows.append([algorithm, variant, *(f"{ratio:.2f}" for ratio in ratios)])
    return table(f"algorithm | without | polynomials | {' | '.join(GROUPS)}", rows)


def means(algorithm, variant, quick):
    """By problem, the mean evaluations spent on a polynomial, and the mean final error on the others."""
    settings, switched_off = VARIANTS[algorithm][variant]
    found = {}
    with switched_off():
        for name in [*POLYNOMIALS, *(name for names in GROUPS.values() for name in names)]:
            seeds = range(1 if quick else SEEDS * (2 if name in POLYNOMIALS else 1))
            runs = [
                suite.searched(suite.PROBLEMS[name], getattr(agdsl, algorithm)(**settings), seed)
                for seed in seeds
            ]
            found[name] = (
                mean(run.evaluations if name in POLYNOMIALS else run.fitness for run in runs) or 1e-3
            )
    return found
