"""`agdsl.search`: the loop around ask and tell, with scoring, checkpoints and interruption."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from agdsl.engine.derivation import Derivation
from agdsl.errors import Error, FitnessError, Interrupted, UsageError, whole_number
from agdsl.evolve import scoring
from agdsl.evolve.algorithm import Algorithm, Fitness
from agdsl.evolve.checkpoint import Checkpoint
from agdsl.evolve.result import Result
from agdsl.evolve.session import Search
from agdsl.evolve.signals import Signals
from agdsl.grammar import Grammar

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEFAULT_EVALUATIONS = 25_000


def search(
    grammar: Grammar,
    fitness: scoring.Objective,
    algorithm: Algorithm | None = None,
    *,
    evaluations: int | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    stall: int | None = None,
    target: Fitness | None = None,
    maximize: bool | Sequence[bool] = False,
    seed: int | None = None,
    initial: Iterable[str | Sequence[int] | Derivation] = (),
    cache: bool = True,
    workers: int = 1,
    timeout: float | None = None,
    executor: "Executor | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
    callback: Callable[[Result], object] | None = None,
) -> Result:
    """Search the grammar's language for the best fitness. docs/search.md explains the arguments.

    Ctrl-C raises `agdsl.Interrupted`, whose `result` holds the best so far.
    """
    if not callable(fitness) and not hasattr(fitness, "score"):
        raise UsageError(f"fitness must be a function of a derivation, or a problem, not {fitness!r:.60}")
    if evaluations is generations is seconds is None:
        generations = getattr(algorithm, "generations", None)
        evaluations = None if generations else DEFAULT_EVALUATIONS
    store = None if checkpoint is None else Checkpoint(checkpoint)
    run = Search(
        grammar,
        algorithm,
        seed=store.seed if store and seed is None else seed,
        maximize=maximize,
        target=target,
        cache=cache,
        initial=initial,
        problem=fitness,
        evaluations=evaluations,
        generations=generations,
        seconds=seconds,
        stall=stall,
    )
    signals = Signals()
    with ExitStack() as stack:
        scorer = _scorer(stack, grammar, fitness, workers, timeout, executor)
        if store:
            store.resume(run, scorer)
            stack.enter_context(signals.deferred())
        try:
            try:
                _drive(run, scorer, signals, store, callback)
            except (FitnessError, KeyboardInterrupt):
                if store and run.evaluations:
                    store.save(run)
                raise
            if store:
                store.save(run)
        except Error as error:
            error.result = run.result() if run.evaluations else None
            raise
        except KeyboardInterrupt:
            if signals.received == signal.SIGTERM:
                raise SystemExit(128 + signal.SIGTERM) from None
            run.halted, interrupted = "interrupted", Interrupted()
            interrupted.result = run.result() if run.evaluations else None
            raise interrupted from None
    return run.result()


def _drive(
    run: Search,
    scorer: scoring.Scorer,
    signals: Signals,
    store: Checkpoint | None,
    callback: Callable[[Result], object] | None,
) -> None:
    together, refine = hasattr(run.problem, "score"), getattr(run.problem, "refine", None)
    reported = run.generation
    while batch := run.ask():
        if together:
            scores = signals.allowed(lambda: list(scorer(batch)))
            better = signals.allowed(lambda: list(refine(batch, scores))) if refine else []  # noqa: B023
            refined = {index: (derivation, score) for index, derivation, score in better}
            for index, score in enumerate(scores):
                run.take(score, refined.get(index))
        else:
            # One by one, so that a costly batch can stop, and be saved, part of the way through.
            pending = scorer(batch)
            for _ in batch:
                run.take(signals.allowed(pending.__next__) if store else next(pending))
                if run.stopped:
                    return _report(run, callback)
                if store and time.monotonic() >= store.due:
                    store.save(run)
        if store and (time.monotonic() >= store.due or reported == 0 < run.generation):
            store.save(run)
        if run.generation > reported:
            reported = run.generation
            _report(run, callback)


def _report(run: Search, callback: Callable[[Result], object] | None) -> None:
    if callback and callback(run.result()):
        run.halted = "callback"


def _scorer(
    stack: ExitStack, grammar: Grammar, fitness: Any, workers: int, timeout: float | None, executor: Any
) -> scoring.Scorer:
    workers = whole_number("workers", workers, 1) or 1
    if timeout is not None and not timeout > 0:
        raise UsageError(f"timeout must be more than 0 seconds, not {timeout!r}")
    if workers == 1 and not timeout and executor is None:
        return partial(scoring.scores, fitness)
    from attrs import evolve

    from agdsl.evolve.command import Command
    from agdsl.evolve.workers import on_executor, processes

    if isinstance(fitness, Command) and timeout:  # It ends a program that hangs itself.
        return _scorer(stack, grammar, evolve(fitness, timeout=timeout), workers, None, executor)
    if executor is None:
        return stack.enter_context(processes(grammar, fitness, workers, timeout))
    if timeout or workers > 1:
        raise UsageError(
            "an executor has its own workers and cannot end a task: give it without workers or timeout"
        )
    return on_executor(grammar, fitness, executor)
