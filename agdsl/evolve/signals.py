"""Ctrl-C and SIGTERM during a search that keeps a checkpoint."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Signals:
    """Holds back Ctrl-C and SIGTERM while the search's state is changing, so that what is saved is whole."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._open = False

    @contextmanager
    def deferred(self) -> Iterator[None]:
        usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
        on_main = threading.current_thread() is threading.main_thread()
        ours = [
            number for number, handler in usual.items() if on_main and signal.getsignal(number) == handler
        ]
        for number in ours:  # A handler of the host's is left alone.
            signal.signal(number, self._receive)
        try:
            yield
        finally:
            for number in ours:
                signal.signal(number, usual[number])  # type: ignore[arg-type]
        if self.received:  # It came too late to interrupt anything.
            signal.raise_signal(self.received)

    def _receive(self, number: int, _: object) -> None:
        self.received = number
        if self._open:
            raise KeyboardInterrupt

    def allowed(self, work: Callable[[], Any]) -> Any:
        try:
            self._open = True
            if self.received:
                raise KeyboardInterrupt
            return work()
        finally:
            self._open = False
