"""The best so far, the fronts and the history of a search."""

import math
from collections.abc import Callable
from typing import Any

from attrs import astuple

from agdsl.engine.derivation import Derivation
from agdsl.evolve import pareto
from agdsl.evolve.algorithm import Fitness, Individual, Serializer
from agdsl.evolve.cache import untangled
from agdsl.evolve.result import Generation

HISTORY_LIMIT = 4096  # past it, every other record goes


class Records:
    def __init__(self, size: Callable[[Derivation], int] | None, per_case: bool) -> None:
        self.best: Individual | None = None
        self.history: list[Generation] = []
        self._size, self._per_case = size, per_case
        self._pareto: list[Individual] = []
        self._by_size: dict[int, Individual] = {}
        self._stride = 1

    def note(self, individual: Individual) -> bool:
        """Consider a newly scored individual, and say whether it is the best yet."""
        loss, best = individual.loss, self.best
        if individual.losses and not self._per_case:
            if loss < math.inf:
                self._pareto = pareto.archived(self._pareto, individual)
        elif self._size and loss < math.inf:
            size = self._size(individual.derivation)
            if (rival := self._by_size.get(size)) is None or loss < rival.loss:
                self._by_size[size] = individual
        if best is None or loss < best.loss or (loss == best.loss and self._breaks_tie(individual, best)):
            self.best = individual
            return True
        return False

    def _breaks_tie(self, individual: Individual, best: Individual) -> bool:
        if best.fitness != best.fitness:  # NaN is worse even than infinity
            return individual.fitness == individual.fitness
        return not self._per_case and bool(individual.losses) and individual.losses < best.losses

    def leaders(self) -> list[Individual]:
        return [self.best, *self._pareto] if self.best else []

    def front(self) -> list[tuple[Derivation, Fitness]]:
        members = sorted(self._pareto, key=lambda each: each.losses)
        for _, each in sorted(self._by_size.items()):
            if not members or each.loss < members[-1].loss:
                members.append(each)
        return [(each.derivation, each.fitness) for each in members if each.fitness is not None]

    def log(self, record: Generation) -> None:
        if record.generation % self._stride == 0:
            self.history.append(record)
        if len(self.history) > HISTORY_LIMIT:
            self._stride *= 2
            self.history = [each for each in self.history if each.generation % self._stride == 0]

    def save(self, serializer: Serializer) -> Any:
        return {
            "best": self.best and serializer.pack(self.best),
            "pareto": [serializer.pack(each) for each in self._pareto],
            "sizes": [[size, serializer.pack(each)] for size, each in self._by_size.items()],
            "history": [astuple(each) for each in self.history],
            "stride": self._stride,
        }

    def restore(self, saved: Any, serializer: Serializer) -> None:
        self.best = saved["best"] and serializer.unpack(saved["best"])
        self._pareto = [serializer.unpack(each) for each in saved["pareto"]]
        self._by_size = {size: serializer.unpack(each) for size, each in saved["sizes"]}
        self.history = [Generation(*map(untangled, each)) for each in saved["history"]]
        self._stride = saved["stride"]
