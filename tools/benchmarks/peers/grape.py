"""GRAPE, set up as in its regression example, with a cache and a cheap clone added."""

import copy
import math
import random
from functools import cache
from pathlib import Path

import grape
from deap import base, creator, tools

from benchmarks.peers import POPULATION

creator.create("Loss", base.Fitness, weights=(-1.0,))
creator.create("Individual", grape.Individual, fitness=creator.Loss)

CODONS = {"codon_size": 255, "codon_consumption": "lazy", "genome_representation": "list"}


def load(bnf):
    Path("grape.bnf").write_text(bnf)
    return grape.Grammar("grape.bnf")


def mapper(bnf):
    grammar = load(bnf)
    return lambda genome: grape.mapper_lazy(genome, grammar, math.inf)[0]


def clone(individual):
    """DEAP's own is a deep copy, which the operators do not need."""
    twin = copy.copy(individual)
    twin.fitness = creator.Loss(individual.fitness.values)
    return twin


def evolve(bnf, fitness, generations, seed):
    random.seed(seed)
    grammar, cached, toolbox = load(bnf), cache(fitness), base.Toolbox()

    def evaluate(individual, points):
        return (math.nan if individual.invalid else cached(individual.phenotype),)

    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    toolbox.register("clone", clone)
    grape.ge_eaSimpleWithElitism(
        grape.sensible_initialisation(creator.Individual, POPULATION, grammar, 4, 7, **CODONS),
        toolbox,
        cxpb=0.8,
        mutpb=0.01,
        ngen=generations - 1,
        elite_size=1,
        bnf_grammar=grammar,
        max_tree_depth=35,
        halloffame=tools.HallOfFame(1),
        report_items=[],
        verbose=False,
        **CODONS,
    )
