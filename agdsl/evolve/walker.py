"""Builds derivations move by move, with odds for each hole: the grammar's own, or the pheromone."""

from bisect import bisect_right
from itertools import accumulate
from random import Random

from agdsl.engine.choosers import Codons, Sampler
from agdsl.engine.derivation import Derivation
from agdsl.engine.points import Choice, ChoicePoint
from agdsl.engine.runtime import END, OUT_OF_CODONS
from agdsl.engine.sampling import sample
from agdsl.engine.trace import Step
from agdsl.engine.values import size_of
from agdsl.tag.moves import Hole, Move, Moves, Pattern

# The chance of growing on, along the trunk and off it. Chains with few branches are what suits adjunction.
TRUNK, BRANCH = 0.8, 0.05
ROOM = 60  # moves, after which a walk takes the quickest way to finish

Odds = list[float]  # cumulative, over a hole's moves


class Walker:
    def __init__(self, moves: Moves, rng: Random) -> None:
        self.moves, self.engine, self.rng = moves, moves.engine, rng
        self.quickest = {point: _quickest(each) for point, each in moves.at.items()}
        weights = (weight for point in moves.at if type(point) is Choice for weight in point.weights or ())
        self._codons_are_choices = moves.plain and all(weight == 1 for weight in weights)
        self.room = ROOM + 2 * int(min(self.engine.graph.start.size, self.engine.max_steps))
        self._priors: dict[tuple[ChoicePoint, bool], Odds] = {}
        self.adjoining: dict[ChoicePoint, Odds] = {}  # among the moves that have a foot
        for point in moves.at:
            self._weigh(point, {})
        self.favour({})

    def favour(self, tastes: dict[Move, float]) -> None:
        """Set the odds that hold before anything is learnt: the grammar's own, times any tastes in trees."""
        for point in list(self.adjoining):
            self._weigh(point, tastes)
        self.priors = [self._priors[hole.point, hole.trunk] for hole in self.moves.holes]

    def _weigh(self, point: ChoicePoint, tastes: dict[Move, float]) -> None:
        weights = {move: move.weight * tastes.get(move, 1) for move in self.moves.at[point]}
        self._priors[point, True], self._priors[point, False] = (
            _prior(weights, TRUNK),
            _prior(weights, BRANCH),
        )
        if any(move.foot for move in weights):
            self.adjoining[point] = list(accumulate(each * bool(move.foot) for move, each in weights.items()))

    def walk(self, odds: list[Odds]) -> Derivation:
        """A whole derivation. Raises SampleError if the guards allow none."""
        if self.moves.plain and (made := self.mapped(self.codons([self.moves.root], odds), odds)).valid:
            return made
        return sample(self.engine, self.rng, first=lambda: _Guided(self, odds, []))[0]

    def mapped(self, genome: list[int], odds: list[Odds]) -> Derivation:
        """Map a genome, and walk on from its end if guards have made it too short."""
        engine = self.engine
        made = engine.read([*genome, END]) if len(genome) < engine.safe_length else engine.map(genome)
        if self._codons_are_choices:  # which saves deriving it again to find its key in the cache
            made.genome, made.choices = genome, tuple(genome)
        return engine.derive_with(_Guided(self, odds, genome))[0] if made.reason == OUT_OF_CODONS else made

    def codons(self, pending: list[int | Hole], odds: list[Odds]) -> list[int]:
        """Fill these pieces, last first, without the engine: as if every guard allowed everything."""
        genome: list[int] = []
        random, room = self.rng.random, self.room
        while pending:
            piece = pending.pop()
            if isinstance(piece, int):
                genome.append(piece)
            elif moves := piece.moves:
                room -= 1
                bounds = self.quickest[piece.point] if room < 0 and piece.point.cycle else odds[piece.number]
                pending += moves[bisect_right(bounds, random() * bounds[-1])].pieces
            elif piece.point.reads:
                genome.append(self.rng.randrange(_size(piece.point)))
        return genome


def _size(point: ChoicePoint) -> int:
    options = getattr(point, "options", None)
    return (options is not None and size_of(options)) or 2**50


def _prior(weights: dict[Move, float], chance: float) -> Odds:
    """Odds by weight, in which the moves that grow together have this chance."""
    growing, ending = (sum(x for move, x in weights.items() if move.grows == kind) for kind in (True, False))
    shares = (x * (chance / growing if move.grows else (1 - chance) / ending) for move, x in weights.items())
    return list(accumulate(shares))


def _quickest(moves: list[Move]) -> Odds:
    least = min((move.size for move in moves), default=0)
    return list(accumulate(move.weight * (move.size == least) for move in moves))


class _Guided:
    """Reads any codons that it is given, and then decides as it goes, among the moves that guards allow."""

    def __init__(self, walker: Walker, odds: list[Odds], genome: list[int]) -> None:
        self._walker, self._odds = walker, odds
        self._codons, self._given = Codons(genome), len(genome)
        self._others = Sampler(walker.rng, walker.engine.max_steps)

    def choose(self, step: Step) -> int:
        if self._codons.used < self._given:
            return self._codons.choose(step)
        moves, point, above = self._walker.moves, step.point, step.parent.plan
        expected = above.children.get(step.place) if above else None if step.index else moves.root
        if type(expected) is Pattern:
            if not step.failures and (type(point) is not Choice or step.options[expected.choice]):
                step.plan = expected
                return expected.choice
            expected = None
        hole = expected or moves.anywhere.get(point)
        if not (hole and hole.moves and (move := self._move(step, hole))):
            step.plan = None
            return self._others.choose(step)
        step.plan = move.pattern
        return move.pattern.choice

    def _move(self, step: Step, hole: Hole) -> Move | None:
        walker, point = self._walker, step.point
        if step.index > 2 * walker.room + self._given and point.cycle:
            bounds = walker.quickest[point]
        else:
            # What the odds favour has been vetoed, so later attempts spread more widely.
            bounds = (walker.priors if step.failures else self._odds)[hole.number]
        if type(point) is Choice and point.weights is None:
            shares = (high - low for low, high in zip([0.0, *bounds], bounds, strict=False))
            weights = (
                step.options[move.pattern.choice] / (point.options[move.pattern.choice].weight or 1)
                for move in hole.moves
            )
            bounds = list(accumulate(share * weight for share, weight in zip(shares, weights, strict=True)))
        return hole.moves[bisect_right(bounds, walker.rng.random() * bounds[-1])] if bounds[-1] else None
