"""The best so far, the front and the history of a search."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from agdsl.engine.derivation import Derivation
from agdsl.evolve import pareto
from agdsl.evolve.algorithm import Individual
from agdsl.searching.result import Generation
from agdsl.searching.scores import Goal, as_tuple

HISTORY_LIMIT = 4096  # past it, every other record goes

_LOSS = attrgetter("loss")


class Leaders:
    """The best individual, and the Pareto front or else the best of each size."""

    def __init__(self, goal: Goal, problem: Any) -> None:
        self.best: Individual | None = None
        self._goal, self._problem = goal, problem
        self._pareto: list[Individual] = []
        self._by_size: dict[int, Individual] = {}

    def note(self, scored: list[Individual], sizes: Sequence[int] | None = None) -> None:
        """Consider these. `sizes` are the problem's, if they are at hand."""
        if not scored:
            return
        best = min(scored, key=_LOSS)
        if self._goal.has_objectives or best.loss == math.inf:
            best = min(scored, key=self.rank)
        if self.best is None or self.rank(best) < self.rank(self.best):
            self.best = best
        if self._goal.has_objectives:
            for individual in scored:
                if individual.loss < math.inf:
                    self._pareto = pareto.archived(self._pareto, individual)
        elif hasattr(self._problem, "size"):
            sizes = sizes or [self._problem.size(individual.derivation) for individual in scored]
            by_size = self._by_size
            for size, individual in zip(sizes, scored, strict=True):
                if size not in by_size or individual.loss < by_size[size].loss:
                    by_size[size] = individual

    def rank(self, individual: Individual) -> tuple[Any, ...]:
        is_nan = individual.fitness != individual.fitness  # That is worse even than infinity.
        return individual.loss, is_nan, individual.losses if self._goal.has_objectives else ()

    def front(self) -> list[Individual]:
        if self._pareto:
            return sorted(self._pareto, key=attrgetter("losses"))
        by_size = self._by_size
        scored = [size for size in by_size if by_size[size].loss < math.inf]
        return [by_size[size] for size in pareto.staircase(scored, int, lambda size: by_size[size].loss)]

    def pairs(self) -> list[tuple[Derivation, Any]]:
        """The front, as a result shows it."""
        return [(individual.derivation, individual.fitness) for individual in self.front()]

    def all(self) -> list[Individual]:
        """The best, and then the rest of the front."""
        return list(dict.fromkeys([self.best, *self.front()])) if self.best else []


class History:
    """A record of each generation or, of very many, of evenly spaced ones."""

    def __init__(self, records: Sequence[Any] = (), stride: int = 1) -> None:
        self.records = [Generation(*map(as_tuple, record)) for record in records]
        self._stride = stride

    @property
    def latest(self) -> int:
        return self.records[-1].generation if self.records else 0

    def log(self, record: Generation) -> None:
        if record.generation % self._stride == 0:
            self.records.append(record)
        if len(self.records) > HISTORY_LIMIT:
            self._stride *= 2
            self.records = [kept for kept in self.records if kept.generation % self._stride == 0]

    def save(self) -> dict[str, Any]:
        """The arguments that make it again."""
        figures = attrgetter("generation", "evaluations", "best", "mean_size", "seconds")
        return {"records": list(map(figures, self.records)), "stride": self._stride}
