"""Work that may never finish, run in a process that ends itself when its time is up.

Nothing less can stop SymPy: a thread cannot be killed, and neither a signal nor a tracer interrupts one long
integer operation. The process is a fresh interpreter, so the caller's main module is not run again.
"""

import faulthandler
import gc
import importlib
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from agdsl.errors import UsageError

_START = "import sys; sys.path[:] = sys.argv[2:]; from agdsl.symbolic.cutoff import serve; serve(sys.argv[1])"
_LONGEST = 86_400.0


class _Worker:
    """A process that serves tasks. It imports `module` at once."""

    def __init__(self, module: str) -> None:
        self.owner = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, module, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # SymPy's choices can follow the order of sets, and it has no use for BLAS's threads.
            env={**os.environ, "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is the caller's to handle
        )
        self.stop = weakref.finalize(self, _stop, self.process, self.owner)


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():
        with suppress(OSError), process:
            process.kill()


_idle: list[_Worker] = []  # each call takes a worker for itself, so threads do not wait for each other


def _take_worker(module: str) -> _Worker:
    with suppress(IndexError):
        while True:
            worker = _idle.pop()
            if worker.owner == os.getpid() and worker.process.poll() is None:  # a fork inherits the list
                return worker
    return _Worker(module)


def start_worker(module: str) -> None:
    """Have a worker ready for that module's tasks, without waiting for it."""
    _idle.append(_take_worker(module))


def yielded_within(seconds: float, task: str, *arguments: Any) -> list[Any]:
    """What the generator function `task` ("module:name") yields before it ends, fails or runs out of time."""
    if not seconds > 0:
        raise UsageError(f"seconds must be positive, not {seconds}")
    worker = _take_worker(task.partition(":")[0])
    requests, replies = worker.process.stdin, worker.process.stdout
    assert requests and replies
    results = []
    try:
        # Pickled twice, so that the thread that listens has nothing to import.
        pickle.dump(pickle.dumps((min(seconds, _LONGEST), task, arguments)), requests)
        requests.flush()
        for result in iter(partial(pickle.load, replies), None):
            results.append(result)
    except (EOFError, OSError, pickle.UnpicklingError):
        worker.stop()
    except BaseException:
        worker.stop()
        raise
    else:
        _idle.append(worker)
    return results


def serve(module: str) -> None:
    """The worker's loop."""
    gc.set_threshold(50_000)  # This process is ours, and collections would only slow the imports.
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    importlib.import_module(module)
    while True:
        seconds, task, arguments = pickle.loads(requests.get())
        function = pkgutil.resolve_name(task)
        faulthandler.dump_traceback_later(seconds, exit=True)  # this watchdog does not need the GIL
        with suppress(Exception):  # the caller has the answers so far, and a plainer one of its own
            for result in function(*arguments):
                _reply(result)
        faulthandler.cancel_dump_traceback_later()
        _reply(None)


def _listen(requests: SimpleQueue[Any]) -> None:
    """Ends the process, even in the middle of a task, once the caller has closed the pipe or died."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _reply(result: Any) -> None:
    sys.stdout.buffer.write(pickle.dumps(result))
    sys.stdout.buffer.flush()
