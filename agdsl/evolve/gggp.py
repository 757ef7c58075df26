"""Grammar guided genetic programming, after Whigham: subtree operators on the rules' own parse trees."""

from typing import Any, Self

from attrs import field, frozen

from agdsl.engine.derivation import Derivation
from agdsl.evolve import founders
from agdsl.evolve.algorithm import Context, Individual
from agdsl.evolve.population import Evolution, Population, one_of, within
from agdsl.evolve.splicing import Splicer
from agdsl.evolve.tag3p import PAPER
from agdsl.tag.moves import Moves


@frozen(kw_only=True)
class GGGP(Evolution):
    """Evolves parse trees. docs/trees.md explains the settings."""

    crossover: float = field(default=0.7, validator=within(0.0, 1.0))
    initialisation: founders.Method = field(default="ptc2", validator=one_of(*founders.METHODS))
    max_depth: int | None = field(default=None, validator=within(1))

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Section 3.1 of the AntTAG paper."""
        settings: dict[str, Any] = {"crossover": 0.9, "initialisation": "ramped"}
        return cls(**PAPER | settings | changes)

    def start(self, context: Context) -> Population:
        return Population(self, context, _Subtrees(self, context))


class _Subtrees(Splicer):
    def __init__(self, settings: GGGP, context: Context) -> None:
        super().__init__(context, Moves(context.grammar.engine))
        self.settings, self.engine = settings, context.grammar.engine
        self.mix({self.graft: settings.crossover, self.regrow: 1 - settings.crossover})

    def newcomers(self, count: int) -> list[Individual]:
        made = founders.founders(
            self.engine, self.rng, count, self.settings.initialisation, self.settings.max_depth
        )
        return [Individual(derivation) for derivation, _ in made]

    def mapped(self, genome: list[int]) -> Derivation:
        made, max_depth = super().mapped(genome), self.settings.max_depth
        return self.engine.map(made.genome, max_depth=max_depth) if max_depth and made.valid else made
