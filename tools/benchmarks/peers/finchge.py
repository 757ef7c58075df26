"""finchge, with no experiment log and a cache that forgets nothing.

Under its template's initialisation and rates, a population collapses to a few hundred formulas.
"""

from threading import RLock

from finchge.core import GrammaticalEvolution
from finchge.fitness import FitnessEvaluator
from finchge.fitness.fitness_functions import GEFitnessFunction
from finchge.fitness.fitness_types import Fitness
from finchge.grammar import GenotypeMapper, Grammar
from tqdm import tqdm

from benchmarks.peers import POPULATION

tqdm.set_lock(RLock())  # The progress bar's own lock outlives the process, with a warning.


class Loss(GEFitnessFunction):
    """A function of a text, as finchge wants a fitness."""

    def __init__(self, fitness):
        super().__init__(maximize=False)
        self.fitness = fitness

    def evaluate(self, context):
        return Fitness(value=self.fitness(context["phenotype"]))


def mapper(bnf):
    own = GenotypeMapper(grammar=Grammar(bnf), max_wraps=0)
    return lambda genome: own.map(genome).phenotype


def evolve(bnf, fitness, generations, seed):
    grammar = Grammar(bnf)
    experiment = {
        "random_seed": seed,
        "num_generations": generations - 1,
        "verbose": False,
        "cache_type": "lru",
        "cache_size": POPULATION * generations,
    }
    settings = {
        "population_size": POPULATION,
        "codon_size": 127,
        "genome_length": 100,
        "init_type": "rvd",
        "mutation_probability": 0.05,
        "crossover_probability": 0.9,
        "elite_size": 3,
    }
    evaluator = FitnessEvaluator(Loss(fitness), GenotypeMapper(grammar=grammar, max_wraps=0))
    GrammaticalEvolution(evaluator, grammar, {"experiment": experiment, "ge": settings}).run()
