"""Operators on derivations that are seen as moves. AntTAG, TAG3P and GGGP each use some of them."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from agdsl.engine.choosers import Codons, Sampler
from agdsl.engine.derivation import Derivation
from agdsl.engine.points import Value
from agdsl.engine.values import Characters, Reals, size_of
from agdsl.errors import SampleError
from agdsl.evolve.algorithm import Context, Individual
from agdsl.evolve.walker import Odds, Walker
from agdsl.tag.derivations import Outline
from agdsl.tag.finishing import Finisher
from agdsl.tag.moves import Hole, Move, Moves, Visit

LEAST_LIMIT = 200  # codons that a child may have, unless founders were long
ON_TRUNK = 0.8  # the share of cuts that fall there


class Trail(NamedTuple):
    genome: list[int]
    visits: list[Visit]  # those that had a choice
    trunk: list[Visit]  # those on the way down from the root by the feet, or all where there are none
    slots: list[Visit]  # those that lead to no recursion, such as a letter or a constant
    by_site: dict[object, list[Visit]]


Operator = Callable[[Trail, Trail], list[int]]


class Splicer:
    """A `Breeder`, once it is given its `mix` of operators.

    With an `outline` it breeds that grammar's genomes, which individuals keep as their plans.
    """

    def __init__(self, context: Context, moves: Moves, outline: Outline | None = None) -> None:
        self.context, self.outline = context, outline
        self.rng, self.random = context.rng, context.rng.random
        self.walker = Walker(moves, context.rng)
        self.odds: list[Odds] = self.walker.priors
        self.limit = LEAST_LIMIT
        self._operators: list[Operator] = []
        self._bounds: list[float] = []
        self._trails: WeakKeyDictionary[Derivation, Trail] = WeakKeyDictionary()

    def mix(self, shares: dict[Operator, float]) -> None:
        self._operators, self._bounds = list(shares), list(accumulate(shares.values()))

    def founders(self, count: int, first: bool) -> list[Individual]:
        known = [Individual(each) for each in self.context.known] if first else []
        made = known + self.newcomers(max(count - len(known), 0))
        self.limit = max(self.limit, 3 * max(len(each.plan or each.derivation.genome) for each in made))
        return made

    def newcomers(self, count: int) -> list[Individual]:
        made: list[Individual] = []
        try:
            made += (self.individual(self.walker.walk(self.odds)) for _ in range(count))
        except SampleError:
            if not made:
                raise
        return made

    def individual(self, walked: Derivation) -> Individual:
        if self.outline is None:
            return Individual(walked)
        engine = self.context.grammar.engine
        finisher = Finisher(self.outline.derived_tree(walked.choices), Sampler(self.rng, engine.max_steps))
        return Individual(engine.derive_with(finisher)[0], walked.genome)

    def children(self, mothers: Sequence[Individual], fathers: Sequence[Individual]) -> list[Individual]:
        children, trail, bounds = [], self.trail, self._bounds
        trails = {each: trail(each) for each in dict.fromkeys([*mothers, *fathers])}
        for mother, father in zip(mothers, fathers, strict=True):
            own, other = trails[mother], trails[father]
            if not own.visits or not other.visits:
                children += self.newcomers(1)
                continue
            genome = self._operators[bisect_right(bounds, self.random() * bounds[-1])](own, other)
            if len(genome) <= self.limit and (made := self.mapped(genome)).text is not None:
                children.append(self.individual(made))
        return children

    def mapped(self, genome: list[int]) -> Derivation:
        return self.walker.mapped(genome, self.odds)

    def trail(self, individual: Individual) -> Trail:
        if (trail := self._trails.get(individual.derivation)) is None:
            # Under an outline, a known solution has no plan: it competes, but cannot be a parent.
            genome = individual.plan if self.outline else individual.derivation.genome
            moves = self.walker.moves
            steps = [] if genome is None else moves.engine.derive_with(Codons(genome))[1].steps
            trail = self._trails[individual.derivation] = _trail(*moves.read(steps))
        return trail

    def review(self, children: list[Individual]) -> None:
        pass

    def save(self) -> Any:
        return {"limit": self.limit}

    def restore(self, saved: Any) -> None:
        self.limit = saved["limit"]

    def _any(self, visits: list[Visit]) -> Visit:
        return visits[int(self.random() * len(visits))]

    def _cut(self, trail: Trail) -> Visit:
        return self._any(trail.trunk if self.random() < ON_TRUNK else trail.visits)

    def _fresh(self, hole: Hole) -> list[int]:
        return self.walker.codons([hole], self.walker.priors)

    def graft(self, mother: Trail, father: Trail) -> list[int]:
        """Subtree crossover."""
        own = self._any(mother.visits)
        if not (matches := father.by_site.get(own.hole.point)):
            return self.regrow(mother, father)
        other = self._any(matches)
        return mother.genome[: own.start] + father.genome[other.start : other.end] + mother.genome[own.end :]

    def cross(self, mother: Trail, father: Trail) -> list[int]:
        """One-point crossover of two chains of adjunctions."""
        own, other = self._any(mother.trunk), self._any(father.trunk)
        if own.hole.point is not other.hole.point:
            return self.graft(mother, father)
        return mother.genome[: own.start] + father.genome[other.start : other.end] + mother.genome[own.end :]

    def align(self, mother: Trail, father: Trail) -> list[int]:
        """Two-point crossover of the slots, in order, for grammars in which position carries meaning."""
        if not (shared := min(len(mother.slots), len(father.slots))):
            return self.cross(mother, father)
        first, last = sorted((int(self.random() * shared), int(self.random() * shared)))
        genome = mother.genome.copy()
        for own, other in zip(mother.slots[first : last + 1], father.slots[first:], strict=False):
            if own.hole.point is other.hole.point and own.end - own.start == other.end - other.start == 1:
                genome[own.start] = father.genome[other.start]
        return genome

    def regrow(self, mother: Trail, father: Trail) -> list[int]:
        """Subtree mutation."""
        own = self._any(mother.visits)
        return mother.genome[: own.start] + self._fresh(own.hole) + mother.genome[own.end :]

    def insert(self, mother: Trail, father: Trail) -> list[int]:
        """Adjoin one more tree."""
        own = self._cut(mother)
        if not (odds := self.walker.adjoining.get(own.hole.point)):
            return self.replace(mother, father)
        move = self._drawn(own.hole, odds)
        return self._remade(mother, own, move, {move.foot: own})

    def replace(self, mother: Trail, father: Trail) -> list[int]:
        """Make another move in place of one, and keep what hung below it where that still fits."""
        own = self._any(mother.visits)
        if not own.children or not own.hole.moves:
            return mother.genome[: own.start] + self._changed(mother, own) + mother.genome[own.end :]
        move = self._drawn(own.hole, self.walker.priors[own.hole.number])
        kept: dict[Hole | None, Visit] = {move.foot: own.foot} if move.foot and own.foot else {}
        spare = [each for each in own.children if not kept or each is not own.foot]
        for hole in reversed(move.pieces):
            if isinstance(hole, Hole) and hole not in kept:
                at = next((at for at, each in enumerate(spare) if each.hole.point is hole.point), None)
                kept |= {} if at is None else {hole: spare.pop(at)}
        return self._remade(mother, own, move, kept)

    def tweak(self, mother: Trail, father: Trail) -> list[int]:
        """Fill one slot anew, or two, and keep the shape."""
        if not mother.slots:
            return self.cross(mother, father)
        genome, own, other = mother.genome, self._any(mother.slots), self._any(mother.slots)
        rest = genome[own.end :]
        if other.start >= own.end and self.random() < 0.6:
            rest = genome[own.end : other.start] + self._changed(mother, other) + genome[other.end :]
        return genome[: own.start] + self._changed(mother, own) + rest

    def delete(self, mother: Trail, father: Trail) -> list[int]:
        """Undo one adjunction."""
        own, genome = self._cut(mother), mother.genome
        if not own.foot:
            return self.replace(mother, father)
        return genome[: own.start] + genome[own.foot.start : own.foot.end] + genome[own.end :]

    def borrow(self, mother: Trail, father: Trail) -> list[int]:
        """Adjoin a short run of the father's trees."""
        own, top = self._cut(mother), self._any(father.trunk)
        if own.hole.point is not top.hole.point or not (low := top.foot):
            return self.replace(mother, father)
        while low.foot and self.random() < 0.5:
            low = low.foot
        genome, other = mother.genome, father.genome
        wrapped = other[top.start : low.start] + genome[own.start : own.end] + other[low.end : top.end]
        return genome[: own.start] + wrapped + genome[own.end :]

    def _drawn(self, hole: Hole, odds: Odds) -> Move:
        return hole.moves[bisect_right(odds, self.random() * odds[-1])]

    def _remade(self, trail: Trail, old: Visit, move: Move, kept: dict[Hole | None, Visit]) -> list[int]:
        """A move in the place of `old`. The holes for which nothing is kept are filled afresh."""
        genome = trail.genome[: old.start]
        for piece in reversed(move.pieces):
            if isinstance(piece, int):
                genome.append(piece)
            else:
                genome += (
                    trail.genome[each.start : each.end] if (each := kept.get(piece)) else self._fresh(piece)
                )
        return genome + trail.genome[old.end :]

    def _changed(self, trail: Trail, visit: Visit) -> list[int]:
        """Other codons for a slot. A number or a character is as often moved a little as drawn again."""
        options = point.options if isinstance(point := visit.hole.point, Value) else None
        if not isinstance(options, Reals | Characters | range) or self.random() < 0.5:
            return self._fresh(visit.hole)
        codon, step = trail.genome[visit.start], self.rng.gauss() * 10 ** (-1 - 3 * self.random())
        if type(options) is Reals:
            return [options.index(options[codon] + step * (options.high - options.low))]
        size = size_of(options)
        return [min(max(codon + (round(step * size) or (1 if step > 0 else -1)), 0), size - 1)]


def _trail(genome: list[int], visits: list[Visit]) -> Trail:
    visits = [each for each in visits if each.end > each.start and len(each.hole.moves) != 1]
    by_site: dict[object, list[Visit]] = {}
    for each in visits:
        by_site.setdefault(each.hole.point, []).append(each)
    trunk = [each for each in visits if each.hole.trunk and each.hole.point.cycle]
    return Trail(
        genome, visits, trunk or visits, [each for each in visits if not each.hole.point.grows], by_site
    )
