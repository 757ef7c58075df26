"""Whole GE runs: agdsl.Regression with the kernel, against the peers with NumPy."""

import math
import time

from benchmarks import problems
from benchmarks.comparison import Log, compared, regressions
from benchmarks.peers import adapter

TARGET = 10
SETTINGS = {
    "agdsl": (False, 1),
    "agdsl, two threads": (False, 2),
    "agdsl, linear scaling": (True, 1),
}


def run(quick):
    ours = {name: (with_kernel, setting) for name, setting in SETTINGS.items()}
    return compared(regressions(quick), ours, TARGET)


def with_kernel(setting, work, seed):
    import numba  # noqa: F401  Without it, this would time the NumPy evaluator.

    import agdsl

    class Logged(agdsl.Regression):
        def score(self, batch):
            errors = super().score(batch)
            log.note(len(batch), sum([len(each.text) for each in batch]), min(errors, default=math.inf))
            return errors

    scaling, threads = setting
    problem = Logged(*problems.data(work.rows), scaling=scaling, threads=threads)
    solve = adapter("agdsl").solve
    log = Log(time.process_time if threads == 1 else time.perf_counter)
    result = solve(problems.ARITHMETIC, problem, work.generations, seed)
    log.closed()
    assert log.evaluations == result.evaluations
    if not scaling:
        error = problems.squared_error(work.rows)(result.best.text)
        assert math.isclose(error, log.best, rel_tol=1e-4), "the peers' fitness gives another error"
    return log
