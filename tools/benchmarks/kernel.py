"""Scoring formulas on one thread, against NumPy's `eval` and pyoperon on the same formulas."""

from functools import partial
from itertools import product
from random import Random

import numpy as np

from benchmarks.measure import at_least, fastest, isolated, table
from benchmarks.peers import adapter

NAMES = [f"x{index}" for index in range(5)]
FUNCTIONS = ["sin", "cos", "exp", "log", "sqrt", "tanh"]
MIXES = {"arithmetic": 0.0, "a third functions": 1 / 3}  # the share of inner nodes that are functions
EVAL_TARGET = 5
OPERON_TARGET = 2


def run(options):
    header = "work | agdsl, µs a formula | the peer, µs | speed-up | target | result"
    return table(header, isolated(comparisons, 2 if options.quick else 10))


def comparisons(rounds):
    found = []
    for mix, rows in product(MIXES, (20, 1_000, 100_000)):
        ours, numpy, operon = microseconds(MIXES[mix], rows, rounds)
        work = f"{mix}, {rows:,} rows"
        found.append([f"{work}, against `eval`", ours, numpy, *at_least(numpy / ours, EVAL_TARGET)])
        verdict = at_least(operon / ours, OPERON_TARGET) if rows >= 1_000 else [operon / ours]
        found.append([f"{work}, against pyoperon", ours, operon, *verdict])
    return found


def microseconds(functions, rows, rounds):
    np.seterr(all="ignore")
    data, rng = np.random.default_rng(0), Random(0)
    X, y = data.uniform(1, 5, (rows, len(NAMES))), data.normal(size=rows)
    problem, texts = adapter("agdsl").regression(X, y, scaling=True), []
    while len(texts) < (500 if rows <= 1_000 else 60):
        text = formula(rng, 21, functions)
        if problem.score([text])[0] < np.inf:  # The kernel stops at a first NaN, which would flatter it.
            texts.append(text)
    works = (
        partial(problem.score, texts),
        by_eval(texts, X, y),
        adapter("pyoperon").evaluator(texts, NAMES, X),
    )
    return [1e6 * time / len(texts) for time in fastest(works, rounds)]


def formula(rng, nodes, functions):
    if nodes <= 1:
        return rng.choice(NAMES) if rng.random() < 0.75 else f"{rng.uniform(0.5, 5):.2f}"
    if nodes == 2 or rng.random() < functions:
        inner = formula(rng, nodes - 1, functions)
        return f"{rng.choice(FUNCTIONS)}({inner})" if functions else inner
    split = rng.randint(1, nodes - 2)
    left, right = formula(rng, split, functions), formula(rng, nodes - 1 - split, functions)
    return f"({left} {rng.choice('+-*/')} {right})"


def by_eval(texts, X, y):
    """The squared errors after linear scaling, as the kernel gives them."""
    names, centred = vars(np) | dict(zip(NAMES, np.ascontiguousarray(X.T), strict=True)), y - y.mean()

    def error(text):
        values = eval(text, names) + np.zeros(1)
        values -= values.mean()
        return centred @ centred - (values * centred).sum() ** 2 / (values @ values)

    return lambda: [error(text) for text in texts]
