"""Choosing parents from a population that is ranked best first."""

import math
import statistics
from bisect import bisect_right
from itertools import chain
from operator import attrgetter
from random import Random

from agdsl.evolve import pareto
from agdsl.evolve.algorithm import Individual

ACCURATE_EVERY = 4  # places; the rest go by loss and size together

rank = attrgetter("loss", "size")


def by_objectives(individuals: list[Individual]) -> list[Individual]:
    """Best first, by NSGA-II's fronts and crowding."""
    individuals = sorted(individuals, key=rank)
    scored = [each for each in individuals if each.losses]
    failed = [each for each in individuals if not each.losses]
    return [each for front in pareto.fronts(scored) for each in pareto.by_crowding(front)] + failed


def by_loss_and_size(individuals: list[Individual]) -> list[Individual]:
    """Best first, mostly by Pareto fronts of loss and size, which keeps small parts and curbs bloat.

    Equal losses mostly mean the same behaviour in other words, so all but the shortest go to the back.
    """
    layers: list[list[Individual]] = []
    shortest: list[int] = []  # in each layer so far
    distinct, repeats, last = [], [], None
    for each in sorted(individuals, key=rank):
        if each.loss == last or each.loss == math.inf:
            repeats.append(each)
            continue
        distinct.append(each)
        last = each.loss
        if (layer := bisect_right(shortest, each.size)) == len(layers):
            layers.append([each])
            shortest.append(each.size)
        else:
            layers[layer].append(each)
            shortest[layer] = each.size
    places = {each: place for place, each in enumerate(chain.from_iterable(layers))}
    for place, each in zip(range(0, len(distinct), ACCURATE_EVERY), distinct, strict=False):
        places[each] = min(places[each], place)
    return sorted(distinct, key=places.__getitem__) + repeats


def tournament_places(rng: Random, population: int, size: int, count: int) -> list[int]:
    """The places of `count` winners. The best of `size` uniform draws is 1 - u ** (1 / size) for one."""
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
