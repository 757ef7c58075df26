"""Makes a population's new individuals: random ones, and children by a mix of the operators."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from random import Random
from typing import Any

from agdsl.engine.choosers import Codons
from agdsl.engine.derivation import Derivation, Spliced
from agdsl.engine.flat import FlatTree
from agdsl.engine.trace import codon_of
from agdsl.errors import SampleError
from agdsl.evolve.algorithm import Context, Individual
from agdsl.evolve.growing import Grower, tail
from agdsl.evolve.operators import CODON_BITS, CODON_OPERATORS, Child, Operators, Variation

LEAST_LIMIT, MOST_LIMIT = 200, 1000  # codons that a genome may have at first, and may grow to
DONORS = 64
CHILDREN_PER_DONOR = 200  # after which new donors are grown
FLOOR = 0.15  # of the mean rate of success, which an adaptive mix grants to every operator
DECAY = 0.8  # the share of an operator's record that is kept from one generation to the next
MAPPING_COST = 4  # of a child that has to be mapped, in children that are only spliced


class Breeding:
    """What a population asks of its breeder. Only `learn`, `restart` and `restore` change its state."""

    @abstractmethod
    def newcomers(self, count: int) -> list[Individual]:
        """Up to so many random individuals."""

    @abstractmethod
    def children(self, mothers: Sequence[Individual], fathers: Sequence[Individual]) -> list[Individual]:
        """A child of each pair."""

    def learn(self, scored: list[Individual], members: list[Individual]) -> None:
        """See how a batch scored, and who survived."""

    def restart(self) -> None:
        """A new population is about to be made."""

    def learnt(self) -> Any:
        return None

    def save(self) -> Any:
        return None

    def restore(self, saved: Any) -> None:
        """Take up what `save` gave."""


class Breeder(Breeding):
    """`mix` gives each operator's weight, by name. An `adaptive` one favours those that have lately paid."""

    operators = Operators
    donor_count = DONORS

    def __init__(
        self,
        context: Context,
        grower: Grower,
        mix: Mapping[str, float],
        *,
        adaptive: bool = False,
        biased: bool = False,
        max_codons: int | None = None,
        wraps: int = 0,
    ) -> None:
        self.context, self.rng, self.grower, self.engine = context, context.rng, grower, grower.engine
        self.donor_grower = grower
        self.tools = self.operators(self.engine.graph, self.rng, self._donors)
        self._mix: list[Variation] = [getattr(self.tools, name) for name in mix]
        self._weights, self.adaptive = list(mix.values()), adaptive
        if adaptive and self.engine.graph.plain:
            self._weights = [mix[name] / (MAPPING_COST if name in CODON_OPERATORS else 1) for name in mix]
        self._tries, self._wins = [0.0] * len(mix), [0.0] * len(mix)
        self._max_codons, self._wraps = max_codons, wraps
        self._limit = max_codons or LEAST_LIMIT
        self._donor_seed, self._births = self.rng.getrandbits(64), 0
        self._forest: FlatTree | None = None
        # The last generation is let go as the next is made. With as many objects freed as made, Python's
        # garbage collector has no cause to run, which would take a quarter of the time.
        self._spent: list[Individual] = []
        self._members: list[Individual] = []
        self._bias_seed = self.rng.getrandbits(64) if biased else None
        grower.bias(self._bias_seed)

    def newcomers(self, count: int) -> list[Individual]:
        return self.individuals(self.grower.grow(self.rng, count, self.context.out_of_time))

    def individuals(self, genotypes: list[Derivation]) -> list[Individual]:
        return [Individual(genotype) for genotype in genotypes]

    def children(self, mothers: Sequence[Individual], fathers: Sequence[Individual]) -> list[Individual]:
        engine, mix = self.engine, self._mix
        bounds = list(accumulate(self._shares()))
        numbers = self.rng.choices(range(len(mix)), cum_weights=bounds, k=len(mothers))
        # Past this many codons, only the engine can tell whether a child is valid.
        is_spliced = engine.graph.plain and not self.grower.max_depth
        longest = min(self._limit, engine.safe_length) if is_spliced else -1
        children, spent = [], self._spent
        for number, mother, father in zip(numbers, mothers, fathers, strict=True):
            del spent[-2:]
            own, other = mother.derivation, father.derivation
            genome, text = (mother.size and mix[number](own, other)) or self._stand_in(mother, other)
            size, plan = len(genome), (number, mother.loss, father.loss)
            if text is not None and size <= longest:
                children.append(Individual(Spliced(engine, genome, text), plan, size))
            else:
                children.append(Individual(self._mapped(genome), plan))
                if self.context.out_of_time():
                    break
        return children

    def _stand_in(self, mother: Individual, father: Derivation) -> Child:
        """Where an operator does not apply, the first of the mix is tried, and then a codon's mutation."""
        child = self._mix[0](mother.derivation, father) if mother.size else None
        return child or self.tools.codon_mutation(mother.derivation, father)

    def _mapped(self, genome: Sequence[int]) -> Derivation:
        codons = [*genome] if self._wraps else [*genome, *tail(self.rng)]
        if self._wraps or self.grower.max_depth:
            return self.engine.map(codons[: self._limit], self._wraps, self.grower.max_depth)
        return self.engine.map_recording(codons[: self._limit])

    def _donors(self) -> FlatTree:
        """They are grown from a seed, which is thus all that a checkpoint needs of them."""
        if self._forest is None:
            donors = []
            with suppress(SampleError):
                donors = self.donor_grower.grow(
                    Random(self._donor_seed), self.donor_count, self.context.out_of_time
                )
            self._forest = FlatTree.forest([donor.flat for donor in donors])
        return self._forest

    def _shares(self) -> list[float]:
        if not self.adaptive:
            return self._weights
        rates = [(wins + 0.5) / (tries + 20) for wins, tries in zip(self._wins, self._tries, strict=True)]
        floor = FLOOR * sum(rates) / len(rates)
        return [weight * (rate + floor) for weight, rate in zip(self._weights, rates, strict=True)]

    def learn(self, scored: list[Individual], members: list[Individual]) -> None:
        if members and not self._max_codons:  # Keep room for the best to grow.
            size = members[0].size
            self._limit = max(self._limit, 3 * size if not self._births else min(size * 3 // 2, MOST_LIMIT))
        self._spent, self._members = [*self._members, *scored], members
        if self.adaptive:
            self._credit(scored)
        era = self.donor_count * CHILDREN_PER_DONOR
        if (self._births + len(scored)) // era > self._births // era:
            self._donor_seed, self._forest = self._donor_seed + 1, None
        self._births += len(scored)

    def _credit(self, scored: list[Individual]) -> None:
        """An operator wins when its child is new, and better than both parents."""
        shares = self._shares()
        uses = len(scored) / sum(shares)
        kept = DECAY ** min(len(scored) / 100, 1)
        self._tries = [kept * tries + uses * share for tries, share in zip(self._tries, shares, strict=True)]
        self._wins = [kept * wins for wins in self._wins]
        for child in scored:
            if child.fresh and child.plan:
                number, mother, father = child.plan
                if child.loss < mother and child.loss < father:
                    self._wins[number] += 1

    def restart(self) -> None:
        self._bias_seed = self._bias_seed and self._bias_seed + 1
        self.grower.bias(self._bias_seed)

    def save(self) -> Any:
        return [
            self._limit,
            self._bias_seed,
            self._donor_seed,
            self._births,
            list(self._tries),
            list(self._wins),
        ]

    def restore(self, saved: Any) -> None:
        self._limit, self._bias_seed, self._donor_seed, self._births, self._tries, self._wins = saved
        self.grower.bias(self._bias_seed)
        self._forest = None


class Classic(Breeder):
    """GE as it was published: one-point crossover within the used codons, then perhaps a codon's mutation."""

    def __init__(
        self, context: Context, grower: Grower, crossover: float, mutation: float, **limits: Any
    ) -> None:
        super().__init__(context, grower, {}, **limits)
        self._crossover, self._mutation = crossover, mutation
        self._mix, self._weights = [self._varied], [1]

    def _varied(self, mother: Derivation, father: Derivation) -> Child:
        genome: Sequence[int] = mother.genome
        if self.rng.random() < self._crossover:
            genome, _ = self.tools.one_point_crossover(mother, father)
        if self.rng.random() < self._mutation:
            genome = self.tools.mutated(genome)
        return genome, None

    def individuals(self, genotypes: list[Derivation]) -> list[Individual]:
        return [Individual(self._unmodded(genotype)) for genotype in genotypes]

    def _unmodded(self, derivation: Derivation) -> Derivation:
        """With large codons for the same choices, so that each means something new to another rule."""
        steps = self.engine.derive_with(Codons(derivation.genome))[1].steps
        return self.engine.map(
            codon_of(step) + step.size * int(self.rng.random() * (2**CODON_BITS // step.size))
            for step in steps
            if step.point.reads
        )
