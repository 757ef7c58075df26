"""How often GE finds x + x² + x³ + x⁴ within a budget of evaluations."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import numpy as np

from benchmarks import problems
from benchmarks.measure import isolated, table, verdict
from benchmarks.peers import PEERS, adapter

EVALUATIONS = 15_000
GENERATIONS = 60  # A peer that has converged makes few new formulas, and would never spend the budget.
TARGET = 80


class Over(BaseException):
    """Ends a run. Some peers catch every Exception that a fitness function raises."""


def run(quick):
    seeds = {"agdsl": 5 if quick else 30} | dict.fromkeys(PEERS, 1 if quick else 10)
    with ThreadPoolExecutor(2) as pool:  # Nothing here is timed.
        found = list(pool.map(lambda tool: isolated(attempts, tool, seeds[tool], timeout=600), seeds))
    rows = []
    for tool, runs in zip(seeds, found, strict=True):
        solved, unsolved = ([count for won, count in runs if won == kind] for kind in (True, False))
        share = 100 * len(solved) / len(runs)
        counts = [round(median(each)) if each else "" for each in (solved, unsolved)]
        goal = [f"≥ {TARGET}", verdict(share >= TARGET)] if tool == "agdsl" else []
        rows.append([tool, len(runs), *counts, share, *goal])
    return table("tool | runs | evaluations when solved | when not | solved, % | target | result", rows)


def attempts(tool, seeds):
    np.seterr(all="ignore")
    return [attempt(tool, seed) for seed in range(1, seeds + 1)]


def attempt(tool, seed):
    x = np.random.default_rng(seed).uniform(-1, 1, 20)
    residuals = problems.residuals({"x": x}, x + x**2 + x**3 + x**4)
    solved, evaluations = False, 0

    def fitness(text):
        nonlocal solved, evaluations
        errors = np.abs(residuals(text))
        solved, evaluations = bool(errors.max() < 0.01), evaluations + 1
        if solved or evaluations == EVALUATIONS:
            raise Over
        total = float(errors.sum())
        return total if total < math.inf else math.inf

    with suppress(Over):
        if tool == "agdsl":
            from agdsl import search

            grammar = adapter(tool).load(problems.QUARTIC)
            search(grammar, lambda each: fitness(each.text), evaluations=EVALUATIONS, seed=seed)
        else:
            adapter(tool).evolve(problems.QUARTIC, fitness, GENERATIONS, seed)
    return solved, evaluations
