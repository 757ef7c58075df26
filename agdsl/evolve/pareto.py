"""Pareto fronts: of several objectives, and of size and error."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, le
from typing import TypeVar

from agdsl.evolve.algorithm import Individual

FRONT_LIMIT = 1000

Item = TypeVar("Item")


def layered(items: Sequence[Item], costs: Sequence[float]) -> list[list[Item]]:
    """Non-dominated sorting by two objectives. The items are in order of the first; `costs` are the second.

    Of equal items the first is ahead, which keeps a front varied.
    """
    found: list[list[Item]] = []
    least: list[float] = []  # the least cost so far in each front
    for item, cost in zip(items, costs, strict=True):
        layer = bisect_right(least, cost)
        if layer == len(least):
            found.append([item])
            least.append(cost)
        else:
            found[layer].append(item)
            least[layer] = cost
    return found


def layers(points: Sequence[tuple[float, float]]) -> list[int]:
    """For each (size, error), how many fronts lie before its own."""
    order = sorted(range(len(points)), key=points.__getitem__)
    depths = [0] * len(points)
    for depth, front in enumerate(layered(order, [points[index][1] for index in order])):
        for index in front:
            depths[index] = depth
    return depths


def staircase(
    items: Iterable[Item], size: Callable[[Item], float], error: Callable[[Item], float]
) -> list[Item]:
    """The first front: smallest first, each with a lower error than the one before."""
    ordered = sorted(items, key=lambda item: (size(item), error(item)))
    return layered(ordered, list(map(error, ordered)))[0] if ordered else []


def covers(one: Individual, other: Individual) -> bool:
    """Whether `one` is at least as good in every objective."""
    return all(map(le, one.losses, other.losses))


def fronts(individuals: list[Individual]) -> list[list[Individual]]:
    """Non-dominated sorting by any number of objectives."""
    ordered = sorted(individuals, key=attrgetter("losses"))  # so that none is beaten by a later one
    if ordered and len(ordered[0].losses) == 2:
        return layered(ordered, [individual.losses[1] for individual in ordered])
    found: list[list[Individual]] = []
    for individual in ordered:
        layer = bisect_left(found, True, key=lambda front: not _is_covered(individual, front))
        if layer == len(found):
            found.append([])
        found[layer].append(individual)
    return found


def _is_covered(individual: Individual, front: list[Individual]) -> bool:
    return any(covers(member, individual) for member in front)


def by_crowding(front: list[Individual]) -> list[Individual]:
    """The loneliest first."""
    distance = dict.fromkeys(front, 0.0)
    for axis in range(len(front[0].losses)):
        line = sorted(front, key=lambda individual: individual.losses[axis])
        extent = line[-1].losses[axis] - line[0].losses[axis]
        if 0 < extent < math.inf:
            for before, member, after in zip(line, line[1:], line[2:], strict=False):
                distance[member] += (after.losses[axis] - before.losses[axis]) / extent
        distance[line[0]] = distance[line[-1]] = math.inf
    return sorted(front, key=lambda individual: -distance[individual])


def archived(front: list[Individual], newcomer: Individual) -> list[Individual]:
    """The front with one more considered. Past its limit, the most crowded tenth is dropped."""
    if _is_covered(newcomer, front):
        return front
    front = [member for member in front if not covers(newcomer, member)] + [newcomer]
    return by_crowding(front)[: FRONT_LIMIT * 9 // 10] if len(front) > FRONT_LIMIT else front
