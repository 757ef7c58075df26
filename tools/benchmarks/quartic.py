"""How often GE finds x + x² + x³ + x⁴ within a budget of evaluations."""

import math
from contextlib import suppress
from statistics import median

import numpy as np

from benchmarks import problems
from benchmarks.measure import at_least, in_parallel, table
from benchmarks.peers import PEERS, adapter

EVALUATIONS = 15_000
GENERATIONS = 60  # A peer that has converged makes few new formulas, and would never spend the budget.
TARGET = 80


class Over(BaseException):
    """Ends a run. Some peers catch every Exception that a fitness function raises."""


def run(options):
    rows = []
    for tool in ("agdsl", *PEERS):
        seeds = 30 if tool == "agdsl" else 10
        runs = in_parallel(attempt, [(tool, seed) for seed in range(1, 2 if options.quick else seeds + 1)])
        solved = [evaluations for success, evaluations in runs if success]
        unsolved = [evaluations for success, evaluations in runs if not success]
        counts = [round(median(costs)) if costs else "" for costs in (solved, unsolved)]
        share = 100 * len(solved) / len(runs)
        verdict = at_least(share, TARGET) if tool == "agdsl" else [share]
        rows.append([tool, len(runs), *counts, *verdict])
    return table("tool | runs | evaluations when solved | when not | solved, % | target | result", rows)


def attempt(tool, seed):
    np.seterr(all="ignore")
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
            search(grammar, lambda derivation: fitness(derivation.text), evaluations=EVALUATIONS, seed=seed)
        else:
            adapter(tool).evolve(problems.QUARTIC, fitness, GENERATIONS, seed)
    return solved, evaluations
