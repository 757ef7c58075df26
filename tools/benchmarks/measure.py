"""Timing, fresh processes and tables, for all the sections."""

import gc
import math
import os
import re
import subprocess
import sys
import time
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from pebble import ProcessPool

ROOT = Path(__file__).resolve().parents[2]


def isolated(function, *arguments, timeout=600, checkout=ROOT):
    """The function's value, from a fresh and silent process in an empty folder."""
    return in_parallel(function, [arguments], timeout, checkout)[0]


def in_parallel(function, cases, timeout=600, checkout=ROOT):
    """The value for each tuple of arguments, from such a process on each core. They import that checkout."""
    workers = min(len(cases), len(os.sched_getaffinity(0)))
    with TemporaryDirectory() as folder:
        pool = ProcessPool(workers, 0, _prepare, [folder, checkout], get_context("spawn"))
        try:
            futures = [pool.schedule(function, case, timeout=timeout) for case in cases]
            return [future.result() for future in futures]
        finally:
            pool.stop()
            pool.join()


def _prepare(folder, checkout):
    sink = os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 1)
    os.dup2(sink, 2)
    os.chdir(folder)
    sys.path.insert(0, str(checkout))
    os.environ["PYTHONPATH"] = str(checkout)


def python(*arguments, interpreter=sys.executable, **environment):
    """The standard output of a new interpreter."""
    command = [interpreter, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def seconds(work, clock=time.perf_counter):
    start = clock()
    work()
    return clock() - start


def fastest(works, rounds):
    """The least processor time of each. They take turns, so that a slow spell falls on all alike."""
    gc.collect()
    times = [[seconds(work, time.process_time) for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def peak_megabytes():
    """Of this process. `getrusage` would count its parent's memory at the fork."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def figure(value):
    """A cell of a table. A float has three significant digits."""
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return value
    if 999.5 <= abs(value) < math.inf:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.3g}"


def at_least(value, target, provided=True):
    """The last three cells of a row: a figure, its target, and whether it is met."""
    return [value, f"≥ {target:,}", "met" if value >= target and provided else "missed"]


def at_most(value, target):
    return [value, f"≤ {target:,}", "met" if value <= target else "missed"]


def table(header, rows):
    """`header` is the names with bars between. A short row is padded."""
    names = header.split(" | ")
    cells = [[figure(cell) for cell in row] + [""] * (len(names) - len(row)) for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [names, ["---"] * len(names), *cells])
