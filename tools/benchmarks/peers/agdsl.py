"""agdsl, with its defaults but for the population."""

from agdsl import GE, loads, search
from benchmarks.peers import POPULATION


def load(bnf):
    return loads(bnf, dialect="ponyge2")


def mapper(bnf):
    grammar = load(bnf)
    return lambda genome: grammar.map(genome).text


def evolve(bnf, fitness, generations, seed):
    solve(bnf, lambda derivation: fitness(derivation.text), generations, seed)


def solve(bnf, objective, generations, seed):
    result = search(load(bnf), objective, GE(population=POPULATION), generations=generations, seed=seed)
    assert result.stopped == "generations", result.reason
    return result
