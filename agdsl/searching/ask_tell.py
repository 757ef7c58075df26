"""The ask/tell core that every algorithm shares."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from operator import attrgetter
from random import Random, SystemRandom
from time import monotonic
from typing import Any

from attrs import asdict, evolve, frozen

from agdsl.engine.derivation import Derivation
from agdsl.errors import UsageError, whole_number
from agdsl.evolve.algorithm import Algorithm, Context, Fitness, Individual
from agdsl.evolve.algorithms import GE
from agdsl.grammar import Grammar
from agdsl.searching.cache import Cache, Key
from agdsl.searching.packing import Packer
from agdsl.searching.records import History, Leaders
from agdsl.searching.result import Counts, Generation, Result, Stop
from agdsl.searching.scores import Crashed, Goal, TimedOut, as_tuple
from agdsl.searching.scoring import Scorer, blamed
from agdsl.searching.signals import Signals

# A search is exhausted when this many candidates in a row were invalid or known: the least, and then more
# for each evaluation so far, since the last few of a larger language take longer to meet.
PATIENCE, PATIENCE_EACH, MOST_PATIENCE = 2000, 100, 20_000
FOUNDERS_KEPT = 8


@frozen(kw_only=True)
class Budget:
    """When to stop. `stall` counts generations without a better best."""

    evaluations: int | None = None
    generations: int | None = None
    seconds: float | None = None
    stall: int | None = None

    def __attrs_post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not limit > 0:
                raise UsageError(f"{name} must be more than 0, not {limit!r}")

    def spent(self, evaluations: int, generations: int) -> Stop | None:
        if self.evaluations and evaluations >= self.evaluations:
            return "evaluations"
        return "generations" if self.generations and generations >= self.generations else None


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
        problem: Any = None,
        evaluations: int | None = None,
        generations: int | None = None,
        seconds: float | None = None,
        stall: int | None = None,
    ) -> None:
        if not isinstance(grammar, Grammar):
            raise UsageError(f"search needs a grammar from agdsl.load or agdsl.loads, not {grammar!r:.60}")
        if algorithm is not None and (isinstance(algorithm, type) or not hasattr(algorithm, "start")):
            raise UsageError(f"algorithm must be such as agdsl.GE() or agdsl.AntTAG(), not {algorithm!r}")
        self.grammar, self.algorithm, self.problem = grammar, algorithm or GE(), problem
        self.seed = SystemRandom().getrandbits(32) if seed is None else whole_number("seed", seed)
        self.maximize, self.target = maximize, target
        self.budget = Budget(evaluations=evaluations, generations=generations, seconds=seconds, stall=stall)
        solutions = [initial] if isinstance(initial, str) else initial
        self.known = [_known(grammar, solution) for solution in solutions]
        self.goal = Goal(maximize, target, self.algorithm.per_case)
        self.cache = Cache() if cache else None
        self.leaders, self.history, self.counts = Leaders(self.goal, problem), History(), Counts()
        self.signals = Signals()
        self.evaluations = 0
        self.started = monotonic()
        self.halted: Stop | None = None  # set by whoever ends the search from outside
        self._by_text = bool(getattr(problem, "text_only", False))
        self._rng = Random(self.seed)
        self.strategy = self.algorithm.start(Context(grammar, self._rng, self.known, self.out_of_time))
        self._batch: list[Individual] | None = None  # the valid proposals, until they are accepted
        self._renewals: list[Individual] = []  # with no cache, copies of the leaders to score again
        self._waiting: list[Individual] = []  # those of both that need a score
        self._founders: list[Individual] = []  # a few, which show a change of fitness that the fit may not
        self._scores: Iterator[Any] | None = None  # of the waiting ones, as they come
        self._asked = self._misses = self._improved_at = self._renewed_at = 0
        self._record: tuple[Any, ...] = (math.inf, math.inf)  # the lowest rank so far
        self._reached = self._accepting = False

    @property
    def generation(self) -> int:
        return self.strategy.generation

    @property
    def seconds(self) -> float:
        return monotonic() - self.started

    def out_of_time(self) -> bool:
        return self.budget.seconds is not None and self.seconds >= self.budget.seconds

    @property
    def stopped(self) -> Stop | None:
        """Why `ask` has no more to give, or None."""
        budget = self.budget
        spent = budget.spent(self.evaluations, self.generation)
        if self._reached:
            return "target"
        if spent:
            return spent
        if self.out_of_time() and (self.evaluations or self._misses):
            return "seconds"
        if budget.stall and self.generation - self._improved_at > budget.stall:
            return "stall"
        if self._misses and self._misses >= min(PATIENCE + PATIENCE_EACH * self.evaluations, MOST_PATIENCE):
            return "exhausted"
        return self.halted

    def ask(self) -> list[Derivation]:
        """Valid derivations that have no score yet. There are none once the search has stopped."""
        if self._asked:
            raise UsageError(f"ask was called again, but the last {self._asked} derivations still need tell")
        while not (self.stopped or self._waiting):
            self._propose()
        batch = [] if self.stopped else self._affordable()
        self._asked = len(batch)
        return batch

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
        if not self.goal.are_plain(scores):  # Refuse before any is taken, so that the host can tell again.
            for score, individual in zip(scores, self._waiting, strict=False):
                self.goal.fitness(score, individual.derivation.text)
        self.take(scores)

    def step(self, scorer: Scorer, pause: float) -> None:
        """Make and score one batch. With a plain function, return early once the clock passes `pause`."""
        if not self._waiting:
            self._propose()
        if not self._waiting:
            return
        if hasattr(self.problem, "score"):
            self._score_together(scorer)
        else:
            self._score_one_by_one(scorer, min(pause, self.started + (self.budget.seconds or math.inf)))

    def _score_together(self, scorer: Scorer) -> None:
        batch, problem = self._affordable(), self.problem
        scores = list(scorer(batch))
        self.signals.check()
        with blamed("the problem"):
            sizes = list(problem.sizes(batch)) if hasattr(problem, "sizes") else None
            refines = hasattr(problem, "refine") and self._waiting[0].fresh
            refined = list(problem.refine(batch, scores)) if refines else []
        self.take(scores, refined, sizes)

    def _score_one_by_one(self, scorer: Scorer, pause: float) -> None:
        pending, self._scores = self._scores or scorer(self._affordable()), None
        sign, threshold, signals = self.goal.sign, self.goal.threshold, self.signals
        scores: list[Any] = []
        try:
            for score in pending:
                if signals.raised:  # The fitness swallowed it, so this score is not to be trusted.
                    raise signals.raised
                scores.append(score)
                if not isinstance(score, (float, int)) or sign * score <= threshold or monotonic() >= pause:
                    self._scores = pending if len(scores) < len(self._waiting) else None
                    break
        finally:
            self.take(scores)

    def _affordable(self) -> list[Derivation]:
        waiting, budget = self._waiting, self.budget.evaluations
        if not waiting[0].fresh:  # Doubted ones go apart, so that a problem gets the same batches as ever.
            waiting = list(takewhile(lambda individual: not individual.fresh, waiting))
        if budget and len(waiting) > budget - self.evaluations:
            waiting = waiting[: math.ceil(budget - self.evaluations)]
        return [individual.derivation for individual in waiting]

    def _keys(self, individuals: list[Individual]) -> list[Key]:
        if self._by_text:
            return [individual.derivation.text for individual in individuals]
        return [individual.derivation.normal_genome for individual in individuals]

    def _propose(self) -> None:
        """Have the strategy make a batch, and find those in it that need a score."""
        if self._batch is None:
            before = self._rng.getstate()
            try:
                proposed = self.strategy.propose()
                batch = [individual for individual in proposed if individual.derivation.text is not None]
                keys = self._keys(batch) if self.cache else []
                with self.signals:
                    self._begin(proposed, batch, keys)
            finally:
                if self._batch is None:  # so that a resumed search proposes the same
                    self._rng.setstate(before)
        if not self._waiting:
            with self.signals:
                self._accept()

    def _begin(self, proposed: list[Individual], batch: list[Individual], keys: list[Key]) -> None:
        unknown = self.cache.unknown(keys, batch) if self.cache else batch
        self._batch, counts = batch, self.counts
        if len(batch) < len(proposed):
            vetoed = sum(individual.derivation.vetoed for individual in proposed)
            counts.vetoed += vetoed
            counts.unmapped += len(proposed) - len(batch) - vetoed
        counts.cached += len(batch) - len(unknown)
        self._misses = 0 if unknown else self._misses + max(len(proposed), 1)
        if not self.cache and self.generation > self._renewed_at:
            self._renewed_at = self.generation
            self._renewals = [Individual(old.derivation, old.plan, old.size) for old in self.leaders.all()]
        self._waiting = self._renewals + self._doubted(batch) + unknown

    def _doubted(self, batch: list[Individual]) -> list[Individual]:
        """Those whose score in the cache may be that of another fitness. They cost no evaluation."""
        if not (self.cache and self.cache.doubted):
            return []
        repeats = [individual for individual in batch if not individual.fresh]
        by_key = dict(zip(self._keys(repeats), repeats, strict=True))
        return [individual for key, individual in by_key.items() if key in self.cache.doubted]

    def take(
        self,
        scores: list[Any],
        refined: Sequence[tuple[int, Derivation, Any]] = (),
        sizes: list[int] | None = None,
    ) -> None:
        """Tell the next few scores. Where one is no score, those before it are still taken."""
        with self.signals:
            if self.goal.are_plain(scores):
                return self._enter(scores, refined, sizes)
            valid = []
            try:
                for score, individual in zip(scores, self._waiting, strict=False):
                    valid.append(self.goal.fitness(score, individual.derivation.text))
                    self.counts.crashed += type(score) is Crashed
                    self.counts.timed_out += type(score) is TimedOut
            except BaseException:
                self._enter(valid, (), None)
                raise
            self._enter(valid, refined, sizes)

    def _enter(self, scores: list[Fitness], refined: Sequence[Any], sizes: list[int] | None) -> None:
        if not scores:
            return
        scored, goal, cache = self._waiting[: len(scores)], self.goal, self.cache
        self._remember(scored, scores)
        if refined:
            scores = list(scores)
            for index, derivation, score in refined:
                scores[index] = goal.fitness(score, derivation.text)
                scored[index].derivation = derivation
                self._remember([scored[index]], [scores[index]])
                if sizes:
                    sizes[index] = self.problem.size(derivation)
        goal.assign(scored, scores)
        self._note(scored, sizes)
        evaluated = scored
        if cache and cache.doubted:
            cache.doubted.difference_update(self._keys(scored))
            evaluated = [individual for individual in scored if individual.fresh]
        self.evaluations += len(evaluated)
        self.counts.failed += list(map(attrgetter("loss"), evaluated)).count(math.inf)
        self._waiting, self._asked = self._waiting[len(scored) :], 0
        if not self._waiting:
            self._accept()

    def _remember(self, individuals: list[Individual], scores: list[Any]) -> None:
        if self.cache:
            self.cache.put(self._keys(individuals), scores, self.goal.width or 0)

    def _note(self, scored: list[Individual], sizes: list[int] | None = None) -> None:
        leaders = self.leaders
        if not self.cache:  # A new score takes the place of an old one, even if it is worse.
            old, renewed = leaders.all(), set(self._keys(scored))
            leaders = Leaders(self.goal, self.problem)
            leaders.note([one for one, key in zip(old, self._keys(old), strict=True) if key not in renewed])
        leaders.note(scored, sizes)
        self.leaders = leaders
        if leaders.best and leaders.rank(leaders.best) < self._record:
            self._record, self._improved_at = leaders.rank(leaders.best), self.generation
        if leaders.best and leaders.best.loss <= self.goal.threshold:
            self._reached = any(map(self.goal.is_reached, leaders.all()))

    def _accept(self) -> None:
        batch, before = self._batch or [], self.generation
        if self.cache:
            repeats = [individual for individual in batch if not individual.fresh]
            self.goal.assign(repeats, self.cache.get(self._keys(repeats)))
        self._founders = self._founders or batch[:FOUNDERS_KEPT]
        self._accepting = True
        self.strategy.accept(batch)
        self._batch, self._renewals, self._accepting = None, [], False
        if self.cache:
            self.cache.trim()
        if self.generation > before and self.leaders.best:
            self.history.log(self._figures(self.generation, batch))

    def _figures(self, generation: int, batch: list[Individual]) -> Generation:
        assert self.leaders.best and self.leaders.best.fitness is not None
        size = sum([individual.size for individual in batch]) / max(len(batch), 1)
        return Generation(generation, self.evaluations, self.leaders.best.fitness, size, self.seconds)

    def result(self) -> Result:
        best, counts = self.leaders.best, self.counts
        if best is None or best.fitness is None:
            raise UsageError(f"no candidate has been scored yet: {counts.rejections()}")
        history = list(self.history.records)
        if not history or history[-1].evaluations < self.evaluations:  # part of a generation
            history.append(self._figures(self.generation + bool(self._batch), self._batch or [best]))
        return Result(
            best=best.derivation,
            fitness=best.fitness,
            evaluations=self.evaluations,
            generations=self.generation,
            seconds=self.seconds,
            stopped=self.stopped,
            counts=evolve(counts),
            history=history,
            front=self.leaders.pairs(),
            seed=self.seed,
            grammar=self.grammar,
            learnt=self.learnt(),
        )

    def learnt(self) -> Any:
        return None if self._accepting else self.strategy.learnt()

    def mark(self) -> tuple[int, int]:
        return self.cache.mark() if self.cache else (0, 0)

    def save(self, since: tuple[int, int] = (0, 0)) -> dict[str, Any]:
        """All that the search needs to go on exactly, as JSON, with the cache's entries since a mark."""
        packer = Packer(self.grammar, self.goal)
        saved = {
            "evaluations": self.evaluations,
            "generation": self.generation,
            "seconds": self.seconds,
            "progress": [self._misses, self._improved_at, self._renewed_at],
            "shape": [self.goal.width, self.goal.summed],
            "counts": asdict(self.counts),
            "cache": self.cache.save(since) if self.cache else [],
            "history": self.history.save(),
            "leaders": list(map(packer.pack, self.leaders.all())),
            "founders": list(map(packer.pack, self._founders)),
            "renewals": list(map(packer.pack, self._renewals)),
            "random": self._rng.getstate(),
        }
        if self._accepting:  # The strategy was stopped half way, so only its population can be trusted.
            members = getattr(self.strategy, "members", [])
            return saved | {"batch": None, "population": list(map(packer.pack, members))}
        batch = None if self._batch is None else list(map(packer.pack, self._batch))
        return saved | {"batch": batch, "strategy": self.strategy.save(packer)}

    def restore(self, saved: dict[str, Any]) -> list[Individual]:
        """Bring a new search to where a saved one was. Gives all its scored individuals, leaders first."""
        self.evaluations, self.started = saved["evaluations"], monotonic() - saved["seconds"]
        self.goal.width, self.goal.summed = saved["shape"]
        self.counts, self.history = Counts(**saved["counts"]), History(**saved["history"])
        if self.cache and saved["cache"]:
            self.cache.restore(saved["cache"])
        packer = Packer(self.grammar, self.goal)
        leaders, self._founders, self._renewals = (
            list(map(packer.unpack, saved[name])) for name in ("leaders", "founders", "renewals")
        )
        self._batch = None if saved["batch"] is None else list(map(packer.unpack, saved["batch"]))
        under_way = [one for one in self._renewals + (self._batch or []) if one.fresh]
        self._waiting = [one for one in under_way if one.fitness is None]
        self._note(leaders)
        self._misses, self._improved_at, self._renewed_at = saved["progress"]
        if "population" in saved and hasattr(self.strategy, "adopt"):
            self.strategy.generation = saved["generation"]
            self.strategy.adopt(list(map(packer.unpack, saved["population"])))
        elif "strategy" in saved:
            self.strategy.restore(saved["strategy"], packer)
        else:
            self.strategy.generation = saved["generation"]
        self._rng.setstate(tuple(map(as_tuple, saved["random"])))
        return [individual for individual in packer.unpacked if individual.fitness is not None]

    def doubt(self) -> None:
        """Use no score that is in the cache now before the fitness has given it again."""
        if self.cache:
            self.cache.doubt()
            self._waiting = self._doubted(self._batch or []) + [one for one in self._waiting if one.fresh]

    def rescored(self, individuals: list[Individual], scores: list[Fitness]) -> None:
        """Put new scores in the place of those that `restore` gave."""
        self.goal.assign(individuals, scores)
        self.leaders, self._record = Leaders(self.goal, self.problem), (math.inf, math.inf)
        self._reached = False
        self._note(individuals)


def _known(grammar: Grammar, solution: str | Sequence[int] | Derivation) -> Derivation:
    if isinstance(solution, str):
        return grammar.parse(solution)
    derivation = grammar.map(solution.genome if isinstance(solution, Derivation) else solution)
    if not derivation.valid:
        raise UsageError(f"the initial solution {solution!r:.80} is not valid: {derivation.reason}")
    return derivation
