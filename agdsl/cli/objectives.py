"""The fitness that `--minimize`, `--maximize` and `--fitness` name."""

import runpy
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click
from attrs import frozen

from agdsl.engine.derivation import Derivation
from agdsl.errors import FitnessError


@frozen
class Attributes:
    names: tuple[str, ...]

    def __call__(self, derivation: Derivation) -> Any:
        attrs = derivation.attrs
        if missing := [name for name in self.names if name not in attrs]:
            has = ", ".join(attrs) or "none"
            raise FitnessError(
                f"the root of {derivation.text!r} has no attribute '{missing[0]}'; it has {has}"
            )
        return attrs[self.names[0]] if len(self.names) == 1 else tuple(attrs[name] for name in self.names)

    def fingerprint(self) -> str:
        return " ".join(self.names)


@frozen
class Function:
    name: str
    function: Callable[[Derivation], Any]

    def __call__(self, derivation: Derivation) -> Any:
        return self.function(derivation)

    @property
    def text_only(self) -> bool:
        return getattr(self.function, "text_only", False)

    def fingerprint(self) -> str:
        return self.name  # not its source, so that a run can go on once a fault in it is mended


def from_file(spec: str) -> Any:
    """The function, or the problem, that FILE.py:NAME names."""
    file, _, name = spec.rpartition(":")
    if not (path := Path(file)).is_file():
        cause = f"there is no file {file}" if file else f"write FILE.py:FUNC, not {spec!r}"
        raise click.BadParameter(cause, param_hint="--fitness")
    sys.path.insert(0, str(path.resolve().parent))  # as for a script, so that it can import its neighbours
    try:
        with redirect_stdout(sys.stderr):
            names = runpy.run_path(file, run_name="agdsl_fitness")
    except Exception as error:
        raise click.ClickException(f"{file} raised {type(error).__name__}: {error}") from error
    if hasattr(found := names.get(name), "score"):
        return found
    if not callable(found):
        raise click.BadParameter(f"{file} has no function '{name}'", param_hint="--fitness")
    return Function(f"{path.name}:{name}", found)
