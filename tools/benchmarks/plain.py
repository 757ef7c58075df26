"""Whole GE runs in which agdsl is given the peers' own Python fitness function, and has no Numba."""

from benchmarks.comparison import Work, compared, regressions, with_function

TARGET = 3


def run(quick):
    word = Work(None, 8, 1) if quick else Work(None, 30, 3)
    return compared([word, *regressions(quick)], {"agdsl": (with_function, "agdsl")}, TARGET)
