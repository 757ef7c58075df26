"""Several searches that breed apart, and pass their best round a ring at the end of each epoch.

All that shapes the result is counted in generations and evaluations. Time only cuts an island's work into
slices, after each of which it reports its state, so that little is lost if the search or a worker ends.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from random import Random
from typing import Any

from attrs import astuple, define, evolve, field, frozen

from agdsl.errors import UsageError
from agdsl.evolve.algorithm import Individual
from agdsl.searching.ask_tell import Budget, Search
from agdsl.searching.packing import Packer
from agdsl.searching.parallel.workers import CrashError, Workers, raise_if_exited
from agdsl.searching.records import History, Leaders
from agdsl.searching.result import Counts, Generation, Result, Stop
from agdsl.searching.scores import as_tuple
from agdsl.searching.scoring import Job, Scorer

MIGRANTS = 2
# An epoch lasts an eighth of the generations so far, within these bounds. So a short search swaps often, and
# a long one spends next to nothing on it.
SHORTEST_EPOCH, LONGEST_EPOCH = 5, 1000
SLICE = 0.5  # seconds


@frozen
class Order:
    """What an island is to do next."""

    number: int
    seed: int
    version: int  # of the state that it starts from
    state: dict[str, Any] | None  # left out where the worker is expected to have it
    doubt: bool
    arrivals: list[Any]
    logged: int  # the last generation that the history has taken
    budget: Budget
    began: float  # by the wall clock, which machines share


@frozen
class Report:
    """An island after a slice. Of the cache, `state` has only what is new."""

    state: dict[str, Any]
    stopped: Stop | None
    emigrants: list[Any]
    learnt: Any
    error: BaseException | None = None


def _take_up(job: Job, order: Order) -> Search | None:
    """The island's search, ready to go on, or None if neither this process nor the order has its state."""
    version, run = job.residents.pop(order.number, (None, None))
    if version != order.version:
        if order.version and not order.state:
            return None
        run = Search(job.grammar, problem=job.fitness, seed=order.seed, **job.options)
        if order.state:
            run.restore(order.state)
        if order.doubt:
            run.doubt()
    run.budget, run.started = order.budget, time.monotonic() - (time.time() - order.began)
    run.history.records = [record for record in run.history.records if record.generation > order.logged]
    if order.arrivals and hasattr(run.strategy, "adopt"):
        run.strategy.adopt(list(map(Packer(job.grammar, run.goal).unpack, order.arrivals)))
    return run  # type: ignore[no-any-return]


def _breed(run: Search, scorer: Scorer) -> None:
    pause = time.monotonic() + SLICE
    while not run.stopped and time.monotonic() < pause:
        run.step(scorer, pause)


def _report(run: Search, mark: tuple[int, int] = (0, 0)) -> Report:
    best = getattr(run.strategy, "members", [])[:MIGRANTS]
    emigrants = list(map(Packer(run.grammar, run.goal).pack, best))
    return Report(run.save(mark), run.stopped, emigrants, run.learnt())


def _work(job: Job, order: Order) -> list[Report]:
    """A slice in a worker. It gives no report if it needs the state."""
    run = _take_up(job, order)
    if run is None:
        return []
    mark = run.mark()
    try:
        _breed(run, job.score)
    except BaseException as error:
        raise_if_exited(error)
        return [evolve(_report(run, mark), error=error)]
    job.residents[order.number] = order.version + 1, run
    return [_report(run, mark)]


@define
class Island:
    """What the main process knows of one."""

    number: int
    seed: int
    report: Report | None = None  # the latest, with all of the cache
    version: int = 0
    leaders: list[Individual] = field(factory=list)
    doubt: bool = False
    arrivals: list[Any] = field(factory=list)
    logged: list[Any] | None = None  # its last record that the history has taken
    allowance: list[Any] = field(factory=lambda: [None, 0])  # the evaluations and generations to go up to
    local: bool = False  # whether it breeds in the main process
    slice: "Future[Report] | None" = None  # under way in a worker

    @property
    def evaluations(self) -> int:
        return self.report.state["evaluations"] if self.report else 0

    @property
    def generation(self) -> int:
        return self.report.state["generation"] if self.report else 0

    @property
    def ended(self) -> Stop | None:
        """Why it will never go on, whatever it is allowed."""
        return self.report.stopped if self.report and self.report.stopped in ("target", "exhausted") else None

    @property
    def is_due(self) -> bool:
        evaluations, generations = self.allowance
        has_evaluations = evaluations is None or self.evaluations < evaluations
        return not self.ended and has_evaluations and self.generation < generations


