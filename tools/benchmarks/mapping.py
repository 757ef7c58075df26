"""Genomes to text on plain grammars, against the peers."""

from functools import partial

from benchmarks import problems
from benchmarks.measure import at_least, fastest, isolated, table
from benchmarks.peers import PEERS, adapter

GRAMMARS = {"arithmetic": problems.ARITHMETIC, "programs": problems.PROGRAMS, "words": problems.WORDS}
LENGTHS = (20, 100, 500)
TARGET = 8


def run(options):
    header = f"work | agdsl, M codons/s | {' | '.join(PEERS)} | speed-up | target | result"
    return table(header, isolated(rows, options.quick))


def rows(quick):
    found = []
    for name, bnf in GRAMMARS.items():
        grammar = adapter("agdsl").load(bnf)
        mappers = {tool: adapter(tool).mapper(bnf) for tool in ("agdsl", *PEERS)}
        for length in LENGTHS:
            genomes = problems.genomes(grammar, length, (2_000 if quick else 20_000) // length)
            expected = texts(mappers["agdsl"], genomes)
            for peer in PEERS:
                assert texts(mappers[peer], genomes) == expected, f"{peer} maps {name} differently"
            codons = sum(grammar.map(genome).used for genome in genomes)
            times = fastest([partial(texts, mapper, genomes) for mapper in mappers.values()], 5)
            rates = [codons / time / 1e6 for time in times]
            found.append([f"{name}, {length} codons", *rates, *at_least(rates[0] / max(rates[1:]), TARGET)])
    return found


def texts(mapper, genomes):
    return [mapper(genome) for genome in genomes]
