"""Comparing individuals by several objectives."""

import math
from bisect import bisect_left
from operator import le

from agdsl.evolve.algorithm import Individual

FRONT_LIMIT = 1000


def covers(one: Individual, other: Individual) -> bool:
    """Whether `one` is at least as good in every objective."""
    return all(map(le, one.losses, other.losses))


def fronts(individuals: list[Individual]) -> list[list[Individual]]:
    """Non-dominated sorting. Of those with equal scores the first is ahead, which keeps a front varied."""
    found: list[list[Individual]] = []
    for each in sorted(individuals, key=lambda individual: individual.losses):
        # In this order nothing is beaten by a later one. With two objectives, a front's last member decides.
        last = -1 if len(each.losses) == 2 else 0
        rank = bisect_left(found, True, key=lambda front: not any(covers(x, each) for x in front[last:]))
        if rank == len(found):
            found.append([])
        found[rank].append(each)
    return found


def by_crowding(front: list[Individual]) -> list[Individual]:
    """The loneliest first."""
    distance = dict.fromkeys(front, 0.0)
    for axis in range(len(front[0].losses)):
        line = sorted(front, key=lambda individual: individual.losses[axis])
        extent = line[-1].losses[axis] - line[0].losses[axis]
        for before, each, after in zip(line, line[1:], line[2:], strict=False):
            distance[each] += (
                (after.losses[axis] - before.losses[axis]) / extent if 0 < extent < math.inf else 0
            )
        distance[line[0]] = distance[line[-1]] = math.inf
    return sorted(front, key=lambda individual: -distance[individual])


def archived(front: list[Individual], newcomer: Individual) -> list[Individual]:
    """The front with one more considered. Past its limit, the most crowded tenth is dropped."""
    if any(covers(each, newcomer) for each in front):
        return front
    front = [each for each in front if not covers(newcomer, each)] + [newcomer]
    return by_crowding(front)[: FRONT_LIMIT * 9 // 10] if len(front) > FRONT_LIMIT else front
