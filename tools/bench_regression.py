"""Measure `discover` on one core: laws recovered, real and noisy data, and error beside pyoperon."""

import argparse
import os
import time
from functools import partial
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from benchmarks.measure import table
from laws import FUNCTIONS, HALVES

from agdsl.regression import Regression, discover

FILES = {"Dow": "dow-{}.csv", "Vladislavleva-4": "vladislavleva4-{}.txt"}
EXACT = 1e-8  # of the standard deviation, as the root mean squared error outside the training range


def agdsl_fit(X, y, seconds, seed, ranges=None):
    """Budgets are in processor time, which is what elapsed time would be on an idle machine."""
    problem = Regression(X, y, ranges=ranges, threads=1)
    end = time.process_time() + seconds
    return discover(problem, seed=seed, evaluations=10**9, callback=lambda _: time.process_time() > end).model


def operon_fit(X, y, seconds, seed):
    from pyoperon.sklearn import SymbolicRegressor

    # It works in float32 and starts its constants near 1, so it gets columns and a target of about that size.
    size, spread = np.abs(X).mean(axis=0) + 1e-300, y.std()
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=5,
        model_selection_criterion="bayesian_information_criterion",
        population_size=500,
        generations=10**6,
        max_evaluations=10**12,
        max_time=seconds,
        random_state=seed,
    ).fit(np.asfortranarray(X / size), y / spread)
    return Predictor(lambda X: model.predict(np.asfortranarray(X / size)) * spread)


def linear_fit(X, y, seconds, seed):
    mean, spread = X.mean(axis=0), X.std(axis=0) + 1e-300
    slopes = np.linalg.lstsq((X - mean) / spread, y - y.mean())[0]
    return Predictor(lambda X: (X - mean) / spread @ slopes + y.mean())


class Predictor:
    def __init__(self, predict):
        self.predict = predict


TOOLS = {"agdsl": agdsl_fit, "pyoperon": operon_fit, "linear regression": linear_fit}


def unexplained(model, X, y):
    """1 - R², and inf for predictions that are not finite."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(np.mean((model.predict(X) - y) ** 2) / y.var(), nan=np.inf, posinf=np.inf)


def noisy(law, rows, noise, seed):
    """Training data with noise, as a share of y's standard deviation, and test data without."""
    rng = np.random.default_rng(seed)
    X, y = law.inside(rows, rng)
    return (X, y + rng.normal(0, noise * y.std(), rows)), law.inside(2000, rng)


def recovery(quick):
    rows = []
    for half, laws in HALVES.items():
        missed, times = [], []
        for law in laws[:2] if quick else laws:
            rng, start = np.random.default_rng(0), time.process_time()
            model = agdsl_fit(*law.inside(200, rng), 5, 0)
            if unexplained(model, *law.outside(500, rng)) < EXACT**2:
                times.append(time.process_time() - start)
            else:
                missed.append(law.name)
        count = len(times) + len(missed)
        share = f"{len(times)} of {count} ({len(times) / count:.0%})"
        rows.append([half, share, f"{np.median(times):.1f}", ", ".join(missed) or "none"])
    return (
        "## Laws recovered\n\n200 rows without noise, default settings, 5 s, one seed. A law counts "
        f"when the error outside the training range is below {EXACT:g} of the standard deviation.\n\n"
    ) + table("half | recovered | median seconds | missed", rows)


def accuracy(quick, folder):
    seconds, seeds = (1, 1) if quick else (5, 3)
    cases = {}
    for name, pattern in FILES.items() if folder else ():
        parts = [np.loadtxt(folder / pattern.format(part), skiprows=1) for part in ("train", "test")]
        cases[name] = [[(part[:, :-1], part[:, -1]) for part in parts]] * seeds
    laws = HALVES["held out"][: 1 if quick else None : 5]
    for noise in (0.01, 0.1):
        cases[f"{len(laws)} held-out laws, {noise:.0%} noise"] = [noisy(law, 200, noise, 0) for law in laws]
    rows = []
    for name, splits in cases.items():
        tools = dict(TOOLS)
        if name in FILES:  # Vladislavleva-4's test rows lie beyond its training rows
            ends = enumerate(splits[0][1][0].T)
            tools["agdsl"] = partial(agdsl_fit, ranges={f"x{i}": (x.min(), x.max()) for i, x in ends})
        shares = [
            [unexplained(fit(*train, seconds, seed), *test) for seed, (train, test) in enumerate(splits)]
            for fit in tools.values()
        ]
        rows.append([name, *(f"{1 - np.median(each):.6f}" for each in shares)])
    return (
        f"## Test R²\n\nMedians, with {seconds} s for each run: over {seeds} seed(s) for a file, and "
        "over the laws for noise. The laws' test rows have no noise. agdsl is told the ranges of a test "
        "file's columns, in which its formulas must stay finite.\n\n"
    ) + table(f"data | {' | '.join(TOOLS)}", rows)


def equal_time(quick):
    seconds, seeds = (1, 1) if quick else (2, 5)
    entrants = [(agdsl_fit, seconds), (agdsl_fit, seconds / 2), (operon_fit, seconds)]
    functions = FUNCTIONS[:2] if quick else FUNCTIONS
    logs = np.empty((len(functions), seeds, len(entrants)))
    spent = np.zeros(len(entrants))
    for row, seed, column in np.ndindex(logs.shape):
        train, test = noisy(functions[row], 500, 0.01, seed)
        fit, budget = entrants[column]
        start = time.process_time()
        model = fit(*train, budget, seed)
        spent[column] += time.process_time() - start
        logs[row, seed, column] = np.log(min(unexplained(model, *test), 1))
    rows = [
        [f.name, *(f"{x:.1e}" for x in np.exp(each.mean(axis=0)))]
        for f, each in zip(functions, logs, strict=True)
    ]
    rows.append(["geometric mean", *(f"{x:.1e}" for x in np.exp(logs.mean(axis=(0, 1))))])
    rows.append(["processor seconds a run", *(f"{x:.1f}" for x in spent / (len(functions) * seeds))])
    return (
        f"## Test error at equal time\n\n1 - R², at most 1, as a geometric mean over {seeds} seed(s). "
        "Training has 500 rows with 1% noise, and the test rows have none. pyoperon fits its constants.\n\n"
    ) + table(f"function | agdsl, {seconds} s | agdsl, {seconds / 2:g} s | pyoperon, {seconds} s", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few short runs")
    parser.add_argument(
        "--data", type=Path, help=f"a folder with {' and '.join(FILES.values()).format('*', '*')}"
    )
    options = parser.parse_args()
    Regression([0, 1], [0, 1])  # loads the kernel
    print(recovery(options.quick), end="\n\n", flush=True)
    print(accuracy(options.quick, options.data), end="\n\n", flush=True)
    print(equal_time(options.quick))


if __name__ == "__main__":
    main()
