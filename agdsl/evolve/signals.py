"""Ctrl-C and SIGTERM during a search."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def terminate(number: int, _: object) -> None:
    """A handler that lets `finally` clauses run, and then ends the process with the usual status."""
    raise SystemExit(128 + number)


class Signals:
    """While it is `installed`, `with signals:` holds back the first signal, and never a second."""

    def __init__(self) -> None:
        self.raised: BaseException | None = None  # by a handler, though the fitness may have swallowed it
        self._handlers: dict[int, Any] = {}
        self._holding = False
        self._held: int | None = None

    @contextmanager
    def installed(self) -> Iterator[None]:
        before: dict[int, Any] = {}
        if threading.current_thread() is threading.main_thread():
            before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            for number, handler in before.items():
                if callable(handler) or handler == signal.SIG_DFL:
                    self._handlers[number] = handler if callable(handler) else terminate
                    signal.signal(number, self._receive)
            yield
        finally:
            for number in self._handlers:
                signal.signal(number, before[number])

    def check(self) -> None:
        if self.raised:
            raise self.raised

    def __enter__(self) -> None:
        self._holding = True

    def __exit__(self, *_: object) -> None:
        self._holding = False
        if self._held:
            self._receive(self._held, None)

    def _receive(self, number: int, frame: object) -> None:
        if self._holding and not (self._held or self.raised):
            self._held = number
            return
        self._held = None
        try:
            self._handlers[number](number, frame)
        except BaseException as error:
            self.raised = error
            raise
