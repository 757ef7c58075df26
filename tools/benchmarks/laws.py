"""How many textbook laws `discover` recovers exactly."""

import time
from statistics import median

import numpy as np

from benchmarks.measure import isolated, table
from benchmarks.peers.agdsl import fit, warm_up
from benchmarks.textbook import HALVES, unexplained

EXACT = 1e-8  # of the standard deviation, as the root mean squared error outside the training range
SECONDS = 5


def run(options):
    rows = []
    for half, laws in HALVES.items():
        tried = laws[:2] if options.quick else laws
        outcomes = isolated(attempts, tried)
        times = [seconds for seconds in outcomes if seconds is not None]
        missed = [law.name for law, seconds in zip(tried, outcomes, strict=True) if seconds is None]
        rows.append([half, f"{len(times)} of {len(tried)}", median(times), ", ".join(missed) or "none"])
    return table("half | recovered | median seconds | missed", rows)


def attempts(laws):
    warm_up()
    return [seconds_to_recover(law) for law in laws]


def seconds_to_recover(law):
    rng, start = np.random.default_rng(0), time.process_time()
    predict = fit(*law.inside(200, rng), SECONDS, 0)
    seconds = time.process_time() - start
    return seconds if unexplained(predict, *law.outside(500, rng)) < EXACT**2 else None
