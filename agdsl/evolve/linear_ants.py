"""AntTAG as sections 2.2 to 2.6 of the paper print it."""

import sys
from typing import TYPE_CHECKING, Any

from agdsl.evolve.algorithm import Context, Individual, Serializer
from agdsl.evolve.chains import Chains
from agdsl.evolve.pheromone import START, STOP, Pheromone, Table
from agdsl.tag.grammar import Link

if TYPE_CHECKING:
    from agdsl.evolve.anttag import AntTAG

BEFORE = ""  # the row that chooses the initial tree; no tree has this name


class LinearAnts:
    def __init__(self, settings: "AntTAG", context: Context) -> None:
        self.settings, self.rng = settings, context.rng
        self.chains = Chains(context, settings.max_length)
        tag = self.chains.tag
        # A tree's row has its entries of the adjunct table, and then None, the termination symbol.
        self.entries: dict[str, list[Link | None]] = {
            name: [*links, None] for name, links in tag.table.items()
        }
        self.entries[BEFORE] = [(name, ()) for name in tag.starts]
        self.tau = {name: [1 / len(row)] * len(row) for name, row in self.entries.items()}
        self.generation = 0
        self.ants: list[Individual] = []
        self._crossovers = 0
        self._parents: list[int] = []  # of the two children that await their scores

    def propose(self) -> list[Individual]:
        chains = self.chains
        if not self.ants:
            known = chains.known() if self.generation == 0 else []
            return known + [chains.individual(self._walk()) for _ in range(self.settings.ants - len(known))]
        parents = self.rng.sample(range(len(self.ants)), 2)
        children = list(map(chains.individual, chains.crossed(*(chains.of(self.ants[at]) for at in parents))))
        self._parents = [at for at, child in zip(parents, children, strict=True) if child.derivation.valid]
        return children

    def _walk(self) -> list[Link]:
        chain: list[Link] = []
        while len(chain) < self.settings.max_length:
            name = chain[-1][0] if chain else BEFORE
            row = self.tau[name]
            [entry] = self.rng.choices(range(len(row)), row)  # equation 7
            row[entry] += self.settings.mu * row[entry]  # equation 6
            if (link := self.entries[name][entry]) is None:
                break
            chain.append(link)
        return chain

    def accept(self, scored: list[Individual]) -> None:
        if self.ants:
            self._crossovers += 1
            for at, child in zip(self._parents, scored, strict=True):
                if child.loss < self.ants[at].loss:
                    self.ants[at] = child
        else:
            self.ants = list(scored)
        if self._crossovers >= self.settings.crossovers or len(self.ants) < 2:
            self._update()
            self.ants, self._crossovers = [], 0
            self.generation += 1

    def _update(self) -> None:
        """Equation 4. Rows are kept within what floats can hold, which changes no odds that matter."""
        for row in self.tau.values():
            scale = self.settings.rho if max(row) < 1e100 else 1e-50
            row[:] = [max(each * scale, sys.float_info.min) for each in row]
        if not self.ants:
            return
        best = min(self.ants, key=lambda ant: ant.loss)
        chain = self.chains.of(best)
        links: list[Link | None] = [*chain, None][: self.settings.max_length]
        for name, link in dict.fromkeys(zip([BEFORE, *(name for name, _ in chain)], links, strict=False)):
            self.tau[name][self.entries[name].index(link)] += deposit(best.loss)

    def save(self, serializer: Serializer) -> Any:
        return {
            "tau": {name: list(row) for name, row in self.tau.items()},
            "ants": [serializer.pack(each) for each in self.ants],
            "tallies": [self.generation, self._crossovers, self._parents],
        }

    def restore(self, saved: Any, serializer: Serializer) -> None:
        self.tau = {name: list(row) for name, row in saved["tau"].items()}
        self.ants = [serializer.unpack(each) for each in saved["ants"]]
        self.generation, self._crossovers, self._parents = saved["tallies"]

    def learnt(self) -> Pheromone:
        table: Table = {}
        for name, row in self.tau.items():
            total = sum(row)
            for link, tau in zip(self.entries[name], row, strict=True):
                choice, address = link or (STOP, ())
                table.setdefault(name or START, {}).setdefault(address, {})[choice] = tau / total
        return Pheromone(table)


def deposit(objective: float) -> float:
    """Equation 5. It has no answer for an objective below 0, which is given the most, as 0 is."""
    return 1 / objective if objective >= 1 else 1 / (1 + max(objective, 0))
