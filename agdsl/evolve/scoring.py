"""Calling the user's fitness, here and now."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from agdsl.engine.derivation import Derivation
from agdsl.errors import Error, FitnessError


class Problem(Protocol):
    """Scores whole batches. docs/api.md has the optional `text_only`, `refine`, `size`, `fingerprint`."""

    def score(self, batch: Sequence[Derivation]) -> Sequence[Any]: ...


Objective = Problem | Callable[[Derivation], Any]
Scorer = Callable[[list[Derivation]], Iterator[Any]]


def scores(objective: Any, batch: list[Derivation]) -> Iterator[Any]:
    """The scores in order. A function is called for each only when it is wanted."""
    return _together(objective, batch) if hasattr(objective, "score") else _one_by_one(objective, batch)


def _one_by_one(fitness: Callable[[Derivation], Any], batch: list[Derivation]) -> Iterator[Any]:
    for derivation in batch:
        try:
            score = fitness(derivation)
        except FitnessError:
            raise
        except Exception as error:
            raise FitnessError(
                f"fitness raised {type(error).__name__}: {error}\n  on {_shown(derivation)}"
            ) from error
        yield score


def _together(problem: Problem, batch: list[Derivation]) -> Iterator[Any]:
    try:
        found = problem.score(batch)
    except Error:
        raise
    except Exception as error:
        # One at a time, to name the phenotype.
        list(_one_by_one(lambda derivation: problem.score([derivation]), batch))
        raise FitnessError(f"scoring a batch raised {type(error).__name__}: {error}") from error
    if len(found) != len(batch):
        raise FitnessError(f"the problem gave {len(found)} scores for {len(batch)} derivations")
    return iter(found)


def _shown(derivation: Derivation) -> str:
    text = derivation.text or ""
    return f"the phenotype:\n{text}" if "\n" in text else f"the phenotype: {text}"
