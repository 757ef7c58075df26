"""Whole GE runs: agdsl.Regression with the kernel, against the peers with NumPy."""

from benchmarks.comparison import Work, compared, friedman, with_kernel
from benchmarks.measure import isolated
from benchmarks.peers import PEERS, adapter, ponyge2
from benchmarks.problems import Data, genomes

TARGET = 10
ROWS = (20, 1_000)


def run(options):
    generations = 8 if options.quick else 50
    works = [friedman(rows, generations) for rows in ROWS]
    if options.ponyge2:
        # The peers read only rules that stand on one line.
        bnf = " ".join((options.ponyge2 / ponyge2.GRAMMAR).read_text().split())
        bnf = bnf.replace(" <c> ::=", "\n<c> ::=")
        isolated(check_reading, bnf)
        for rows in ROWS:
            data = Data(rows, options.ponyge2 / ponyge2.TRAINING)
            works.append(Work(f"PonyGE2's example, {rows:,} rows", bnf, data, generations))
    return compared(with_kernel, dict.fromkeys(works, TARGET), options.quick)


def check_reading(bnf):
    """Every tool must take the grammar in the same way, spaces apart."""
    ours, samples = adapter("agdsl").mapper(bnf), genomes(adapter("agdsl").load(bnf), 20, 50)
    for peer in PEERS:
        theirs = adapter(peer).mapper(bnf)
        for genome in samples:
            assert theirs(genome).replace(" ", "") == ours(genome).replace(" ", ""), (
                f"{peer} maps differently"
            )
