"""Whole GE runs, each in a fresh process, and the table that compares them."""

import math
import sys
import time
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks import problems
from benchmarks.measure import at_least, isolated, table
from benchmarks.peers import PEERS, adapter


class Work(NamedTuple):
    """What every tool is asked to do."""

    name: str
    bnf: str
    data: problems.Data | None  # None for matching a word
    generations: int

    def fitness(self):
        return problems.squared_error(*self.data.load()) if self.data else problems.wrong_letters


def friedman(rows, generations):
    return Work(f"Friedman-1, {rows:,} rows", problems.ARITHMETIC, problems.Data(rows), generations)


class Log:
    """The processor time of a run, and of each of its gains."""

    def __init__(self):
        self.error = math.inf
        self.gains = []  # (seconds, error)
        self.start = time.process_time()

    def note(self, error):
        if error < self.error:
            self.error = error
            self.gains.append((time.process_time() - self.start, error))
        return error

    def close(self):
        self.seconds = time.process_time() - self.start

    def seconds_to(self, goal):
        return next((seconds for seconds, error in self.gains if error <= goal), math.inf)


def with_function(tool, work, seed):
    sys.modules["numba"] = None  # as if it were not installed
    np.seterr(all="ignore")
    fitness, evolve = work.fitness(), adapter(tool).evolve
    log = Log()
    evolve(work.bnf, lambda text: log.note(fitness(text)), work.generations, seed)
    log.close()
    return log


def with_kernel(tool, work, seed):
    def note(result):
        log.note(result.fitness)

    ours = adapter(tool)
    problem = ours.regression(*work.data.load(), scaling=False)
    log = Log()
    result = ours.solve(work.bnf, problem, work.generations, seed, callback=note)
    note(result)
    log.close()
    with np.errstate(all="ignore"):
        error = work.fitness()(result.best.text)
    assert math.isclose(error, log.error, rel_tol=1e-4), "the peers' fitness gives another error"
    return log


@cache  # The peers' runs serve two sections.
def logs(runner, tool, work, quick):
    return [isolated(runner, tool, work, seed) for seed in range(1, 2 if quick else 4)]


def compared(runner, targets, quick):
    """`runner` runs agdsl. `targets` has the speed-up wanted of each work, or None."""
    rows = []
    for work, target in targets.items():
        runs = [logs(runner, "agdsl", work, quick)]
        runs += [logs(with_function, peer, work, quick) for peer in PEERS]
        our_time, *their_times = (median(log.seconds for log in seeds) for seeds in runs)
        our_error, *their_errors = (median(log.error for log in seeds) for seeds in runs)
        speed_up, best_error = min(their_times) / our_time, min(their_errors)
        verdict = at_least(speed_up, target, our_error <= best_error) if target else [speed_up]
        rows.append([work.name, our_time, *their_times, our_error, best_error, *verdict])
    times = " | ".join(f"{tool}, s" for tool in ("agdsl", *PEERS))
    return table(f"work | {times} | agdsl's error | best peer's error | speed-up | target | result", rows)
