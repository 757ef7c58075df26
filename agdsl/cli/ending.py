"""How a run ends: whatever stops it, what it has found is written and shown first."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, TypeVar

import click

from agdsl.searching.signals import handled_by

T = TypeVar("T")

GRACE = 3.0  # seconds from a second Ctrl-C to the end of the process


class Ending:
    """Keeps the first error or signal until the outputs are out."""

    def __init__(self) -> None:
        self.cause: BaseException | None = None
        self.signals: list[int] = []
        self._holding = False
        self._timer = threading.Timer(GRACE, os._exit, [128 + signal.SIGINT])

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        try:
            with handled_by(self._receive):
                yield
        finally:
            self._timer.cancel()
        if self.cause or self.signals:
            self.leave()

    def leave(self) -> NoReturn:
        if not self.failed:
            sys.exit(128 + (self.signals[0] if self.signals else signal.SIGINT))
        if isinstance(self.cause, Exception):
            raise self.cause
        raise click.ClickException(f"the grammar or the fitness raised {self.cause!r}")

    @property
    def failed(self) -> bool:
        """Whether the cause is an error, and not a signal."""
        signalled = (KeyboardInterrupt, SystemExit) if self.signals else KeyboardInterrupt
        return self.cause is not None and not isinstance(self.cause, signalled)

    def _receive(self, number: int, _: object) -> None:
        self.signals.append(number)
        if len(self.signals) == 2:  # The user's code may swallow every exception.
            self._timer.start()
        if not self._holding or len(self.signals) > 2:
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def attempt(self, work: Callable[[], T]) -> T | None:
        """What the work gives, or None if an error or a signal ends it. After it, signals wait."""
        try:
            try:
                self._holding = False
                return work()
            finally:
                self._holding = True
        except BaseException as error:
            self.cause = self.cause or error
            return None

    def write(self, write: Callable[[], object]) -> None:
        """A file that cannot be written costs neither the others nor the report."""
        try:
            write()
        except Exception as error:
            self.cause = self.cause if self.failed else error


def check_outputs(outputs: Mapping[str, Path | None], inputs: list[str | Path | None]) -> None:
    """Before the search, which may be long: each output, by its option, has a place of its own."""
    taken = [Path(path) for path in inputs if path]
    for option, path in outputs.items():
        if path is None:
            continue
        if not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder {path.parent}", param_hint=option)
        if any(_are_one_file(path, other) for other in taken):
            raise click.UsageError(f"{path} is named twice, and would be overwritten")
        taken.append(path)


def _are_one_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
