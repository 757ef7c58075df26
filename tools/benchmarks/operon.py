"""Evaluations a second in whole runs, against pyoperon."""

import time

import numpy as np

from benchmarks import problems
from benchmarks.measure import at_least, isolated, table
from benchmarks.peers import adapter

TARGETS = {20: 0.75, 1_000: 2}  # by rows


def run(options):
    generations, seeds = (8, 1) if options.quick else (50, 3)
    found = []
    for rows, target in TARGETS.items():
        runs = [isolated(both, rows, generations, seed) for seed in range(1, seeds + 1)]
        ours, theirs, *errors = np.median(runs, axis=0)
        found.append([f"Friedman-1, {rows:,} rows", ours, theirs, *errors, *at_least(ours / theirs, target)])
    rates, errors = "agdsl, evaluations/s | pyoperon, evaluations/s", "agdsl's error | pyoperon's error"
    return table(f"work | {rates} | {errors} | speed-up | target | result", found)


def both(rows, generations, seed):
    """The two rates, and the two mean squared errors."""
    X, y = problems.Data(rows).load()
    agdsl, pyoperon = adapter("agdsl"), adapter("pyoperon")
    problem = agdsl.regression(X, y, scaling=True)
    start = time.process_time()
    result = agdsl.solve(problems.ARITHMETIC, problem, generations, seed)
    middle = time.process_time()
    evaluations, error = pyoperon.solve(X, y, generations, seed)
    end = time.process_time()
    return result.evaluations / (middle - start), evaluations / (end - middle), result.fitness, error
