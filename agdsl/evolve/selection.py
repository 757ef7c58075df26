"""Choosing parents from a population that is ranked best first."""

import math
import statistics
from random import Random

from agdsl.evolve import pareto
from agdsl.evolve.algorithm import Individual


def ranked(individuals: list[Individual], objectives: bool) -> list[Individual]:
    """Best first: by NSGA-II's fronts and crowding where there are objectives, else by loss and then size."""
    individuals = sorted(individuals, key=rank)
    if not objectives:
        return individuals
    scored = [each for each in individuals if each.losses]
    failed = [each for each in individuals if not each.losses]
    return [each for front in pareto.fronts(scored) for each in pareto.by_crowding(front)] + failed


def rank(individual: Individual) -> tuple[float, int]:
    return individual.loss, len(individual.derivation.text or "")


def tournament_places(rng: Random, population: int, size: int, count: int) -> list[int]:
    """The places of `count` winners. The best of `size` uniform draws is 1 - u ** (1 / size), so one will do."""
    random, power = rng.random, 1 / size
    return [int(population * (1 - (1 - random()) ** power)) for _ in range(count)]


def lexicase(rng: Random, population: list[Individual], count: int, epsilon: bool) -> list[Individual]:
    """Each parent is what is left after keeping the best on one random case after another.

    With `epsilon`, all within a case's median absolute deviation of the best are kept.
    """
    groups: dict[tuple[float, ...], list[Individual]] = {}
    for each in population:
        groups.setdefault(each.losses, []).append(each)
    if not (rows := [losses for losses in groups if losses]):
        return rng.choices(population, k=count)
    columns = zip(*(each.losses for each in population if each.losses), strict=True)
    slack = [_deviation(column) if epsilon else 0 for column in columns]

    def best_on(case: int, pool: list[tuple[float, ...]]) -> list[tuple[float, ...]]:
        limit = min([row[case] for row in pool]) + slack[case]
        return [row for row in pool if row[case] <= limit]

    openings: dict[int, list[tuple[float, ...]]] = {}  # the first filter is the costly one, and repeats
    parents = []
    for _ in range(count):
        cases, pool = list(range(len(slack))), rows
        while cases and len(pool) > 1:
            case = cases.pop(int(rng.random() * len(cases)))
            if pool is rows and case not in openings:
                openings[case] = best_on(case, rows)
            pool = openings[case] if pool is rows else best_on(case, pool)
        parents.append(rng.choice(groups[rng.choice(pool)]))
    return parents


def _deviation(errors: tuple[float, ...]) -> float:
    if not (finite := [error for error in errors if math.isfinite(error)]):
        return 0
    middle = statistics.median(finite)
    return statistics.median([abs(error - middle) for error in finite])
