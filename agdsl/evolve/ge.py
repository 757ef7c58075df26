"""Grammatical Evolution: genomes of codons, bred and then mapped."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from random import Random
from typing import Any, Self

from attrs import field, frozen

from agdsl.engine.derivation import Derivation
from agdsl.engine.runtime import END
from agdsl.engine.trace import Step, codon_of
from agdsl.errors import SampleError
from agdsl.evolve import founders
from agdsl.evolve.algorithm import Context, Individual
from agdsl.evolve.population import Evolution, Population, one_of, within
from agdsl.evolve.selection import rank

CROSSOVER, MUTATION = 0.9, 0.1
CODON_BITS = 30  # the most that CPython divides in one step
TAIL = 16  # spare codons after a child's own, for when a change makes it read further
ROOM, MOST_ROOM = 200, 1000  # codons that a genome may have at first, and may grow to
NURSERY = 32  # random derivations that subtree mutation draws on; one is replaced each generation

_TAILS = Random(0).sample(range(2**CODON_BITS), 1024)


@frozen(kw_only=True)
class GE(Evolution):
    """Grammatical Evolution. docs/search.md explains the settings."""

    # Giving either of these two rates picks the classic operators.
    crossover: float | None = field(default=None, validator=within(0.0, 1.0))
    mutation: float | None = field(default=None, validator=within(0.0, 1.0))
    initialisation: founders.Method = field(default="ptc2", validator=one_of(*founders.METHODS))
    initial_depth: int | None = field(default=None, validator=within(1))
    max_depth: int | None = field(default=None, validator=within(1))
    max_codons: int | None = field(default=None, validator=within(1))
    wraps: int = field(default=0, validator=within(0))

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Table 3 of Patten and Ryan's "Attributed Grammatical Evolution"."""
        settings: dict[str, Any] = {
            "population": 500,
            "generations": 150,
            "crossover": CROSSOVER,
            "mutation": MUTATION,
            "tournament": 2,
            "replacement": "steady-state",
            "initialisation": "ramped",
            "initial_depth": 8,
            "wraps": 5,
            "max_codons": 1000,
            "distinct": False,
            "restart": None,
        }
        return cls(**settings | changes)

    def start(self, context: Context) -> Population:
        return Population(
            self, context, (Adaptive if self.crossover is self.mutation is None else Classic)(self, context)
        )