class Islands:
    """Stands in for `whole`, which gives the settings and the total budget, and never runs itself.

    `in_step` has the islands make one generation at a time, in turn, as a callback needs.
    """

    def __init__(self, whole: Search, count: int, job: Job, workers: Workers | None, in_step: bool) -> None:
        self._whole, self._job, self._workers, self._in_step = whole, job, workers, in_step
        seeds = Random(whole.seed)
        self._islands = [Island(number, seeds.getrandbits(64)) for number in range(count)]
        self._threads = ThreadPoolExecutor(count)
        self._epoch_end = self._improved_at = 0

    @property
    def evaluations(self) -> int:
        return sum(island.evaluations for island in self._islands)

    @property
    def generation(self) -> int:
        return sum(island.generation for island in self._islands)

    def _behind(self) -> list[Island]:
        return [one for one in self._islands if not one.ended and one.generation < self._epoch_end]

    @property
    def stopped(self) -> Stop | None:
        """The target and a stall stop it only between epochs, where all are at the same point."""
        whole, endings = self._whole, {island.ended for island in self._islands}
        stopped = whole.halted
        if whole.budget.stall and whole.history.latest - self._improved_at > whole.budget.stall:
            stopped = "stall"
        if endings == {"exhausted"}:
            stopped = "exhausted"
        if self._is_out_of_time() and not any(island.slice for island in self._islands):
            stopped = "seconds"
        stopped = whole.budget.spent(self.evaluations, self.generation) or stopped
        return "target" if "target" in endings and (stopped or not self._behind()) else stopped

    def _is_out_of_time(self) -> bool:
        return self._whole.out_of_time() and any(island.report for island in self._islands)

    def step(self, scorer: Scorer, pause: float) -> None:
        """Take one slice of one island, or else plan the next ones."""
        due = sorted((one for one in self._islands if one.is_due), key=lambda island: island.generation)
        if not due:
            with self._whole.signals:
                return self._plan()
        if self._is_out_of_time():
            due = [island for island in due if island.slice]
        for island in due:
            if not (island.local or island.slice):
                island.slice = self._threads.submit(self._away, self._order(island))
        if due and not self._in_step:
            if all(island.slice for island in due):
                wait([island.slice for island in due if island.slice], return_when=FIRST_COMPLETED)
            due = [island for island in due if not island.slice or island.slice.done()]
        if due and due[0].slice:
            self._collect(due[0])
        elif due:
            self._here(due[0], scorer)

    def _plan(self) -> None:
        """Share what is left of the budget among those that have the epoch to finish."""
        if not self._behind():
            self._migrate()
        behind, budget = self._behind(), self._whole.budget
        for place, island in enumerate(behind):
            evaluations, generations = None, self._epoch_end
            if budget.evaluations:
                share = _share(budget.evaluations - self.evaluations, place, len(behind))
                evaluations = island.evaluations + share
            if budget.generations:
                share = _share(budget.generations - self.generation, place, len(behind))
                generations = min(generations, island.generation + share)
            island.allowance = [evaluations, generations]

    def _migrate(self) -> None:
        history = self._whole.history
        for island, own, record in list(self._records()):
            if not history.records or self._loss(record.best) < self._loss(history.records[-1].best):
                self._improved_at = record.generation
            history.log(record)
            island.logged = own
        for island in self._islands:
            neighbour = self._islands[island.number - 1].report
            island.arrivals = neighbour.emigrants if neighbour else []
            island.local = not (self._workers and self._workers.hosts_islands)
        self._epoch_end += min(max(self._epoch_end // 8, SHORTEST_EPOCH), LONGEST_EPOCH)

    def _records(self) -> Iterator[tuple[Island, Any, Generation]]:
        """The generations of this epoch, as if the islands had taken turns, with figures that are totals."""
        latest = {island.number: island.logged for island in self._islands if island.logged}
        new = [
            (own, island)
            for island in self._islands
            for own in (island.report.state["history"]["records"] if island.report else ())
            if not island.logged or own[0] > island.logged[0]
        ]
        for own, island in sorted(new, key=lambda pair: pair[0][0]):
            latest[island.number] = own
            generations, evaluations, bests, _, seconds = zip(*latest.values(), strict=True)
            best = min(map(as_tuple, bests), key=self._loss)
            yield island, own, Generation(sum(generations), sum(evaluations), best, own[3], max(seconds))

    def _loss(self, fitness: Any) -> Any:
        return self._whole.goal.losses(fitness)

    def _order(self, island: Island) -> Order:
        evaluations, generations = island.allowance
        generations = island.generation + 1 if self._in_step else generations
        budget = Budget(evaluations=evaluations, generations=generations, seconds=self._whole.budget.seconds)
        return Order(
            island.number,
            island.seed,
            island.version,
            island.report.state if island.report else None,
            island.doubt,
            island.arrivals,
            island.logged[0] if island.logged else 0,
            budget,
            time.time() - self._whole.seconds,
        )

    def _away(self, order: Order) -> Report:
        assert self._workers
        reports = self._workers.call(_work, evolve(order, state=None), lane=order.number)
        [report] = reports or self._workers.call(_work, order, lane=order.number)
        return report  # type: ignore[no-any-return]

    def _collect(self, island: Island) -> None:
        assert island.slice
        try:
            report = island.slice.result()
        except CrashError:  # Bred here and scored there, it loses only the candidate that is to blame.
            island.slice, island.local = None, True
            return
        with self._whole.signals:
            island.slice = None
            self._absorb(island, report)
        if report.error:
            raise report.error

    def _here(self, island: Island, scorer: Scorer) -> None:
        run = _take_up(self._job, self._order(island))
        assert run
        run.signals, mark = self._whole.signals, run.mark()
        try:
            _breed(run, scorer)
        finally:
            with run.signals:
                self._absorb(island, _report(run, mark))
        self._job.residents[island.number] = island.version, run

    def _absorb(self, island: Island, report: Report) -> None:
        state, goal = report.state, self._whole.goal
        if island.report and state["cache"]:
            older = state["cache"][-1]["half"] - 1
            state["cache"][:0] = [part for part in island.report.state["cache"] if part["half"] >= older]
        if state["shape"][0] is not None:
            goal.width, goal.summed = state["shape"]
        leaders = list(map(Packer(self._whole.grammar, goal).unpack, state["leaders"]))
        island.report, island.arrivals, island.leaders = report, [], leaders
        island.version += 1

    def close(self) -> None:
        """Keep what the slices under way have found, if they come soon."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._whole.halted != "callback":  # Otherwise the result would depend on the workers.
            wait([island.slice for island in self._islands if island.slice], 2 * SLICE)
            for island in self._islands:
                if island.slice and island.slice.done() and not island.slice.cancelled():
                    if not island.slice.exception():
                        self._absorb(island, island.slice.result())
                    island.slice = None

    def result(self) -> Result:
        whole, reports = self._whole, [island.report for island in self._islands if island.report]
        leaders = Leaders(whole.goal, whole.problem)
        leaders.note([leader for island in self._islands for leader in island.leaders])
        tallies = (astuple(Counts(**report.state["counts"])) for report in reports)
        counts = Counts(*map(sum, zip(*tallies, strict=True)))
        if not leaders.best or leaders.best.fitness is None:
            raise UsageError(f"no candidate has been scored yet: {counts.rejections()}")
        history = whole.history.records + [record for _, _, record in self._records()]
        if not history or history[-1].evaluations < self.evaluations:  # part of a generation
            figures = self.evaluations, leaders.best.fitness, leaders.best.size, whole.seconds
            history.append(Generation(self.generation + 1, *figures))
        home = next(island.report for island in self._islands if leaders.best in island.leaders)
        return Result(
            best=leaders.best.derivation,
            fitness=leaders.best.fitness,
            evaluations=self.evaluations,
            generations=self.generation,
            seconds=whole.seconds,
            stopped=self.stopped,
            counts=counts,
            history=history,
            front=leaders.pairs(),
            seed=whole.seed,
            grammar=whole.grammar,
            learnt=home and home.learnt,
        )

    def save(self) -> dict[str, Any]:
        return {
            "seconds": self._whole.seconds,
            "budget": astuple(self._whole.budget),
            "progress": [self._epoch_end, self._improved_at],
            "history": self._whole.history.save(),
            "islands": [
                [island.report and island.report.state, island.arrivals, island.logged, island.allowance]
                for island in self._islands
            ],
        }

    def restore(self, saved: dict[str, Any], resume: Callable[[Search, Any], None]) -> None:
        """`resume` brings one search to a saved state, and checks its scores."""
        whole, job = self._whole, self._job
        whole.started, whole.history = time.monotonic() - saved["seconds"], History(**saved["history"])
        self._epoch_end, self._improved_at = saved["progress"]
        for island, (state, arrivals, logged, allowance) in zip(self._islands, saved["islands"], strict=True):
            if state:
                run = Search(job.grammar, problem=job.fitness, seed=island.seed, **job.options)
                resume(run, state)
                self._absorb(island, _report(run))
                island.doubt = bool(run.cache and run.cache.doubted)
            island.arrivals, island.logged = arrivals, logged
            island.local = not (self._workers and self._workers.hosts_islands)
            if tuple(saved["budget"]) == astuple(whole.budget):
                island.allowance = allowance


def _share(total: float, place: int, among: int) -> int:
    """A whole part of the total, which is larger for the first places."""
    return int(-((place - total) // among))
