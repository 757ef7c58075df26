"""The options and the progress display that every kind of `agdsl run` shares."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
from attrs import asdict, evolve, fields, frozen

import agdsl
from agdsl.errors import Error, Interrupted, missing_extra
from agdsl.evolve.result import Result, history_format

Found = TypeVar("Found")

ALGORITHMS = {"ge": "GE", "anttag": "AntTAG", "tag3p": "TAG3P", "gggp": "GGGP"}
_COUNT, _SECONDS = click.IntRange(1), click.FloatRange(0, min_open=True)
_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = [
    click.option(
        "--algorithm", type=click.Choice(list(ALGORITHMS), case_sensitive=False), help="By default ge."
    ),
    click.option("--population", type=click.IntRange(2), help="Individuals, or ants."),
    click.option("--evaluations", type=_COUNT, help="Stop after this many calls of the fitness."),
    click.option("--generations", type=_COUNT, help="Stop after this many generations."),
    click.option("--seconds", type=_SECONDS, help="Stop after this long."),
    click.option("--stall", type=_COUNT, help="Stop after this many generations with no improvement."),
    click.option("--stop-at", type=float, metavar="FITNESS", help="Stop once the fitness is this good."),
    click.option("--seed", type=int, help="For the same run every time."),
    click.option("--initial", metavar="TEXT", multiple=True, help="A known solution to start from."),
    click.option("--no-cache", is_flag=True, help="Score repeats again, for a noisy fitness."),
    click.option("--workers", type=_COUNT, help="Score in this many processes."),
    click.option("--timeout", type=_SECONDS, help="Seconds after which one candidate is given up."),
    click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster."),
    click.option("--checkpoint", type=_FILE, help="Save to this file, and resume from it."),
    click.option("--history", type=_FILE, help="Write each generation's figures to a .csv or .jsonl file."),
]


@frozen
class Searching:
    algorithm: str | None
    population: int | None
    evaluations: int | None
    generations: int | None
    seconds: float | None
    stall: int | None
    stop_at: float | None
    seed: int | None
    initial: tuple[str, ...]
    no_cache: bool
    workers: int | None
    timeout: float | None
    scheduler: str | None
    checkpoint: Path | None
    history: Path | None

    def run(self, search: Callable[..., Found], metric: str) -> Found:
        """Call something that takes the options of `agdsl.search`. After Ctrl-C, give what it had found."""
        if self.history:
            history_format(self.history)
            if not self.history.parent.is_dir():
                raise click.BadParameter(f"there is no folder {self.history.parent}", param_hint="--history")
        with ExitStack() as stack:
            options = self._options() | {"callback": stack.enter_context(_progress(metric))}
            if self.scheduler:
                options["executor"] = stack.enter_context(_client(self.scheduler))
            stack.enter_context(redirect_stdout(sys.stderr))  # What a fitness prints is no result.
            try:
                return search(**options)
            except Interrupted as interrupted:
                if interrupted.result is None:
                    raise
                found: Found = interrupted.result
                return found
            except Error as error:
                if isinstance(error.result, Result):
                    click.echo(
                        f"best before the error ({metric} {error.result.fitness}): {error.result.best.text}"
                    )
                raise

    def _options(self) -> dict[str, Any]:
        """Only those that were given, so that the search's own defaults hold."""
        options = asdict(self, recurse=False) | {
            "target": self.stop_at,
            "cache": False if self.no_cache else None,
        }
        for name in ("population", "stop_at", "no_cache", "scheduler", "history"):
            del options[name]
        if self.algorithm or self.population:
            algorithm = getattr(agdsl, ALGORITHMS[self.algorithm or "ge"])()
            size = "ants" if hasattr(algorithm, "ants") else "population"
            options["algorithm"] = (
                evolve(algorithm, **{size: self.population}) if self.population else algorithm
            )
        return {name: value for name, value in options.items() if value not in (None, ())}

    def finish(self, result: Result) -> None:
        """The last thing that a run does."""
        if self.history:
            result.write_history(self.history)
        if result.stopped == "interrupted":
            sys.exit(130)


def searching_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options of a search, which reach the command as one `searching`."""

    @wraps(command)
    def with_searching(**given: Any) -> None:
        searching = Searching(**{field.name: given.pop(field.name) for field in fields(Searching)})
        command(searching=searching, **given)

    decorated: Callable[..., None] = with_searching
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def summary(result: Result) -> str:
    """How the search stopped, and what became of the candidates that gave no score."""
    counts = {name.replace("_", " "): count for name, count in asdict(result.counts).items() if count}
    rest = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    effort = f"{result.evaluations:,} evaluations in {result.seconds:.1f} s, seed {result.seed}"
    return f"stopped: {result.reason} ({effort})" + f"\ncandidates: {rest}" * bool(rest)


def summary_record(result: Result) -> dict[str, Any]:
    names = ("fitness", "evaluations", "generations", "seconds", "stopped", "seed")
    return {name: getattr(result, name) for name in names} | {"counts": asdict(result.counts)}


@contextmanager
def _progress(metric: str) -> Iterator[Callable[[Result], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def line(text: str) -> Text:
        return Text(
            "".join(c if c.isprintable() else " " for c in text[:400]), no_wrap=True, overflow="ellipsis"
        )

    with Live(line("starting"), console=Console(stderr=True), transient=True, refresh_per_second=8) as live:

        def update(result: Result) -> None:
            fitness = result.fitness if isinstance(result.fitness, tuple) else f"{result.fitness:.6g}"
            figures = f"{result.seconds:5.1f} s  {result.evaluations:,} evaluations  {metric} {fitness}"
            live.update(line(f"{figures}  {result.best.text}"))

        yield update


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    try:
        return Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise click.ClickException(f"cannot reach a Dask scheduler at {address}: {error}") from error
