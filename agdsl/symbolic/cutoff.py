"""Work that may never finish, run in a process that ends itself when its time is up.

Nothing less can stop SymPy: a thread cannot be killed, and neither a signal nor a tracer interrupts one long
integer operation. The process is a fresh interpreter, so the caller's main module is not run again.
"""

import faulthandler
import os
import pickle
import pkgutil
import subprocess
import sys
import weakref
from contextlib import suppress
from typing import Any

from agdsl.errors import UsageError

_START = "import sys; sys.path[:] = sys.argv[1:]; from agdsl.symbolic.cutoff import serve; serve()"
_LONGEST = 86_400.0


class _Worker:
    def __init__(self) -> None:
        self.owner = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONHASHSEED": "0"},  # SymPy's choices can follow the order of sets
            start_new_session=True,  # Ctrl-C is the caller's to handle
        )
        self.stop = weakref.finalize(self, _stop, self.process, self.owner)


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():
        with suppress(OSError), process:
            process.kill()


_idle: list[_Worker] = []  # each call takes a worker for itself, so threads do not wait for each other


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while True:
            worker = _idle.pop()
            if worker.owner == os.getpid() and worker.process.poll() is None:  # a fork inherits the list
                return worker
    return _Worker()


def yielded_within(seconds: float, task: str, *arguments: Any) -> list[Any]:
    """What the generator function `task` ("module:name") yields before it ends, fails or runs out of time."""
    if not seconds > 0:
        raise UsageError(f"seconds must be positive, not {seconds}")
    worker = _take_worker()
    requests, replies = worker.process.stdin, worker.process.stdout
    assert requests and replies
    results = []
    try:
        pickle.dump((min(seconds, _LONGEST), task, arguments), requests)
        requests.flush()
        while (result := pickle.load(replies)) is not None:
            results.append(result)
    except (EOFError, OSError, pickle.UnpicklingError):
        worker.stop()
    except BaseException:
        worker.stop()
        raise
    else:
        _idle.append(worker)
    return results


def serve() -> None:
    """The worker's loop. It ends when the caller closes the pipe, or dies."""
    while True:
        seconds, task, arguments = pickle.load(sys.stdin.buffer)
        function = pkgutil.resolve_name(task)
        faulthandler.dump_traceback_later(seconds, exit=True)  # this watchdog does not need the GIL
        with suppress(Exception):  # the caller has the answers so far, and a plainer one of its own
            for result in function(*arguments):
                _reply(result)
        faulthandler.cancel_dump_traceback_later()
        _reply(None)


def _reply(result: Any) -> None:
    sys.stdout.buffer.write(pickle.dumps(result))
    sys.stdout.buffer.flush()
