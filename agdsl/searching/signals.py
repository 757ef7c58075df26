"""Ctrl-C and SIGTERM during a search."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def handled_by(handler: Callable[[int, Any], None]) -> Iterator[dict[int, Any]]:
    """Handle those of the two that are not ignored, if this thread can. Gives their earlier handlers."""
    before: dict[int, Any] = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    before[number] = signal.getsignal(number)
                    signal.signal(number, handler)
        yield before
    finally:
        for taken, earlier in before.items():
            signal.signal(taken, earlier)


class Signals:
    """While it is `installed`, `with signals:` holds back the first signal, and never a second."""

    def __init__(self) -> None:
        self.raised: BaseException | None = None  # by a handler, though the fitness may have swallowed it
        self._handlers: dict[int, Any] = {signal.SIGINT: signal.default_int_handler}
        self._holds = 0  # They may nest.
        self._held: list[int] = []

    @contextmanager
    def installed(self) -> Iterator[None]:
        with handled_by(self._receive) as self._handlers:
            yield

    def check(self) -> None:
        if self.raised:
            raise self.raised

    def __enter__(self) -> None:
        self._holds += 1

    def __exit__(self, *_: object) -> None:
        self._holds -= 1
        if self._held and not self._holds:
            self._receive(self._held.pop(), None)

    def _receive(self, number: int, frame: object) -> None:
        if self._holds and not (self._held or self.raised):
            self._held.append(number)
            return
        self._held.clear()
        try:
            if not callable(self._handlers.get(number)):  # It would have ended the process, with this status.
                raise SystemExit(128 + number)
            self._handlers[number](number, frame)
        except BaseException as error:
            self.raised = error
            raise
