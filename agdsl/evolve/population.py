"""The one loop of every evolutionary algorithm here: select, breed, survive, restart."""

import math
from typing import Any

from agdsl.errors import SampleError
from agdsl.evolve.algorithm import Context, Individual, Serializer
from agdsl.evolve.breeder import Breeding
from agdsl.evolve.survival import Survival


class Population:
    """It starts from `founders` random individuals. Each later batch has `children` and `immigrants`.

    A generation is `batches` of them. After `restart` generations without gain, it starts again.
    """

    def __init__(
        self,
        context: Context,
        breeder: Breeding,
        survival: Survival,
        *,
        founders: int,
        children: int,
        immigrants: int = 0,
        batches: float = 1,
        restart: int | None = None,
    ) -> None:
        self.context, self.breeder, self.survival = context, breeder, survival
        self._founders, self._children, self._immigrants = founders, children, immigrants
        self._batches, self._restart = batches, restart
        self.generation = 0
        self._batches_done = 0.0  # towards the next generation
        self._founded_at = self._improved_at = 0
        self._best = math.inf
        self._founding = True  # The members stay until there are new founders to take their places.

    @property
    def members(self) -> list[Individual]:
        return self.survival.members

    def propose(self) -> list[Individual]:
        if self._founding or not self.members:
            known = [] if self.generation else [Individual(solution) for solution in self.context.known]
            founders = known + self._newcomers(self._founders - len(known), needed=not known)
            if founders or not self.members:
                return founders
        # Each parent is a mother once and a father once, which halves the trees that have to be built.
        parents = self.survival.parents(self._children)
        children = self.breeder.children(parents, parents[1:] + parents[:1])
        return self._newcomers(self._immigrants, needed=False) + children

    def _newcomers(self, count: int, needed: bool) -> list[Individual]:
        try:
            return self.breeder.newcomers(count) if count > 0 else []
        except SampleError:
            if needed and not self.members:
                raise
            return []

    def accept(self, scored: list[Individual]) -> None:
        if self._founding and scored:
            self.survival.clear()
            self._founded_at, self._best, self._founding = self.generation, math.inf, False
            self._batches_done = self._batches - 1
        self.survival.admit(scored)
        self.breeder.learn(scored, self.members)
        self._batches_done += 1
        if self._batches_done >= self._batches:
            self._batches_done -= self._batches
            self.generation += 1
            self._restart_if_stuck()

    def _restart_if_stuck(self) -> None:
        """It waits at least as long as the best took to find. A Pareto front is never given up."""
        if not self._restart or not self.members or self.survival.has_objectives:
            return
        if self.members[0].loss < self._best or self._best == math.inf:
            self._best, self._improved_at = self.members[0].loss, self.generation
        if self.generation - self._improved_at >= max(self._restart, self._improved_at - self._founded_at):
            self._founding = True
            self.breeder.restart()

    def adopt(self, individuals: list[Individual]) -> None:
        """Take in individuals that were scored elsewhere."""
        self._founding &= bool(self.members) or not individuals
        self.survival.admit(individuals)

    def learnt(self) -> Any:
        return self.breeder.learnt()

    def save(self, serializer: Serializer) -> Any:
        return {
            "survival": self.survival.save(serializer),
            "breeder": self.breeder.save(),
            "progress": [self.generation, self._batches_done, self._founding],
            "best": [self._best, self._founded_at, self._improved_at],
        }

    def restore(self, saved: Any, serializer: Serializer) -> None:
        self.survival.restore(saved["survival"], serializer)
        self.breeder.restore(saved["breeder"])
        self.generation, self._batches_done, self._founding = saved["progress"]
        self._best, self._founded_at, self._improved_at = saved["best"]
