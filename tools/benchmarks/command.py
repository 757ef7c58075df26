"""The whole command on PonyGE2's own regression example, in elapsed time."""

import re
import time

import numpy as np

from benchmarks.measure import at_least, isolated, python, table
from benchmarks.peers import POPULATION, ponyge2

TARGET = 3


def run(options):
    # The first seed is not counted: it leaves both tools' bytecode, and the kernel, in their caches.
    _, *runs = (isolated(both, options.ponyge2, seed) for seed in range(2 if options.quick else 6))
    ours, theirs, *errors = np.median(runs, axis=0)
    row = ["PonyGE2's example", ours, theirs, *errors, *at_least(theirs / ours, TARGET)]
    header = "work | agdsl, s | PonyGE2, s | agdsl's error | PonyGE2's error | speed-up | target | result"
    return table(header, [row])


def both(checkout, seed):
    """The two times, and the two training errors."""
    start = time.perf_counter()
    output = python(
        *("-m", "agdsl", "run", checkout / ponyge2.GRAMMAR, "--no-scaling", "--seed", seed),
        *("--data", checkout / ponyge2.TRAINING, "--test", checkout / ponyge2.TEST),
        *("--population", POPULATION, "--generations", ponyge2.GENERATIONS),
    )
    middle = time.perf_counter()
    their_error = ponyge2.solve(checkout, seed)
    end = time.perf_counter()
    our_error = float(re.search(r"training: .*?\(mse\) ([^,]+),", output)[1])
    return middle - start, end - middle, our_error, their_error
