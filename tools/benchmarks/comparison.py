"""Whole GE runs, each in a fresh process, and the tables that compare them."""

import math
import sys
import time
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks import problems
from benchmarks.measure import isolated, peak_megabytes, table, verdict
from benchmarks.peers import PEERS, POPULATION, adapter


class Work(NamedTuple):
    rows: int | None  # None for matching a word
    generations: int
    seeds: int

    def __str__(self):
        return f"{self.rows:,} rows" if self.rows else "matching a word"


def regressions(quick):
    if quick:
        return [Work(20, 8, 1), Work(1_000, 8, 1), Work(100_000, 2, 1)]
    return [Work(20, 50, 3), Work(1_000, 50, 3), Work(100_000, 10, 3)]


class Log:
    """All that is known of a run comes through here, so that every tool is counted in the same way."""

    def __init__(self, clock=time.process_time):
        self.evaluations = self.characters = 0
        self.best = math.inf
        self.progress = []  # (seconds, best error)
        self.clock, self.start = clock, clock()

    def note(self, evaluations, characters, error):
        self.evaluations += evaluations
        self.characters += characters
        if error < self.best:
            self.best = error
            self.progress.append((self.clock() - self.start, error))

    def closed(self):
        self.seconds, self.megabytes = self.clock() - self.start, peak_megabytes()
        return self

    def seconds_to(self, error):
        return next((seconds for seconds, best in self.progress if best <= error), math.inf)


def with_function(tool, work, seed):
    sys.modules["numba"] = None  # as if it were not installed
    np.seterr(all="ignore")
    bnf = problems.ARITHMETIC if work.rows else problems.WORDS
    fitness = problems.squared_error(work.rows) if work.rows else problems.wrong_letters

    def logged(text):
        error = fitness(text)
        log.note(1, len(text), error)
        return error

    evolve = adapter(tool).evolve
    log = Log()
    evolve(bnf, logged, work.generations, seed)
    return log.closed()


@cache  # The peers' runs serve two sections.
def logs(runner, setting, work):
    return [isolated(runner, setting, work, seed) for seed in range(1, work.seeds + 1)]


def compared(works, ours, target):
    """`ours` gives, by name, each runner of agdsl and its setting. The first is held to the target."""
    ratios, details = [], []
    for work in works:
        runs = {name: logs(runner, setting, work) for name, (runner, setting) in ours.items()}
        runs |= {peer: logs(with_function, peer, work) for peer in PEERS}
        ratios.append([str(work), *ratio(runs[next(iter(ours))], runs, target)])
        label = f"{work}, {work.generations} generations"
        details += [[label, tool, *detail(each, work)] for tool, each in runs.items()]
    summary = "work | fastest peer | sooner to its error | error ÷ best peer's | speed-up | target | result"
    columns = (
        "seconds | individuals/s | evaluations | cache hits or invalid | mean size | final error | peak MB"
    )
    return f"{table(summary, ratios)}\n\n{table(f'work | tool | {columns}', details)}"


def middle(runs, name):
    return median(getattr(log, name) for log in runs)


def ratio(ours, runs, target):
    peer = min(PEERS, key=lambda each: middle(runs[each], "seconds"))
    speed_up = middle(runs[peer], "seconds") / middle(ours, "seconds")
    theirs = middle(runs[peer], "best")
    sooner = median(log.seconds_to(theirs) for log in runs[peer]) / median(
        log.seconds_to(theirs) for log in ours
    )
    error, best = middle(ours, "best"), min(middle(runs[each], "best") for each in PEERS)
    relative = error / best if best else math.inf if error else 1.0
    return peer, sooner, relative, speed_up, f"≥ {target}", verdict(speed_up >= target and error <= best)


def detail(runs, work):
    seconds, evaluations = middle(runs, "seconds"), round(middle(runs, "evaluations"))
    individuals = POPULATION * work.generations
    size = median(log.characters / log.evaluations for log in runs)
    counts = individuals / seconds, evaluations, individuals - evaluations
    return seconds, *counts, size, middle(runs, "best"), middle(runs, "megabytes")
