"""alogos's GE, with genomes long enough for these grammars and caches that forget nothing."""

import math
import random
import re

import alogos
from alogos.systems import ge

from benchmarks.peers import POPULATION


def load(bnf):
    """alogos wants its terminals in quotes."""

    def quote(match):
        return f" {match[0]} " if match[0].startswith("<") else f' "{match[0]}" '

    quoted = re.sub(r"<\w+>|(?!::=)(?<![^\s>|])[^\s<|]+", quote, bnf)
    return alogos.Grammar(bnf_text=quoted, start_terminal_symbol='"', end_terminal_symbol='"')


def mapper(bnf):
    grammar = load(bnf)
    return lambda genome: ge.mapping.forward(grammar, genome)


def evolve(bnf, fitness, generations, seed):
    random.seed(seed)
    # The algorithm maps with the module's settings, whatever it is given.
    ge.default_parameters.max_wraps = 0
    alogos.EvolutionaryAlgorithm(
        load(bnf),
        lambda text: math.inf if text is None else fitness(text),
        "min",
        system="ge",
        population_size=POPULATION,
        offspring_size=POPULATION,
        max_generations=generations,
        genotype_length=100,
        init_pop_unique_phenotypes=False,
        mutation_int_replacement_probability=0.05,  # At the default, some runs stall at once.
        gen_to_phe_cache_size=POPULATION * generations,
        phe_to_fit_cache_size=POPULATION * generations,
    ).run()
