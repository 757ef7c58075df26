"""The linear derivations of the AntTAG paper: an initial tree, and a chain of rows of the adjunct table."""

from collections.abc import Sequence
from typing import Any

from agdsl.engine.choosers import Sampler
from agdsl.engine.trace import Step
from agdsl.evolve.algorithm import Context, Individual
from agdsl.tag.grammar import Link

TRIES = 10  # at cuts that fit, and at a valid founder


class Chains:
    def __init__(self, context: Context, max_length: int) -> None:
        self.context, self.rng, self.max_length = context, context.rng, max_length
        self.tag, max_steps = context.grammar.tag, context.grammar.engine.max_steps
        self._quick, self._usual = Sampler(self.rng, max_steps, least=0), Sampler(self.rng, max_steps)
        self._grown = {tree.symbol for tree in self.tag.auxiliary.values()}

    def choose(self, step: Step) -> int:
        """Fills slots. One that trees adjoin at is kept small, so that it is the chain that counts."""
        return (self._quick if step.point.name in self._grown else self._usual).choose(step)

    def individual(self, chain: list[Link]) -> Individual:
        return Individual(self.tag.follow(chain, self), chain)

    def known(self) -> list[Individual]:
        return [Individual(each) for each in self.context.known]

    def of(self, individual: Individual) -> list[Link]:
        """A known solution has no chain, and breeds as a bare initial tree."""
        return [(name, tuple(at)) for name, at in individual.plan or [(self.tag.starts[0], ())]]

    def crossed(self, one: list[Link], other: list[Link]) -> tuple[list[Link], list[Link]]:
        """One-point crossover, with a cut of its own in each parent."""
        for _ in range(TRIES):
            cut, other_cut = self.rng.randint(1, len(one)), self.rng.randint(1, len(other))
            first, second = (
                self.joined(one[:cut], other[other_cut:]),
                self.joined(other[:other_cut], one[cut:]),
            )
            if first and second:
                return first, second
        return one, other

    def joined(self, head: list[Link], tail: list[Link]) -> list[Link] | None:
        """The tail's first tree keeps its address if the head's last has it, and else takes one that fits."""
        if tail:
            name, address = tail[0]
            symbol, offered = self.tag.auxiliary[name].symbol, self.tag.trees[head[-1][0]].addresses
            if offered.get(address) != symbol:
                if not (fitting := [at for at, each in offered.items() if each == symbol]):
                    return None
                tail = [(name, self.rng.choice(fitting)), *tail[1:]]
        return (head + tail)[: self.max_length]


class ChainBreeder(Chains):
    """TAG3P as the paper ran it."""

    def __init__(self, context: Context, max_length: int, crossover: float) -> None:
        super().__init__(context, max_length)
        self._crossover = crossover

    def founders(self, count: int, first: bool) -> list[Individual]:
        known = self.known() if first else []
        return known + [self._founder() for _ in range(count - len(known))]

    def _founder(self) -> Individual:
        """Long chains meet more guards, so each attempt after a veto is shorter."""
        for most in range(self.max_length, 0, -max(1, self.max_length // TRIES)):
            if (made := self.individual(self._random(self.rng.randint(1, most)))).derivation.valid:
                break
        return made

    def _random(self, length: int) -> list[Link]:
        chain: list[Link] = [(self.rng.choice(self.tag.starts), ())]
        while len(chain) < length and (rows := self.tag.table[chain[-1][0]]):
            chain.append(self.rng.choice(rows))
        return chain

    def children(self, mothers: Sequence[Individual], fathers: Sequence[Individual]) -> list[Individual]:
        return [
            self.individual(
                self.crossed(self.of(mother), self.of(father))[0]
                if self.rng.random() < self._crossover
                else self._replaced(self.of(mother))
            )
            for mother, father in zip(mothers, fathers, strict=True)
        ]

    def _replaced(self, chain: list[Link]) -> list[Link]:
        at = self.rng.randrange(len(chain))
        link = (
            self.rng.choice(self.tag.table[chain[at - 1][0]])
            if at
            else (self.rng.choice(self.tag.starts), ())
        )
        return self.joined([*chain[:at], link], chain[at + 1 :]) or chain

    def review(self, children: list[Individual]) -> None:
        pass

    def save(self) -> Any:
        return None

    def restore(self, saved: Any) -> None:
        pass
