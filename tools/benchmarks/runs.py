"""Whole GE runs: agdsl.Regression with the kernel, against the peers with NumPy."""

from benchmarks.comparison import Work, compared, friedman, with_kernel
from benchmarks.peers import ponyge2
from benchmarks.problems import Data

TARGET = 10
ROWS = (20, 1_000)


def run(options):
    generations = 8 if options.quick else 50
    works = [friedman(rows, generations) for rows in ROWS]
    if options.ponyge2:
        # The peers read only rules that stand on one line.
        bnf = " ".join((options.ponyge2 / ponyge2.GRAMMAR).read_text().split())
        bnf = bnf.replace(" <c> ::=", "\n<c> ::=")
        for rows in ROWS:
            data = Data(rows, options.ponyge2 / ponyge2.TRAINING)
            works.append(Work(f"PonyGE2's example, {rows:,} rows", bnf, data, generations))
    return compared(with_kernel, dict.fromkeys(works, TARGET), options.quick)
