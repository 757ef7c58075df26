"""Scoring somewhere else: in processes of our own, or on the host's executor.

Workers are sent the grammar and the fitness once, and then genomes alone.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import cloudpickle

from agdsl.engine.derivation import Derivation
from agdsl.errors import Error, FitnessError, UsageError
from agdsl.evolve import scoring
from agdsl.evolve.scores import Crashed, TimedOut
from agdsl.grammar import Grammar

_PARTS = 16  # into which the batch of a problem is split
_KEPT = 4  # jobs that a worker remembers
_jobs: dict[str, tuple[Grammar, Any] | Exception] = {}  # filled only in workers


def _install(key: str, payload: bytes) -> None:
    try:
        _jobs[key] = cloudpickle.loads(payload)
    except Exception as error:  # Reported by the first task; a pool would only start the worker again.
        _jobs[key] = error
    for old in list(_jobs)[:-_KEPT]:
        _jobs.pop(old, None)


def _work(key: str, payload: bytes | None, genomes: list[list[int]]) -> list[Any] | None:
    """The scores, or None if this worker does not have the job yet."""
    if key not in _jobs and payload:
        _install(key, payload)
    if (job := _jobs.get(key)) is None:
        return None
    if isinstance(job, Exception):
        raise FitnessError(f"a worker could not load the grammar and the fitness: {job!r}") from job
    return list(scoring.scores(job[1], [job[0].map(genome) for genome in genomes]))


def _packed(grammar: Grammar, objective: Any) -> tuple[str, bytes]:
    try:
        payload = cloudpickle.dumps((grammar, objective))
    except Exception as error:
        raise UsageError(f"the fitness or a param cannot be sent to workers: {error}") from error
    return hashlib.sha256(payload).hexdigest(), payload


def _gathered(
    submit: Callable[[list[Derivation]], "Future[Any]"],
    collect: Callable[["Future[Any]", list[Derivation]], list[Any]],
    together: bool,
    batch: list[Derivation],
) -> Iterator[Any]:
    step = -(-len(batch) // _PARTS) if together else 1
    parts = [batch[at : at + step] for at in range(0, len(batch), step)]
    futures = [submit(part) for part in parts]
    try:
        for future, part in zip(futures, parts, strict=True):
            yield from collect(future, part)
    finally:
        for future in futures:
            future.cancel()


@contextmanager
def processes(
    grammar: Grammar, objective: Any, workers: int, timeout: float | None
) -> Iterator[scoring.Scorer]:
    from loky.backend import get_context
    from pebble import ProcessExpired, ProcessPool

    key, payload = _packed(grammar, objective)
    # loky starts a fresh interpreter, as spawn does, but does not run the user's script again in it.
    pool = ProcessPool(workers, initializer=_install, initargs=[key, payload], context=get_context("loky"))

    def submit(part: list[Derivation]) -> "Future[Any]":
        future: Future[Any] = pool.schedule(_work, [key, None, [d.genome for d in part]], timeout=timeout)
        return future

    def collect(future: "Future[Any]", part: list[Derivation]) -> list[Any]:
        try:
            return list(future.result())
        except (TimeoutError, ProcessExpired) as error:
            if len(part) > 1:  # Only the one to blame should be lost.
                return [score for each in part for score in collect(submit([each]), [each])]
            return [Crashed("nan") if isinstance(error, ProcessExpired) else TimedOut("nan")]
        except SystemExit:
            return [Crashed("nan")] * len(part)

    try:
        yield partial(_gathered, submit, collect, hasattr(objective, "score") and not timeout)
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def on_executor(grammar: Grammar, objective: Any, executor: Any) -> scoring.Scorer:
    together = hasattr(objective, "score")
    if isinstance(threads := executor, ThreadPoolExecutor):

        def submit_here(part: list[Derivation]) -> "Future[Any]":
            return threads.submit(lambda: list(scoring.scores(objective, part)))

        return partial(_gathered, submit_here, lambda future, part: future.result(), together)
    key, payload = _packed(grammar, objective)
    attached, crashes = None, list[type[Exception]]()
    if (dask := sys.modules.get("distributed")) and isinstance(
        executor, dask.Client | dask.cfexecutor.ClientExecutor
    ):
        client = getattr(executor, "_client", executor)
        # As the result of a task, Dask copies it to each worker once, and can make it again if they all die.
        attached, crashes = client.submit(bytes, payload, key=f"agdsl-{key}"), [dask.KilledWorker]
        executor = client.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise UsageError(f"executor must be a concurrent.futures.Executor, not {executor!r:.60}")

    def submit(part: list[Derivation], job: Any = attached) -> "Future[Any]":
        return executor.submit(_work, key, job, [each.genome for each in part])

    def collect(future: "Future[Any]", part: list[Derivation]) -> list[Any]:
        try:
            found: list[Any] | None = future.result()
            return found or submit(part).result() or submit(part, payload).result()
        except tuple(crashes):
            return [Crashed("nan")] * len(part)
        except BrokenExecutor as error:
            raise Error(f"the executor broke: {error} With workers=N, a search outlives a crash.") from error

    return partial(_gathered, submit, collect, together)
