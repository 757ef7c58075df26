"""Tree-adjunct grammar guided genetic programming, after Hoai and McKay."""

from typing import Any, Self

from attrs import field, frozen

from agdsl.evolve.algorithm import Context
from agdsl.evolve.chains import ChainBreeder
from agdsl.evolve.population import Evolution, Population, within
from agdsl.evolve.splicing import Splicer

# What the AntTAG paper's two baselines share. It gives no tournament size.
PAPER: dict[str, Any] = {
    "population": 500,
    "generations": 30,
    "tournament": 3,
    "replacement": "generational",
    "elitism": 0.0,
    "distinct": False,
    "restart": None,
}


@frozen(kw_only=True)
class TAG3P(Evolution):
    """Evolves derivations by adjunction. docs/trees.md explains the settings."""

    crossover: float = field(default=0.4, validator=within(0.0, 1.0))
    linear: bool = False
    max_length: int = field(default=20, validator=within(1))

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Section 3.1 of the AntTAG paper."""
        settings: dict[str, Any] = {"crossover": 0.95, "linear": True}
        return cls(**PAPER | settings | changes)

    def start(self, context: Context) -> Population:
        if self.linear:
            return Population(self, context, ChainBreeder(context, self.max_length, self.crossover))
        tag = context.grammar.tag
        breeder = Splicer(context, tag.moves, tag.outline)
        crossing, mutating = self.crossover / 4, (1 - self.crossover) / 6
        breeder.mix(
            dict.fromkeys([breeder.cross, breeder.borrow, breeder.graft, breeder.align], crossing)
            | dict.fromkeys([breeder.insert, breeder.delete, breeder.regrow, breeder.replace], mutating)
            | {breeder.tweak: 2 * mutating}
        )
        return Population(self, context, breeder)
