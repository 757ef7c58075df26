"""The ask/tell core that every algorithm shares."""

import math
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any

from attrs import asdict, evolve, frozen

from agdsl.engine.derivation import Derivation
from agdsl.errors import UsageError, whole_number
from agdsl.evolve.algorithm import Algorithm, Context, Fitness, Individual
from agdsl.evolve.cache import Cache, Key, untangled
from agdsl.evolve.ge import GE
from agdsl.evolve.records import Records
from agdsl.evolve.result import Counts, Generation, Result, Stop
from agdsl.evolve.scores import Goal, Lost
from agdsl.grammar import Grammar

# A search is exhausted when this many candidates in a row were invalid or known: the least, and then more
# for each evaluation so far, since the last few of a larger language take longer to meet.
PATIENCE, PATIENCE_EACH, MOST_PATIENCE = 2000, 100, 20_000


@frozen(kw_only=True)
class Budget:
    """`stall` counts generations without a better best."""

    evaluations: int | None = None
    generations: int | None = None
    seconds: float | None = None
    stall: int | None = None

    def __attrs_post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not limit > 0:
                raise UsageError(f"{name} must be more than 0, not {limit!r}")


class Search:
    """A search whose loop the host owns: `ask` for derivations, `tell` their scores, and read `result`.

    `problem` is only asked how to cache and what sizes are. The other arguments are those of `search`.
    """

    def __init__(
        self,
        grammar: Grammar,
        algorithm: Algorithm | None = None,
        *,
        seed: int | None = None,
        maximize: bool | Sequence[bool] = False,
        target: Fitness | None = None,
        cache: bool = True,
        initial: Iterable[str | Sequence[int] | Derivation] = (),
        problem: object = None,
        evaluations: int | None = None,
        generations: int | None = None,
        seconds: float | None = None,
        stall: int | None = None,
    ) -> None:
        if not isinstance(grammar, Grammar):
            raise UsageError(f"search needs a grammar from agdsl.load or agdsl.loads, not {grammar!r:.60}")
        if algorithm is not None and (isinstance(algorithm, type) or not hasattr(algorithm, "start")):
            raise UsageError(f"algorithm must be such as agdsl.GE() or agdsl.AntTAG(), not {algorithm!r}")
        self.grammar, self.algorithm = grammar, algorithm or GE()
        self.seed = secrets.randbits(32) if seed is None else whole_number("seed", seed)
        self.maximize, self.problem = maximize, problem
        self.budget = Budget(evaluations=evaluations, generations=generations, seconds=seconds, stall=stall)
        self.known = [_known(grammar, each) for each in ([initial] if isinstance(initial, str) else initial)]
        self.cache = Cache() if cache else None
        self.evaluations = 0
        self.halted: Stop | None = None  # set by whoever ends the search from outside
        self._by_text = bool(getattr(problem, "text_only", False))
        self._goal = Goal(maximize, target, self.algorithm.per_case)
        self._records = Records(getattr(problem, "size", None), self.algorithm.per_case)
        self._rng = Random(self.seed)
        context = Context(grammar, self._rng, self.known, lambda: self.stopped == "seconds")
        self._strategy = self.algorithm.start(context)
        self._counts = Counts()
        self._batch: list[Individual] = []  # the valid proposals
        self._waiting: list[Individual] = []  # those of them that need a score, the next one last
        self._asked = 0
        self._barren = self._improved_at = 0
        self._reached = False
        self._started = time.monotonic()

    @property
    def generation(self) -> int:
        return self._strategy.generation

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def stopped(self) -> Stop | None:
        """Why `ask` has no more to give, or None."""
        budget = self.budget
        if self._reached:
            return "target"
        if budget.evaluations and self.evaluations >= budget.evaluations:
            return "evaluations"
        if budget.generations and self.generation >= budget.generations:
            return "generations"
        if budget.seconds and self.evaluations and self.seconds >= budget.seconds:
            return "seconds"
        if budget.stall and self.generation - self._improved_at > budget.stall:
            return "stall"
        if self._barren and self._barren >= min(PATIENCE + PATIENCE_EACH * self.evaluations, MOST_PATIENCE):
            return "exhausted"
        return self.halted

    def ask(self) -> list[Derivation]:
        """Valid derivations that have no score yet. There are none once the search has stopped."""
        if self._asked:
            raise UsageError(f"ask was called again, but the last {self._asked} derivations still need tell")
        while not self.stopped:
            if self._waiting:
                allowed = (
                    math.ceil(self.budget.evaluations - self.evaluations) if self.budget.evaluations else None
                )
                batch = [each.derivation for each in self._waiting[::-1][:allowed]]
                self._asked = len(batch)
                return batch
            self._propose()
        return []

    def tell(self, scores: Iterable[Any]) -> None:
        """Give the fitness of each derivation of the last `ask`, in the same order."""
        if not isinstance(scores, Iterable):
            raise UsageError(f"tell needs a score for each derivation asked for, not {scores!r:.60}")
        scores = list(scores)
        if scores and not self._asked:
            raise UsageError("tell was called with no batch waiting: each tell follows its own ask")
        if len(scores) != self._asked:
            raise UsageError(
                f"tell needs {self._asked} scores, one for each derivation, and got {len(scores)}"
            )
        # Refuse a bad score before any is taken, so that the host can tell again.
        for score, each in zip(scores, reversed(self._waiting), strict=False):
            self._goal.fitness(score, each.derivation.text)
        for score in scores:
            self.take(score)

    def take(self, score: Any, refined: tuple[Derivation, Any] | None = None) -> None:
        """Tell the next one score, and perhaps a better form of that derivation with its own."""
        individual, goal = self._waiting[-1], self._goal
        fitness = goal.fitness(score, individual.derivation.text)
        if self.cache:
            self.cache.put(self._key(individual.derivation), fitness)
        if refined:
            individual.derivation, fitness = refined[0], goal.fitness(refined[1], refined[0].text)
            if self.cache:
                self.cache.put(self._key(individual.derivation), fitness)
        goal.assign(individual, fitness)
        self._waiting.pop()
        self._asked -= 1
        self.evaluations += 1
        if individual.loss == math.inf:
            self._counts.failed += 1
            self._counts.crashed += isinstance(score, Lost) and score.cause == "crashed"
            self._counts.timed_out += isinstance(score, Lost) and score.cause == "timed out"
        if self._records.note(individual):
            self._improved_at = self.generation
            self._reached |= goal.is_reached(individual)
        elif individual.losses:
            self._reached |= goal.is_reached(individual)
        if not self._waiting:
            self._accept()

    def _key(self, derivation: Derivation) -> Key:
        return derivation.text or "" if self._by_text else derivation.choices

    def _propose(self) -> None:
        proposed, counts, cache = self._strategy.propose(), self._counts, self.cache
        self._batch = [each for each in proposed if each.derivation.text is not None]
        if len(self._batch) < len(proposed):
            vetoed = sum(each.derivation.vetoed for each in proposed)
            counts.vetoed += vetoed
            counts.unmapped += len(proposed) - len(self._batch) - vetoed
        self._waiting = self._unknown(self._batch, cache)[::-1] if cache else self._batch[::-1]
        counts.cached += len(self._batch) - len(self._waiting)
        self._barren = 0 if self._waiting else self._barren + max(len(proposed), 1)
        if not self._waiting:
            self._accept()

    def _unknown(self, batch: list[Individual], cache: Cache) -> list[Individual]:
        """Score what the cache knows, and give the first of each of the rest."""
        firsts: dict[Key, Individual] = {}
        for each in batch:
            key = self._key(each.derivation)
            if (fitness := cache.get(key)) is not None:
                self._goal.assign(each, fitness)
                each.fresh = False
            elif firsts.setdefault(key, each) is not each:
                each.fresh = False
        return list(firsts.values())

    def _accept(self) -> None:
        batch, self._batch = self._batch, []
        for each in batch:
            if each.fitness is None and self.cache:  # it repeats one of its own batch
                fitness = self.cache.get(self._key(each.derivation))
                self._goal.assign(each, math.nan if fitness is None else fitness)
        before = self.generation
        self._strategy.accept(batch)
        if self.generation > before and self._records.best:
            self._records.log(self._snapshot(self.generation, self._records.best, batch))

    def _snapshot(self, generation: int, best: Individual, batch: list[Individual]) -> Generation:
        assert best.fitness is not None
        size = sum([len(each.derivation.text or "") for each in batch]) / max(len(batch), 1)
        return Generation(generation, self.evaluations, best.fitness, size, self.seconds)

    def result(self) -> Result:
        best = self._records.best
        if best is None or best.fitness is None:
            counts = self._counts
            rejected = f": {counts.vetoed} candidates were vetoed, and {counts.unmapped} did not map"
            raise UsageError("no candidate has been scored yet" + rejected * bool(self.stopped))
        history = list(self._records.history)
        if not history or history[-1].evaluations < self.evaluations:  # part of a generation
            history.append(self._snapshot(self.generation + bool(self._batch), best, self._batch or [best]))
        return Result(
            best=best.derivation,
            fitness=best.fitness,
            evaluations=self.evaluations,
            generations=self.generation,
            seconds=self.seconds,
            stopped=self.stopped,
            counts=evolve(self._counts),
            history=history,
            front=self._records.front(),
            seed=self.seed,
            learnt=self._strategy.learnt(),
        )

    def scores_alike(self, scorer: Callable[[list[Derivation]], Iterator[Any]]) -> bool:
        """Whether the best so far gets the score that it had, give or take rounding."""
        best = self.result()
        then, now = best.fitness, self._goal.fitness(next(scorer([best.best])), best.best.text)
        pairs = zip(*(each if isinstance(each, tuple) else (each,) for each in (then, now)), strict=False)
        return all(a != a or math.isclose(a, b) for a, b in pairs)

    def pack(self, individual: Individual) -> Any:
        return [individual.derivation.genome, individual.plan, individual.fitness, individual.fresh]

    def unpack(self, packed: Any) -> Individual:
        genome, plan, fitness, fresh = packed
        individual = Individual(self.grammar.map(genome), plan)
        individual.fresh = fresh
        if fitness is not None:
            self._goal.assign(individual, untangled(fitness))
        return individual

    def save(self) -> dict[str, Any]:
        """All that the search needs to go on exactly, as JSON."""
        return {
            "tallies": [self.evaluations, self._barren, self._improved_at, self.seconds, self._goal.width],
            "counts": asdict(self._counts),
            "cache": self.cache and self.cache.save(),
            "records": self._records.save(self),
            "batch": [self.pack(each) for each in self._batch],
            "strategy": self._strategy.save(self),
            "random": self._rng.getstate(),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.evaluations, self._barren, self._improved_at, seconds, self._goal.width = saved["tallies"]
        self._started = time.monotonic() - seconds
        self._counts = Counts(**saved["counts"])
        if self.cache:
            self.cache.restore(saved["cache"])
        self._records.restore(saved["records"], self)
        self._batch = [self.unpack(each) for each in saved["batch"]]
        self._waiting = [each for each in reversed(self._batch) if each.fresh and each.fitness is None]
        self._asked = 0
        self._reached = any(map(self._goal.is_reached, self._records.leaders()))
        self._strategy.restore(saved["strategy"], self)
        self._rng.setstate(tuple(map(untangled, saved["random"])))


def _known(grammar: Grammar, solution: str | Sequence[int] | Derivation) -> Derivation:
    if isinstance(solution, str):
        return grammar.parse(solution)
    derivation = grammar.map(solution.genome if isinstance(solution, Derivation) else solution)
    if not derivation.valid:
        raise UsageError(f"the initial solution {solution!r:.80} is not valid: {derivation.reason}")
    return derivation
