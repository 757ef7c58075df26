"""The suite with each mechanism of the search switched off in turn."""

import math
from contextlib import nullcontext
from itertools import chain
from statistics import geometric_mean, mean
from unittest.mock import patch

import agdsl
from agdsl.evolve import algorithms, ants, breeder, growing, survival
from benchmarks import suite
from benchmarks.measure import in_parallel, table

SEEDS = 12
FULL_SEEDS = 36  # for the algorithm with nothing switched off, whose luck would show in every row
POLYNOMIALS = ["quartic, one rule", "quartic, prefix", "polynomial of degree 6"]
GROUPS = {
    "polynomials": POLYNOMIALS,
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


# By algorithm, what is switched off: the settings or the patch that does it.
VARIANTS = {
    "GE": {
        "nothing": ({}, nullcontext),
        **{
            f"`{name}`": ({}, without_operator(name)) for name in algorithms.MUTATIONS | algorithms.CROSSOVERS
        },
        "the adaptive mix": ({}, replaced(breeder.Mix, "learn", lambda mix, scored: None)),
        "ranking by size": ({}, replaced(survival, "by_loss_and_size", by_loss)),
        "keeping ties of a coarse fitness": ({}, replaced(survival, "COARSE", 0)),
        "scouts": ({}, replaced(algorithms, "SCOUT_CHILDREN", math.inf)),
        "the scouts' bias": ({}, replaced(growing, "random_biases", unbiased)),
        "restarts": ({"restart": 10**9}, nullcontext),
    },
    "AntTAG": {
        "nothing": ({}, nullcontext),
        "pheromone": ({"rho": 1.0}, nullcontext),
        "the colonies' bias": ({}, replaced(ants, "random_biases", unbiased)),
        "veterans": ({}, replaced(algorithms, "VETERANS_RAMP", 10**9)),
        "drift": ({}, replaced(algorithms, "Drifting", survival.Elite)),
    },
}


def run(options):
    cases = [(algorithm, variant, options.quick) for algorithm in VARIANTS for variant in VARIANTS[algorithm]]
    found = dict(zip(cases, in_parallel(means, cases), strict=True))
    rows = []
    for (algorithm, variant, _), (costs, sizes) in found.items():
        full_costs, full_sizes = found[algorithm, "nothing", options.quick]
        ratios = [ratio(costs, full_costs, names) for names in GROUPS.values()]
        ratios.append(ratio(sizes, full_sizes, sizes))
        if variant != "nothing":
            rows.append([algorithm, variant, *(f"{each:.2f}" for each in ratios)])
    return table(f"algorithm | without | {' | '.join(GROUPS)} | length of texts", rows)


def ratio(own, full, names):
    return geometric_mean(own[name] / full[name] for name in names)


def means(algorithm, variant, quick):
    """By problem, the mean cost and the mean size. The cost is the error, or a polynomial's evaluations."""
    settings, switched_off = VARIANTS[algorithm][variant]
    chosen = getattr(agdsl, algorithm)(**settings)
    seeds = range(1 if quick else FULL_SEEDS if variant == "nothing" else SEEDS)
    costs, sizes = {}, {}
    with switched_off():
        for name in chain.from_iterable(GROUPS.values()):
            runs = [suite.searched(suite.PROBLEMS[name], chosen, seed) for seed in seeds]
            costs[name] = mean(run.evaluations if name in POLYNOMIALS else run.fitness for run in runs)
            sizes[name] = mean(run.mean_size for run in runs)
    return {name: cost or 1e-3 for name, cost in costs.items()}, sizes
