"""`agdsl.search`: the loop around a search's steps, and the one way out of it."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from time import monotonic
from typing import Any

from agdsl.engine.derivation import Derivation
from agdsl.errors import Error, Interrupted, UsageError, whole_number
from agdsl.evolve import scoring
from agdsl.evolve.algorithm import Algorithm, Fitness
from agdsl.evolve.result import Result
from agdsl.evolve.session import Search
from agdsl.grammar import Grammar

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
    executor: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    callback: Callable[[Result], object] | None = None,
) -> Result:
    """Search the grammar's language for the best fitness. docs/search.md explains the arguments.

    Whatever exception ends it has the best so far as its `result`. Ctrl-C raises `agdsl.Interrupted`.
    """
    if not callable(fitness) and not hasattr(fitness, "score"):
        raise UsageError(f"fitness must be a function of a derivation, or a problem, not {fitness!r:.60}")
    if (evaluations, generations, seconds) == (None, None, None):
        generations = getattr(algorithm, "generations", None)
        evaluations = None if generations else DEFAULT_EVALUATIONS
    store = None
    if checkpoint is not None and isinstance(grammar, Grammar):
        from agdsl.evolve.checkpoint import Checkpoint

        store = Checkpoint(checkpoint)
        grammar, seed = store.grammar(grammar), store.seed if seed is None else seed
    run = Search(
        grammar,
        algorithm,
        seed=seed,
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
    begun = False  # Until then, what a checkpoint gave is not known to be true.
    try:
        with ExitStack() as stack:
            stack.enter_context(run.signals.installed())
            scorer = _scorer(stack, grammar, fitness, workers, timeout, executor)
            if store:
                store.resume(run, scorer)
            try:
                begun = True
                _drive(run, scorer, store, callback)
            finally:
                if store and run.evaluations:
                    with run.signals:
                        store.save(run)
        return run.result()
    except BaseException as error:
        ending = _ending(run.signals.raised or error, run, begun)
        if ending is error:
            raise
        raise ending from None


def _drive(
    run: Search, scorer: scoring.Scorer, store: Any, callback: Callable[[Result], object] | None
) -> None:
    reported = run.generation
    while not run.stopped:
        run.step(scorer, store.due if store else math.inf)
        if not run.evaluations:
            continue
        if store and (monotonic() >= store.due or reported == 0 < run.generation):
            store.save(run)
        if run.generation > reported or run.stopped:
            reported = run.generation
            if callback and callback(run.result()):
                run.halted = "callback"
        run.signals.check()


def _ending(error: BaseException, run: Search, begun: bool) -> BaseException:
    """The exception that leaves the search, with the result so far."""
    is_signal = error is run.signals.raised or isinstance(error, KeyboardInterrupt)
    run.halted = "interrupted" if is_signal else "error"
    ending: Any = Interrupted() if isinstance(error, KeyboardInterrupt) else error
    if isinstance(ending, Error | Interrupted) or not hasattr(ending, "result"):
        with suppress(Exception):  # Nothing was scored, or the exception is frozen.
            ending.result = None
            ending.result = run.result() if begun else None
    return ending  # type: ignore[no-any-return]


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
