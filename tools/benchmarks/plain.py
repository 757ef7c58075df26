"""Whole GE runs in which agdsl is given the peers' own Python fitness function, and has no Numba."""

from benchmarks import problems
from benchmarks.comparison import Work, compared, friedman, with_function

TARGET = 6


def run(options):
    targets = {
        Work("matching a word", problems.WORDS, None, 8 if options.quick else 30): TARGET,
        friedman(20, 8 if options.quick else 50): None,
        friedman(1_000, 8 if options.quick else 50): None,
        friedman(100_000, 3 if options.quick else 10): None,
    }
    return compared(with_function, targets, options.quick)
