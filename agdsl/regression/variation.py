"""Changes to a genome that cut only at the ends of a rule's codons, so that constants keep their values."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

from agdsl.engine.choosers import Sampler
from agdsl.engine.derivation import Derivation
from agdsl.engine.machine import Engine
from agdsl.engine.sampling import sample
from agdsl.engine.trace import Step
from agdsl.engine.values import Reals
from agdsl.regression.tuning import START

Genome = list[int]
Span = tuple[Any, int, int]  # a rule or a real range, and the slice of codons that it read
T = TypeVar("T")

_PIECE = 12  # codons, at most, that a mutation brings in
_DONORS = 1000  # random derivations whose pieces are kept


class Variation:
    """Each operator gives a new genome, or None if it does not apply."""

    def __init__(self, engine: Engine, rng: Random, mate: Callable[[], Derivation]) -> None:
        self.engine, self.rng, self.random, self.mate = engine, rng, rng.random, mate
        self.donors: list[Genome] = []
        self.subtrees: dict[str, list[Genome]] = {}
        self.shells: dict[tuple[str, str], list[tuple[Genome, Genome]]] = {}  # by their rule and their hole's
        shares = {self.cross: 4, self.repeat: 1, self.regrow: 6, self.wrap: 6, self.reshape: 6, self.hoist: 3}
        self.operators = [self.redraw, *(each for each, share in shares.items() for _ in range(share))]

    def founder(self) -> Derivation:
        """A small random derivation, whose pieces later mutations draw on."""
        engine, rng = self.engine, self.rng
        derivation, _ = sample(engine, rng, None, lambda: _Modest(rng, engine.max_steps, None, 6, 25))
        if len(self.donors) < _DONORS:
            self.take_apart(derivation)
        return derivation

    def take_apart(self, donor: Derivation) -> None:
        genome, spans = donor.genome, donor.outline.spans
        self.donors.append(genome)
        for span in spans:
            rule, start, end = span
            if not isinstance(rule, str):
                continue
            if end - start <= _PIECE or rule not in self.subtrees:
                self.subtrees.setdefault(rule, []).append(genome[start:end])
            for inner, first, last in below(spans, span):
                if 0 < (end - start) - (last - first) <= _PIECE:
                    self.shells.setdefault((rule, inner), []).append((genome[start:first], genome[last:end]))

    def child(self, parent: Derivation) -> Genome | None:
        spans = parent.outline.spans
        return self._any(self.operators)(parent.genome, spans, self._any(spans))

    def cross(self, genome: Genome, spans: list[Span], span: Span) -> Genome | None:
        donor = self.mate()
        return self._graft(genome, span, donor.genome, donor.outline.spans)

    def repeat(self, genome: Genome, spans: list[Span], span: Span) -> Genome | None:
        return self._graft(genome, span, genome, spans)

    def hoist(self, genome: Genome, spans: list[Span], span: Span) -> Genome | None:
        return self._graft(genome, span, genome, list(below(spans, span)))

    def regrow(self, genome: Genome, spans: list[Span], span: Span) -> Genome | None:
        rule, start, end = span
        if end - start == 1 and self.random() < 0.25:  # the donors hold only some of a long list's items
            return [*genome[:start], self.rng.getrandbits(30), *genome[end:]]
        return (
            genome[:start] + self._any(self.subtrees[rule]) + genome[end:] if rule in self.subtrees else None
        )

    def wrap(self, genome: Genome, spans: list[Span], span: Span) -> Genome | None:
        """One more level around a subtree, such as another term or factor."""
        for _ in range(3):
            if self._recursive(span):
                return self._enclose(genome, span, span)
            span = self._any(spans)
        return None

    def reshape(self, genome: Genome, spans: list[Span], span: Span) -> Genome | None:
        """A new subtree around a part of the old, as from cos(v/c) to sqrt(1 + v/c*k)."""
        for _ in range(3):
            if parts := list(filter(self._recursive, below(spans, span))):
                return self._enclose(genome, span, self._any(parts))
            span = self._any(spans)
        return None

    def redraw(self, genome: Genome, spans: list[Span], span: Span) -> Genome | None:
        if not (reals := [each for each in spans if type(each[0]) is Reals]):
            return None
        grid, start, end = self._any(reals)
        return [*genome[:start], _modest(self.rng, grid), *genome[end:]]

    def _graft(self, genome: Genome, span: Span, donor: Genome, spans: list[Span]) -> Genome | None:
        rule, start, end = span
        if not (matches := [each for each in spans if each[0] == rule]):
            return None
        _, first, last = self._any(matches)
        return genome[:start] + donor[first:last] + genome[end:]

    def _enclose(self, genome: Genome, span: Span, kept: Span) -> Genome | None:
        if not (shells := self.shells.get((span[0], kept[0]))):
            return None
        left, right = self._any(shells)
        return genome[: span[1]] + left + genome[kept[1] : kept[2]] + right + genome[span[2] :]

    def _recursive(self, span: Span) -> bool:
        return (span[0], span[0]) in self.shells

    def _any(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]


def below(spans: list[Span], outer: Span) -> Iterator[Span]:
    """The topmost nodes of each rule below `outer`."""
    _, start, end = outer
    before: dict[str, int] = {}
    for span in reversed(spans[: spans.index(outer)]):  # a node comes after all that it holds
        rule, first, last = span
        if first < start:
            return
        if type(rule) is str and last <= before.get(rule, end):
            before[rule] = first
            yield span


class _Modest(Sampler):
    def below(self, step: Step, size: int) -> int:
        return _modest(self.rng, step.options) if type(step.options) is Reals else super().below(step, size)


def _modest(rng: Random, grid: Reals) -> int:
    """The codon of a number well inside its range, from where a fit most often succeeds."""
    if not grid.low < 0 < grid.high:
        return rng.randrange(grid.size)
    if rng.random() < 0.2 and 3 < grid.high <= 1000:
        return grid.index(rng.choice((-1.0, 1.0)))
    return grid.index(rng.choice((grid.low, grid.high)) * 10 ** rng.uniform(*START))
