"""When a search stops."""

from numbers import Real

from attrs import asdict, frozen

from agdsl.errors import UsageError
from agdsl.searching.records import Records
from agdsl.searching.result import Stop

# A search is exhausted when this many candidates in a row were invalid or known: the least, and then more
# for each evaluation so far, since the last few of a larger language take longer to meet.
PATIENCE, PATIENCE_EACH, MOST_PATIENCE = 2000, 100, 20_000


@frozen(kw_only=True)
class Budget:
    """The limits of a search. `stall` counts generations without a better best."""

    evaluations: int | None = None
    generations: int | None = None
    seconds: float | None = None
    stall: int | None = None

    def __attrs_post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
                raise UsageError(f"{name} must be more than 0, not {limit!r}")

    def spent(self, evaluations: int, generations: int) -> Stop | None:
        if self.evaluations and evaluations >= self.evaluations:
            return "evaluations"
        return "generations" if self.generations and generations >= self.generations else None

    def stop(self, records: Records, generation: int) -> Stop | None:
        """Why a search that has come so far should stop, or None."""
        evaluations, misses = records.evaluations, records.misses
        if records.leaders.reached:
            return "target"
        spent = self.spent(evaluations, generation)
        if spent:
            return spent
        if self.seconds and records.seconds >= self.seconds and (evaluations or misses):
            return "seconds"
        if self.stall and generation - records.improved_at > self.stall:
            return "stall"
        if misses and misses >= min(PATIENCE + PATIENCE_EACH * evaluations, MOST_PATIENCE):
            return "exhausted"
        return records.halted
