"""The evolutionary loop that GE, GGGP and TAG3P share. Each brings only its way of breeding."""

import math
from bisect import insort
from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol

from attrs import Attribute, field, frozen

from agdsl.errors import UsageError
from agdsl.evolve import selection
from agdsl.evolve.algorithm import Context, Individual, Serializer

Validator = Callable[[Any, "Attribute[Any]", Any], None]


def within(low: float, high: float = math.inf) -> Validator:
    """An attrs validator for a setting. It must be whole if `low` is an int, and None always passes."""

    def validate(_: Any, setting: "Attribute[Any]", value: Any) -> None:
        whole = isinstance(low, int)
        if value is not None and not (
            hasattr(value, "__index__" if whole else "__float__") and low <= value <= high
        ):
            span = f"{low} or more" if high == math.inf else f"from {low} to {high}"
            raise UsageError(f"{setting.name} must be a {'whole ' * whole}number, {span}, not {value!r}")

    return validate


def one_of(*names: str) -> Validator:
    def validate(_: Any, setting: "Attribute[Any]", value: Any) -> None:
        if value not in names:
            raise UsageError(f"{setting.name} must be one of {', '.join(map(repr, names))}, not {value!r}")

    return validate


class Breeder(Protocol):
    def founders(self, count: int, first: bool) -> list[Individual]:
        """A population to start from. The `first` holds the known solutions; others follow a restart."""

    def children(self, mothers: Sequence[Individual], fathers: Sequence[Individual]) -> list[Individual]:
        """A child of each pair."""

    def review(self, children: list[Individual]) -> None:
        """See how the children scored."""

    def save(self) -> Any: ...
    def restore(self, saved: Any) -> None: ...


@frozen(kw_only=True)
class Evolution:
    """The settings that the evolutionary algorithms have in common. docs/search.md explains each."""

    population: int = field(default=100, validator=within(2))
    tournament: int = field(default=6, validator=within(1))
    selection: Literal["tournament", "lexicase", "epsilon-lexicase"] = field(
        default="tournament", validator=one_of("tournament", "lexicase", "epsilon-lexicase")
    )
    replacement: Literal["generational", "steady-state"] = field(
        default="generational", validator=one_of("generational", "steady-state")
    )
    elitism: float = field(default=1.0, validator=within(0.0, 1.0))
    distinct: bool = True
    restart: int | None = field(default=15, validator=within(1))
    generations: int | None = field(default=None, validator=within(1))

    @property
    def per_case(self) -> bool:
        return self.selection != "tournament"


class Population:
    def __init__(self, settings: Evolution, context: Context, breeder: Breeder) -> None:
        self.settings, self.rng, self.breeder = settings, context.rng, breeder
        self.members: list[Individual] = []  # best first
        self.generation = 0
        # In steady state: few enough that parents are up to date, and enough to score as a batch.
        self._brood = max(2, settings.population // 25)
        self._births = 0  # towards the next generation, in steady state
        self._founded_at = self._improved_at = 0
        self._best = math.inf

    def propose(self) -> list[Individual]:
        settings, members = self.settings, self.members
        if not members:
            return self.breeder.founders(settings.population, first=self.generation == 0)
        count = settings.population if settings.replacement == "generational" else self._brood
        if settings.per_case:
            parents = selection.lexicase(self.rng, members, 2 * count, settings.selection != "lexicase")
        else:
            places = selection.tournament_places(self.rng, len(members), settings.tournament, 2 * count)
            parents = [members[place] for place in places]
        return self.breeder.children(parents[:count], parents[count:])

    def accept(self, scored: list[Individual]) -> None:
        settings = self.settings
        if not self.members:
            self.members, self._founded_at, self._best = self._ranked(scored), self.generation, math.inf
        else:
            self.breeder.review(scored)
            children = [each for each in scored if each.fresh] if settings.distinct else scored
            if settings.replacement == "generational":
                self._replace(children)
            else:
                self._displace(children)
                self._births += self._brood
                if self._births < settings.population:
                    return
                self._births -= settings.population
        self.generation += 1
        self._restart_if_stuck()

    def _has_objectives(self, individuals: list[Individual]) -> bool:
        return not self.settings.per_case and any(each.losses for each in individuals[:1] + self.members[:1])

    def _ranked(self, individuals: list[Individual]) -> list[Individual]:
        settings = self.settings
        if settings.per_case:  # A poor sum may hide the only answer to some case, so only repeats go back.
            ranked = sorted(individuals, key=selection.rank)
            firsts = set({each.losses: each for each in reversed(ranked)}.values())
            return sorted(ranked, key=lambda each: each not in firsts) if settings.distinct else ranked
        if any(each.losses for each in individuals):
            return selection.by_objectives(individuals)
        if settings.distinct and settings.replacement == "generational":
            return selection.by_loss_and_size(individuals)
        return sorted(individuals, key=selection.rank)

    def _replace(self, children: list[Individual]) -> None:
        """The elite compete with the children for places. With objectives all parents do, as in NSGA-II."""
        size = self.settings.population
        elite = size if self._has_objectives(children) else math.ceil(self.settings.elitism * size)
        self.members = self._ranked(children + self.members[: max(elite, size - len(children))])[:size]

    def _displace(self, children: list[Individual]) -> None:
        """A child takes the place of an inverse tournament's loser, if it is fitter."""
        members, size = self.members, self.settings.population
        if self._has_objectives(children):
            self.members = self._ranked(members + children)[:size]
            return
        for child in children:
            if len(members) >= size:
                [place] = selection.tournament_places(self.rng, len(members), self.settings.tournament, 1)
                if child.loss >= members[-1 - place].loss:
                    continue
                del members[-1 - place]
            insort(members, child, key=selection.rank)

    def _restart_if_stuck(self) -> None:
        """Start afresh after `restart` generations without a better best, or as long as that took to find."""
        if not self.members or self._has_objectives([]):
            return
        if self.members[0].loss < self._best or self._best == math.inf:
            self._best, self._improved_at = self.members[0].loss, self.generation
        patience = self.settings.restart and max(self.settings.restart, self._improved_at - self._founded_at)
        if patience and self.generation - self._improved_at >= patience:
            self.members = []

    def save(self, serializer: Serializer) -> Any:
        return {
            "members": [serializer.pack(each) for each in self.members],
            "tallies": [self.generation, self._births, self._founded_at, self._improved_at, self._best],
            "breeder": self.breeder.save(),
        }

    def restore(self, saved: Any, serializer: Serializer) -> None:
        self.members = [serializer.unpack(each) for each in saved["members"]]
        self.generation, self._births, self._founded_at, self._improved_at, self._best = saved["tallies"]
        self.breeder.restore(saved["breeder"])

    def learnt(self) -> None:
        return None
