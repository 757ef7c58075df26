"""The default AntTAG: ants that branch and fill slots, local search among the best, and restarts.

Short-lived scout colonies look for shapes. Each has random tastes among the trees and mostly recombines, so
it does not fall for the same easy approximation as the last. Between them, a settled colony refines the best
that any has found.
"""

import math
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from agdsl.evolve import selection
from agdsl.evolve.algorithm import Context, Individual, Serializer
from agdsl.evolve.pheromone import Pheromone, Trails
from agdsl.evolve.splicing import Splicer

if TYPE_CHECKING:
    from agdsl.evolve.anttag import AntTAG

ELITE = 10  # the ants that local search starts from
LAYERS = 3  # the ants that lay pheromone
LEAST_TREES = 5  # With fewer ways to grow, tastes tell scouts apart too little, and all colonies settle.
HALF_SETTLED = 200  # the iteration from which settled colonies get more of the time than scouts
MOST_SETTLED = 0.8  # of the time
LEAST_STAY = 8  # iterations
STALE = 0.4  # the share of new candidates below which a colony has converged


class Colony:
    def __init__(self, settings: "AntTAG", context: Context) -> None:
        self.settings, self.rng, tag = settings, context.rng, context.grammar.tag
        self.splicer = Splicer(context, tag.moves, tag.outline)
        self._trees = [move for moves in tag.moves.at.values() for move in moves if move.foot]
        self._scouting = bool(settings.restart) and len(self._trees) >= LEAST_TREES
        self.generation = 0
        self.elite: list[Individual] = []  # best first
        self.veterans: list[Individual] = []  # the best of all colonies
        self._founded_at = self._improved_at = 0
        self._owed = 0.0  # the iterations that settled colonies are due
        self._in_slots = False  # whether much of the best ant is letters, constants and the like
        self._batch: list[Individual] = []
        self._found(self._random_tastes())
        self._shown, self._record = self.trails, math.inf  # of the colony that found the best

    def _random_tastes(self) -> list[float]:
        return [1e-6 + self.rng.random() ** 3 for _ in self._trees] if self._scouting else []

    def _found(self, tastes: list[float]) -> None:
        """Start a colony, which is settled if it has no tastes."""
        splicer, self._tastes = self.splicer, tastes
        splicer.walker.favour(dict(zip(self._trees, tastes, strict=False)))
        self.trails = Trails(splicer.walker.priors)
        splicer.odds = self.trails.odds
        mutations = [splicer.graft, splicer.regrow, splicer.insert, splicer.delete]
        align, tweak, replace, mutate = (0.2, 3, 0.05, 0.05) if tastes else (1, 8, 3, 1)
        splicer.mix(
            {splicer.cross: 2, splicer.borrow: 2, splicer.align: align, splicer.tweak: tweak}
            | {splicer.replace: replace}
            | dict.fromkeys(mutations, mutate)
        )

    def propose(self) -> list[Individual]:
        self._batch = self._next_batch()
        return self._batch

    def _next_batch(self) -> list[Individual]:
        ants, count, elite = self.settings.ants, self.settings.crossovers, self.elite
        if not elite:
            return self.splicer.founders(ants + count, first=self.generation == 0)
        greed = 2 if self._tastes or elite[0].losses else ELITE
        mothers, fathers = (
            [elite[at] for at in selection.tournament_places(self.rng, len(elite), size, count)]
            for size in (greed, 2)
        )
        return self.splicer.newcomers(ants) + self.splicer.children(mothers, fathers)

    def accept(self, scored: list[Individual]) -> None:
        self.generation += 1
        share = 1 if self._in_slots else self.generation / (self.generation + HALF_SETTLED)
        self._owed += min(share, MOST_SETTLED) - (not self._tastes)
        before, self.elite = self.elite, self._best(scored + self.elite)
        if not self.elite:
            return
        best = self.elite[0]
        leaders = ELITE if best.losses else 1  # With objectives, any change at the front is progress.
        if list(map(_level, self.elite[:leaders])) != list(map(_level, before[:leaders])):
            self._improved_at = self.generation
        if best.loss < self._record:
            trail = self.splicer.trail(best)
            self._shown, self._record = self.trails, best.loss
            self._in_slots = 4 * len(trail.slots) > len(trail.visits)
        elif self.settings.restart and self._is_over(self.settings.restart, scored):
            return self._restart()
        visits = [visit for ant in self.elite[:LAYERS] for visit in self.splicer.trail(ant).visits]
        self.trails.lay(visits, self.settings.rho, self.settings.floor)

    def _best(self, ants: list[Individual]) -> list[Individual]:
        """One ant for each score, since equal scores mostly mean the same behaviour in other words.

        It is the shortest, except in a settled colony that fills slots: there the newest crosses plateaus.
        """
        if any(each.losses for each in ants):
            ants = selection.by_objectives(ants)
        else:
            drifts = self._in_slots and not self._tastes
            ants = sorted(ants, key=attrgetter("loss") if drifts else selection.rank)
        firsts: dict[object, Individual] = {}
        for ant in ants:
            firsts.setdefault(_level(ant), ant)
            if len(firsts) == ELITE:
                break
        return list(firsts.values())

    def _is_over(self, patience: int, scored: list[Individual]) -> bool:
        idle, age = self.generation - self._improved_at, self.generation - self._founded_at
        if sum([each.fresh for each in scored]) < STALE * len(scored):
            idle *= patience  # Mostly repeats: there is little left to find here.
        if self._tastes:
            retraced = bool(self.veterans) and _level(self.elite[0]) == _level(self.veterans[0])
            return retraced or idle >= patience or age >= 3 * patience
        stuck = idle >= max(4 * patience, self._improved_at - self._founded_at)
        return stuck or (self._scouting and self._owed <= 0)

    def _restart(self) -> None:
        self.veterans = self._best(self.elite + self.veterans)
        if not self._tastes:
            self._owed = 0.0  # What a settled colony could not use goes to the scouts.
        resumes = self._owed >= LEAST_STAY
        self.elite = self.veterans if resumes else []
        self._founded_at = self._improved_at = self.generation
        self._found([] if resumes else self._random_tastes())

    def save(self, serializer: Serializer) -> Any:
        return {
            "ants": [list(map(serializer.pack, each)) for each in (self.elite, self.veterans)],
            "tastes": self._tastes,
            "trails": self.trails.save(),
            "shown": None if self._shown is self.trails else self._shown.save(),
            "times": [self.generation, self._founded_at, self._improved_at, self._owed],
            "best": [self._record, self._in_slots],
            "splicer": self.splicer.save(),
        }

    def restore(self, saved: Any, serializer: Serializer) -> None:
        self.elite, self.veterans = (list(map(serializer.unpack, each)) for each in saved["ants"])
        self._found(saved["tastes"])
        self.trails.restore(saved["trails"])
        self._shown = self.trails
        if saved["shown"] is not None:
            self._shown = Trails(self.trails.priors)
            self._shown.restore(saved["shown"])
        self.generation, self._founded_at, self._improved_at, self._owed = saved["times"]
        self._record, self._in_slots = saved["best"]
        self.splicer.restore(saved["splicer"])

    def learnt(self) -> Pheromone:
        shown = self._shown
        # A search often ends part of the way through a batch, on the ant that reached its target.
        if winners := [ant for ant in self._batch if ant.fitness is not None and ant.loss < self._record]:
            shown = Trails(self.trails.priors)
            shown.restore(self.trails.save())
            visits = self.splicer.trail(min(winners, key=selection.rank)).visits
            shown.lay(visits, self.settings.rho, self.settings.floor)
        return shown.by_name(self.splicer.walker.moves.holes)


def _level(ant: Individual) -> object:
    """The score, without what may be only rounding error."""
    return ant.losses or (f"{ant.loss:.12g}" if type(ant.loss) is float else ant.loss)