class Classic:
    """One-point crossover within the used codons, then perhaps one codon's mutation."""

    def __init__(self, settings: GE, context: Context) -> None:
        self.settings, self.context = settings, context
        self.engine, self.rng = context.grammar.engine, context.rng
        self.random = context.rng.random
        self.read = self.engine.read
        self.limit = settings.max_codons or ROOM

    def founders(self, count: int, first: bool) -> list[Individual]:
        known = list(self.context.known) if first else []
        made = known + self.random_derivations(max(count - len(known), 0))
        if not self.settings.max_codons:
            self.limit = max(self.limit, 3 * max(len(each.genome) for each in made))
        return [Individual(each) for each in made]

    def random_derivations(self, count: int) -> list[Derivation]:
        settings = self.settings
        depth = min(filter(None, (settings.initial_depth, settings.max_depth)), default=None)
        found = partial(founders.founders, self.engine, self.rng, count, settings.initialisation)
        try:
            made = found(depth)
        except SampleError:  # Guards may allow nothing as shallow as `initial_depth`, which is no limit.
            if depth == settings.max_depth:
                raise
            made = found(settings.max_depth)
        for derivation, steps in made:
            derivation.genome = [self._disguised(step) for step in steps if step.point.reads]
        return [derivation for derivation, _ in made]

    def _disguised(self, step: Step) -> int:
        """A large codon for the same choice, so that it means something new where another rule reads it."""
        return codon_of(step) + step.size * int(self.random() * (2**CODON_BITS // step.size))

    def children(self, mothers: Sequence[Individual], fathers: Sequence[Individual]) -> list[Individual]:
        crossover = CROSSOVER if self.settings.crossover is None else self.settings.crossover
        mutation = MUTATION if self.settings.mutation is None else self.settings.mutation
        children = []
        for mother, father in zip(mothers, fathers, strict=True):
            genome = mother.derivation.genome
            if self.random() < crossover:
                genome = self.one_point(mother.derivation, father.derivation)
            if self.random() < mutation:
                genome = self.mutated(genome)
            children.append(Individual(self.mapped(genome)))
        return children

    def one_point(self, mother: Derivation, father: Derivation) -> list[int]:
        head, tail = mother.genome, father.genome
        return head[: 1 + int(self.random() * len(head))] + tail[int(self.random() * len(tail)) :]

    def mutated(self, genome: list[int]) -> list[int]:
        genome = genome.copy()
        if genome:
            at = int(self.random() * len(genome))
            # A range too wide for an ordinary codon has left a wider one here.
            genome[at] = self.rng.getrandbits(
                max(CODON_BITS, genome[at].bit_length() + (genome[at] >> CODON_BITS > 0))
            )
        return genome

    def mapped(self, genome: list[int]) -> Derivation:
        settings = self.settings
        if not settings.wraps:
            at = int(self.random() * (len(_TAILS) - TAIL))
            genome = genome + _TAILS[at : at + TAIL]
        if settings.wraps or settings.max_depth or self.limit >= self.engine.safe_length:
            return self.engine.map(genome[: self.limit], settings.wraps, settings.max_depth)
        genome[self.limit :] = (END,)
        return self.read(genome)

    def review(self, children: list[Individual]) -> None:
        """Keep room for the fittest child to grow by half."""
        if children and not self.settings.max_codons:
            length = len(min(children, key=rank).derivation.genome)
            self.limit = max(self.limit, min(length * 3 // 2, MOST_ROOM))

    def save(self) -> Any:
        return {"limit": self.limit}

    def restore(self, saved: Any) -> None:
        self.limit = saved["limit"]


class Adaptive(Classic):
    """Adds operators that cut where a rule's codons start and end, and uses each as often as it has paid."""

    def __init__(self, settings: GE, context: Context) -> None:
        super().__init__(settings, context)
        self.operators: list[Callable[[Derivation, Derivation], list[int]]] = [
            self.graft,
            self.regrow,
            self.wrap,
            self.hoist,
            lambda mother, father: self.mutated(mother.genome),
            self.aligned,
            self.one_point,
        ]
        self.tries = [0.0] * len(self.operators)
        self.wins = [0.0] * len(self.operators)
        self.nursery: list[Derivation] = []

    def founders(self, count: int, first: bool) -> list[Individual]:
        made = super().founders(count, first)
        self.nursery = [each.derivation for each in made[-NURSERY:]]
        return made

    def children(self, mothers: Sequence[Individual], fathers: Sequence[Individual]) -> list[Individual]:
        if self.random() * self.settings.population < len(mothers):
            self.nursery = self.nursery[1 - NURSERY :] + self.random_derivations(1)
            self.tries, self.wins = ([count * 0.8 for count in counts] for counts in (self.tries, self.wins))
        rates = [(wins + 0.5) / (tries + 20) for wins, tries in zip(self.wins, self.tries, strict=True)]
        floor = 0.15 * sum(rates) / len(rates)
        bounds = list(accumulate(rate + floor for rate in rates))
        numbers = self.rng.choices(range(len(bounds)), cum_weights=bounds, k=len(mothers))
        operators, mapped, tries, children = self.operators, self.mapped, self.tries, []
        for number, mother, father in zip(numbers, mothers, fathers, strict=True):
            tries[number] += 1
            genome = operators[number](mother.derivation, father.derivation)
            children.append(Individual(mapped(genome), (number, mother.loss, father.loss)))
        return children

    def review(self, children: list[Individual]) -> None:
        super().review(children)
        for child in children:
            number, mother, father = child.plan
            if child.loss < mother and child.loss < father and child.fresh:
                self.wins[number] += 1

    def graft(self, mother: Derivation, father: Derivation) -> list[int]:
        """Subtree crossover."""
        if spans := mother.outline.spans:
            rule, start, end = spans[int(self.random() * len(spans))]
            if matches := [span for span in father.outline.spans if span[0] == rule]:
                _, first, last = matches[int(self.random() * len(matches))]
                return mother.genome[:start] + father.genome[first:last] + mother.genome[end:]
        return self.mutated(mother.genome)

    def regrow(self, mother: Derivation, father: Derivation) -> list[int]:
        """Subtree mutation."""
        return self.graft(mother, self.nursery[int(self.random() * len(self.nursery))])

    def wrap(self, mother: Derivation, father: Derivation) -> list[int]:
        """Put one level of the father around a subtree of the mother."""
        if spans := mother.outline.spans:
            rule, start, end = spans[int(self.random() * len(spans))]
            if nested := self._nested(father, rule):
                before, first, last, after = nested
                own, other = mother.genome, father.genome
                return own[:start] + other[before:first] + own[start:end] + other[last:after] + own[end:]
        return self.mutated(mother.genome)

    def hoist(self, mother: Derivation, father: Derivation) -> list[int]:
        """Take one level out of the mother."""
        if (spans := mother.outline.spans) and (
            nested := self._nested(mother, spans[int(self.random() * len(spans))][0])
        ):
            before, first, last, after = nested
            return mother.genome[:before] + mother.genome[first:last] + mother.genome[after:]
        return self.mutated(mother.genome)

    def _nested(self, derivation: Derivation, rule: object) -> tuple[int, int, int, int] | None:
        """The ends of a node of the rule and of the nearest such node above it, in codon order."""
        matches = [span for span in derivation.outline.spans if span[0] == rule]
        if len(matches) > 1:
            at = int(self.random() * (len(matches) - 1))
            _, first, last = matches[at]
            for _, before, after in matches[at + 1 :]:  # A node comes after all that it holds.
                if before <= first:
                    return before, first, last, after
        return None

    def aligned(self, mother: Derivation, father: Derivation) -> list[int]:
        """Two-point crossover at the same places in both, for grammars in which position carries meaning."""
        own, other = mother.genome, father.genome
        shared = min(len(own), len(other)) + 1
        start, end = sorted((int(self.random() * shared), int(self.random() * shared)))
        return own[:start] + other[start:end] + own[end:]

    def save(self) -> Any:
        nursery = [each.genome for each in self.nursery]
        return {**super().save(), "tries": list(self.tries), "wins": list(self.wins), "nursery": nursery}

    def restore(self, saved: Any) -> None:
        super().restore(saved)
        self.tries, self.wins = saved["tries"], saved["wins"]
        self.nursery = [self.engine.map(genome) for genome in saved["nursery"]]
