"""The default AntTAG: ants that branch and fill slots, with local search among the best and with restarts."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from agdsl.evolve import selection
from agdsl.evolve.algorithm import Context, Individual, Shelf
from agdsl.evolve.pheromone import Pheromone, Table
from agdsl.evolve.splicing import Splicer

if TYPE_CHECKING:
    from agdsl.evolve.anttag import AntTAG

import os, json

T = dict(
    elite=10,
    tour=2,
    layers=3,
    cross=3,
    graft=1,
    align=1,
    regrow=1,
    insert=2,
    replace=3,
    delete=1,
    borrow=2,
    grow=1.1,
    fresh=0.3,
    first=60,
) | json.loads(os.environ.get("T", "{}"))

Laid = dict[
    int, dict[int, float]
]  # by hole and move; what a row leaves short of 1 follows the grammar's odds


class Colony:
    def __init__(self, settings: "AntTAG", context: Context) -> None:
        self.settings, self.rng = settings, context.rng
        tag = context.grammar.tag
        self.splicer = s = Splicer(context, tag.moves, tag.outline)
        s.mix({getattr(s, n): T[n] for n in "cross graft align regrow insert replace delete borrow".split()})
        self.priors = s.walker.priors
        self.generation = 0
        self.elite: list[Individual] = []  # best first
        self.laid: Laid = {}
        self._shown, self._record = self.laid, float("inf")  # of the colony that found the best
        self._founded_at = self._improved_at = self._restarts = 0
        self._lay({})

    def propose(self) -> list[Individual]:
        settings, splicer, elite = self.settings, self.splicer, self.elite
        if not elite:
            return splicer.founders(settings.ants + settings.crossovers, first=self.generation == 0)
        count = settings.crossovers
        parents = [
            elite[at] for at in selection.tournament_places(self.rng, len(elite), T["tour"], 2 * count)
        ]
        return splicer.newcomers(settings.ants) + splicer.children(parents[:count], parents[count:])

    def accept(self, scored: list[Individual]) -> None:
        self.generation += 1
        before = self.elite[:1]
        self.elite = self._best([each for each in scored if each.fresh or not before] + self.elite)
        if not self.elite:
            return
        if not before or self.elite[0].loss < before[0].loss:
            self._improved_at = self.generation
        self._deposit(self.elite[: T["layers"]])
        if self.elite[0].loss <= self._record:
            self._shown, self._record = self.laid, self.elite[0].loss
        if restart := self.settings.restart:
            patience = max(restart * T["grow"] ** self._restarts, self._improved_at - self._founded_at)
            stale = sum([each.fresh for each in scored]) < T["fresh"] * len(scored)
            if self.generation - self._improved_at >= patience / (2 if stale else 1):
                self.elite, self._founded_at = [], self.generation
                self._restarts += 1
                self._lay({})

    def _best(self, individuals: list[Individual]) -> list[Individual]:
        """Equal scores mostly mean the same behaviour in other words, so only the shortest of them is kept."""
        ranked = selection.ranked(individuals, objectives=any(each.losses for each in individuals))
        firsts: dict[object, Individual] = {}
        for each in ranked:
            firsts.setdefault(each.losses or each.loss, each)
            if len(firsts) == T["elite"]:
                break
        return list(firsts.values())

    def _deposit(self, ants: Sequence[Individual]) -> None:
        """Move each row that these ants passed towards their choices. Only rank counts, so scale does not."""
        counts: dict[int, dict[int, int]] = {}
        for ant in ants:
            for visit in self.splicer.trail(ant).visits:
                if visit.move:
                    row = counts.setdefault(visit.hole.number, {})
                    row[visit.move.number] = row.get(visit.move.number, 0) + 1
        rho = self.settings.rho
        for hole, row in counts.items():
            laid = {move: tau * rho for move, tau in self.laid.get(hole, {}).items() if tau > 1e-3}
            each = (1 - rho) * (1 - self.settings.floor) / sum(row.values())
            for move, count in row.items():
                laid[move] = laid.get(move, 0) + each * count
            self.laid[hole] = laid
            self.splicer.odds[hole] = self._odds(hole, laid)

    def _odds(self, hole: int, laid: dict[int, float]) -> list[float]:
        prior = self.priors[hole]
        rest, added = (1 - sum(laid.values())) / prior[-1], [0.0] * len(prior)
        for move, tau in laid.items():
            added[move] = tau
        return [rest * bound + tau for bound, tau in zip(prior, accumulate(added), strict=True)]

    def _lay(self, laid: Laid) -> None:
        self.laid, self.splicer.odds = laid, list(self.priors)
        for hole, row in laid.items():
            self.splicer.odds[hole] = self._odds(hole, row)

    def save(self, shelf: Shelf) -> Any:
        return {
            "elite": [shelf.pack(each) for each in self.elite],
            "laid": [
                [[hole, list(row.items())] for hole, row in each.items()] for each in (self.laid, self._shown)
            ],
            "tallies": [self.generation, self._founded_at, self._improved_at, self._restarts, self._record],
            "splicer": self.splicer.save(),
        }

    def restore(self, saved: Any, shelf: Shelf) -> None:
        self.elite = [shelf.unpack(each) for each in saved["elite"]]
        laid, self._shown = ({hole: dict(row) for hole, row in each} for each in saved["laid"])
        self._lay(laid)
        self.generation, self._founded_at, self._improved_at, self._restarts, self._record = saved["tallies"]
        self.splicer.restore(saved["splicer"])

    def learnt(self) -> Pheromone:
        table: Table = {}
        for hole in self.splicer.walker.moves.holes:
            if len(hole.moves) > 1 and hole.number in self._shown:
                odds = self._odds(hole.number, self._shown.get(hole.number, {}))
                row = table.setdefault(hole.owner, {}).setdefault(hole.address, {})
                for move, low, high in zip(hole.moves, [0.0, *odds], odds, strict=False):
                    row[move.name] = row.get(move.name, 0) + high - low
        return Pheromone(table)
