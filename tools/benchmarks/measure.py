"""Timing, fresh processes and tables, for all the sections."""

import gc
import math
import os
import re
import subprocess
import sys
import time
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from pebble import concurrent

ROOT = Path(__file__).resolve().parents[2]


def isolated(function, *arguments, timeout=180):
    """The function's value, from a fresh and silent process in an empty folder."""
    with TemporaryDirectory() as folder:
        start = concurrent.process(timeout=timeout, daemon=False, context=get_context("spawn"))(_silently)
        return start(folder, function, arguments).result()


def _silently(folder, function, arguments):
    sink = os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 1)
    os.dup2(sink, 2)
    with chdir(folder):
        return function(*arguments)


def python(*arguments, **environment):
    """The standard output of a new interpreter."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=3600,
    )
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
    """A float to three significant digits."""
    if isinstance(value, float) and math.isfinite(value) and abs(value) >= 999.5:
        value = round(float(f"{value:.3g}"))
    return f"{value:,}" if isinstance(value, int) else f"{value:.3g}" if isinstance(value, float) else value


def verdict(met):
    return "met" if met else "missed"


def table(header, rows):
    """`header` is the names with bars between. A short row is padded."""
    names = header.split(" | ")
    cells = [[figure(cell) for cell in row] + [""] * (len(names) - len(row)) for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [names, ["---"] * len(names), *cells])
