"""agdsl, with its defaults but for the population and for one thread."""

import time
from functools import cache

from agdsl import GE, loads, search
from benchmarks.peers import POPULATION


def load(bnf):
    return loads(bnf, dialect="ponyge2")


def mapper(bnf):
    grammar = load(bnf)
    return lambda genome: grammar.map(genome).text


def evolve(bnf, fitness, generations, seed):
    solve(bnf, lambda derivation: fitness(derivation.text), generations, seed)


def solve(bnf, fitness, generations, seed, callback=None):
    algorithm = GE(population=POPULATION)
    result = search(load(bnf), fitness, algorithm, generations=generations, seed=seed, callback=callback)
    assert result.stopped == "generations", result.reason
    return result


def regression(X, y, **options):
    """A problem whose kernel is loaded."""
    import numba  # noqa: F401  Without it, this would time the NumPy evaluator.

    from agdsl import Regression

    problem = Regression(X, y, threads=1, **options)
    problem.score(["x0"])
    return problem


@cache
def warm_up():
    """The first use of `discover` pays for imports, and for loading what tunes constants."""
    fit([1, 2, 3, 4], [2, 3, 5, 9], 0, 0)


def fit(X, y, seconds, seed, ranges=None):
    """A function that predicts. The budget is processor time, which is elapsed time on an idle machine."""
    from agdsl.regression import discover

    problem = regression(X, y, ranges=ranges)
    end = time.process_time() + seconds
    found = discover(problem, seed=seed, evaluations=10**9, callback=lambda _: time.process_time() > end)
    return found.model.predict
