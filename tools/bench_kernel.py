"""Measure the regression kernel on one thread, beside NumPy `eval` and pyoperon on the same formulas."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pyoperon as operon
from benchmarks.measure import table

from agdsl.regression import Regression

NAMES = list("abcde")
MIXES = {"arithmetic": 0.0, "a third functions": 1 / 3}  # the share of inner nodes that are functions

_MILLION = """
import resource, numpy as np
from agdsl.regression import Regression, discover
X = np.random.default_rng(0).uniform(1, 5, (1_000_000, 10))
problem = Regression(X, X[:, 0] * np.sin(X[:, 1]) + X[:, 2])
problem.score(["x0*sin(x1) + x3"] * 100)
discover(problem, evaluations=3000, seed=0)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""
_START = "import time; from agdsl import Regression; Regression([0], [0]); print(time.process_time())"


def formula(rng, nodes, functions):
    if nodes <= 1:
        return rng.choice(NAMES) if rng.random() < 0.75 else f"{rng.uniform(0.5, 5):.2f}"
    if nodes == 2 or rng.random() < functions:
        inner = formula(rng, nodes - 1, functions)
        return f"{rng.choice(['sin', 'cos', 'exp', 'log', 'sqrt', 'tanh'])}({inner})" if functions else inner
    left = rng.randint(1, nodes - 2)
    return (
        f"({formula(rng, left, functions)} {rng.choice('+-*/')} {formula(rng, nodes - 1 - left, functions)})"
    )


def finite_formulas(problem, count, functions):
    """The kernel leaves a formula at its first NaN, which would flatter it."""
    rng, found = random.Random(0), []
    while len(found) < count:
        text = formula(rng, 21, functions)
        found += [text] * (problem.score([text])[0] < np.inf)
    return found


def by_eval(texts, X, y):
    scope, centred = dict(zip(NAMES, np.ascontiguousarray(X.T), strict=True)) | vars(np), y - y.mean()
    scope["e"] = X[:, 4].copy()

    def run():
        for text in texts:
            f = eval(text, scope) + np.zeros(1)
            f -= f.mean()
            _ = centred @ centred - (f * centred).sum() ** 2 / (f @ f)

    return run


def by_operon(texts, X, y):
    """Parsing is left out, and so is scaling: this only evaluates."""
    data = operon.Dataset(columns := np.asfortranarray(np.column_stack([X, y]), np.float32))
    hashes = {
        name: variable.Hash
        for name, variable in zip(NAMES, sorted(data.Variables, key=lambda v: v.Index), strict=False)
    }
    trees = [operon.InfixParser.Parse(text, hashes) for text in texts]
    out, rows = np.empty(len(texts) * len(y), np.float32), operon.Range(0, len(y))
    # A Dataset only views its array, so the function has to keep that alive.
    return lambda kept=columns: operon.EvaluateTrees(trees, data, rows, out, 1)


def fastest(run, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        with np.errstate(all="ignore"):
            run()
        times.append(time.process_time() - start)
    return min(times)


def speeds(rows, mix, quick):
    rng = np.random.default_rng(0)
    X, y = rng.uniform(1, 5, (rows, len(NAMES))), rng.normal(size=rows)
    problem = Regression(X, y, NAMES, threads=1)
    texts = finite_formulas(problem, 500 if rows <= 1000 else 60, MIXES[mix])
    runs = (lambda: problem.score(texts), by_eval(texts, X, y), by_operon(texts, X, y))
    ours, numpy, theirs = (fastest(run, 3 if quick else 15) for run in runs)
    work = sum(map(problem.size, texts)) * rows / 1e9
    figures = (ours / len(texts) * 1e6, work / ours, work / theirs)
    return [
        mix,
        f"{rows:,}",
        *(f"{x:.2f}" for x in figures),
        f"{numpy / ours:.1f} ×",
        f"{theirs / ours:.1f} ×",
    ]


def fresh(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True
    )
    return float(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="fewer repeats, and no memory or start-up figures"
    )
    quick = parser.parse_args().quick
    print(
        "Random formulas of about 20 nodes. agdsl reads the text, evaluates in float64 and scales; pyoperon"
    )
    print("evaluates parsed trees in float32. Rates are in billions of node-rows a second.\n")
    head = (
        "formulas | rows | µs a formula | agdsl's rate | pyoperon's rate | against `eval` | against pyoperon"
    )
    print(table(head, [speeds(rows, mix, quick) for mix in MIXES for rows in (20, 1000, 100_000)]))
    if not quick:
        with tempfile.TemporaryDirectory() as cache:
            first, later = (fresh(_START, NUMBA_CACHE_DIR=cache) for _ in range(2))
        rows = [
            ["peak memory of `discover` on a million rows by 10 columns", f"{fresh(_MILLION):.0f} MB"],
            ["start-up on the first run, which compiles the kernel", f"{first:.1f} s"],
            ["start-up on later runs", f"{later:.1f} s"],
        ]
        print("\n" + table("work | measured", rows))


if __name__ == "__main__":
    main()
