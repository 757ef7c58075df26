"""AntTAG: ants that build derivations by adjunction, after Abbass, Hoai and McKay."""

import math
from typing import Any, Self

from attrs import evolve, field, frozen

from agdsl.evolve.algorithm import Context, Strategy
from agdsl.evolve.colony import Colony
from agdsl.evolve.linear_ants import LinearAnts
from agdsl.evolve.population import within

PAPER_EVALUATIONS = 15_000


@frozen(kw_only=True)
class AntTAG:
    """Ant colony search over a grammar's trees. docs/trees.md explains the settings."""

    ants: int = field(default=15, validator=within(1))
    crossovers: int = field(default=35, validator=within(0))
    rho: float = field(default=0.7, validator=within(0.0, 1.0))
    floor: float = field(default=0.15, validator=within(0.0, 1.0))
    restart: int | None = field(default=4, validator=within(1))
    linear: bool = False
    mu: float = field(default=0.001, validator=within(0.0, 1.0))
    max_length: int = field(default=20, validator=within(1))
    generations: int | None = field(default=None, validator=within(1))

    per_case = False

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The published algorithm. The paper gives no `crossovers`, `rho` or `max_length`."""
        printed: dict[str, Any] = {"linear": True, "ants": 30, "rho": 0.99}
        ants = cls(**printed | changes).ants
        printed["crossovers"] = 3 * ants
        settings = cls(**printed | changes)
        iterations = math.ceil(PAPER_EVALUATIONS / (ants + 2 * settings.crossovers))
        return settings if "generations" in changes else evolve(settings, generations=iterations)

    def start(self, context: Context) -> Strategy:
        return (LinearAnts if self.linear else Colony)(self, context)
