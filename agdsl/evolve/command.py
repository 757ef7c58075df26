"""An outside program as the fitness."""

import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from attrs import field, frozen

from agdsl.engine.derivation import Derivation
from agdsl.errors import FitnessError, UsageError
from agdsl.evolve.algorithm import Fitness
from agdsl.evolve.scores import Crashed, TimedOut


def _words(command: str | Sequence[str]) -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
    except ValueError as error:
        raise UsageError(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise UsageError("the command is empty")
    return words


@frozen
class Command:
    """Runs a program, never through a shell, with the phenotype on its standard input.

    The last line that it prints is the fitness: a number, or several separated by spaces.
    """

    words: tuple[str, ...] = field(converter=_words)
    timeout: float | None = None
    text_only = True

    def fingerprint(self) -> str:
        return shlex.join(self.words)

    def __call__(self, derivation: Derivation) -> Fitness:
        pipe, name, text = subprocess.PIPE, self.words[0], derivation.text
        try:
            process = subprocess.Popen(
                self.words,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                encoding="utf-8",
                errors="replace",
                process_group=0,
            )
        except OSError as error:
            raise FitnessError(f"cannot run {name}: {error.strerror}") from None
        with process:
            try:
                output, complaint = process.communicate(text, self.timeout)
            except subprocess.TimeoutExpired:
                return TimedOut("nan")
            finally:
                with suppress(ProcessLookupError):  # The whole group, so that what it started ends too.
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode < 0:
            return Crashed("nan")
        if process.returncode:
            raise FitnessError(
                f"{name} exited with status {process.returncode} on {text!r}\n{complaint[-2000:]}".strip()
            )
        last = output.strip().rpartition("\n")[2]
        with suppress(ValueError):
            if numbers := tuple(map(float, last.split())):
                return numbers if len(numbers) > 1 else numbers[0]
        raise FitnessError(f"the last line that {name} printed for {text!r} is {last!r}, not a number")
