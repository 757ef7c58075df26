"""Scores already known, within a fixed amount of memory."""

from typing import Any

from agdsl.evolve.algorithm import Fitness

Key = str | tuple[int, ...]

CAPACITY = 8_000_000  # for each half, in characters or choices
_ENTRY = 80  # what an entry costs beside its key


class Cache:
    """Two halves. When the newer is full, the older is forgotten; a used entry moves to the newer."""

    def __init__(self) -> None:
        self._newer: dict[Key, Fitness] = {}
        self._older: dict[Key, Fitness] = {}
        self._weight = 0

    def get(self, key: Key) -> Fitness | None:
        fitness = self._newer.get(key)
        if fitness is None and (fitness := self._older.get(key)) is not None:
            self.put(key, fitness)
        return fitness

    def put(self, key: Key, fitness: Fitness) -> None:
        self._newer[key] = fitness
        self._weight += _ENTRY + len(key) + (4 * len(fitness) if type(fitness) is tuple else 0)
        if self._weight > CAPACITY:
            self._older, self._newer, self._weight = self._newer, {}, 0

    def save(self) -> Any:
        return [self._weight, *([list(half), list(half.values())] for half in (self._older, self._newer))]

    def restore(self, saved: Any) -> None:
        self._weight, *halves = saved
        self._older, self._newer = (
            dict(zip(map(untangled, keys), map(untangled, scores), strict=True)) for keys, scores in halves
        )


def untangled(value: Any) -> Any:
    """JSON has turned tuples into lists."""
    return tuple(value) if isinstance(value, list) else value
