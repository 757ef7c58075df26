"""What a search found, and how it went."""

import csv
import json
import os
from html import escape
from pathlib import Path
from typing import Any, Literal

from attrs import asdict, define, field, fields, frozen

from agdsl.engine.derivation import Derivation
from agdsl.errors import UsageError
from agdsl.evolve.algorithm import Fitness
from agdsl.jsonable import jsonable

Stop = Literal[
    "target", "evaluations", "generations", "seconds", "stall", "exhausted", "callback", "interrupted"
]

_EXPLANATIONS: dict[Stop | None, str] = {
    None: "still running",
    "target": "reached the target",
    "evaluations": "used its budget of evaluations",
    "generations": "used its budget of generations",
    "seconds": "used its time",
    "stall": "stalled with no improvement",
    "exhausted": "found nothing new for a long time",
    "callback": "was stopped by its callback",
    "interrupted": "was interrupted",
}


@define
class Counts:
    """Candidates that cost no evaluation, and evaluations that gave no usable score."""

    unmapped: int = 0  # ran out of codons, or passed a limit
    vetoed: int = 0  # a guard's veto reached the root
    cached: int = 0
    failed: int = 0  # not a number, or infinitely bad; it includes the next two
    crashed: int = 0
    timed_out: int = 0


@frozen
class Generation:
    generation: int
    evaluations: int
    best: Fitness  # so far
    mean_size: float  # of the last batch, in characters
    seconds: float = field(eq=False)


@frozen(kw_only=True, repr=False)
class Result:
    best: Derivation
    fitness: Fitness
    evaluations: int
    generations: int
    seconds: float
    stopped: Stop | None
    counts: Counts
    history: list[Generation]
    front: list[tuple[Derivation, Fitness]]  # the Pareto front, or a problem's best of each size
    seed: int
    learnt: Any = None  # the pheromone, under AntTAG

    @property
    def reason(self) -> str:
        """How the search stopped, in words."""
        return _EXPLANATIONS[self.stopped]

    def write_history(self, path: str | os.PathLike[str]) -> None:
        """Write a `.csv` or a `.jsonl` file."""
        suffix = history_format(path)
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            if suffix == ".jsonl":
                file.writelines(json.dumps(jsonable(asdict(each))) + "\n" for each in self.history)
                return
            width = len(self.fitness) if isinstance(self.fitness, tuple) else 0
            best = [f"best_{number + 1}" for number in range(width)] or ["best"]
            writer = csv.writer(file)
            writer.writerow(
                [each for f in fields(Generation) for each in (best if f.name == "best" else [f.name])]
            )
            for each in self.history:
                scores = each.best if isinstance(each.best, tuple) else [each.best] * len(best)
                writer.writerow([each.generation, each.evaluations, *scores, each.mean_size, each.seconds])

    def __repr__(self) -> str:
        figures = f"fitness={self.fitness}, evaluations={self.evaluations}"
        return f"Result({self.best.text!r}, {figures}, {self.reason})"

    def _repr_html_(self) -> str:
        rows = {
            "best": self.best.text,
            "fitness": self.fitness,
            "evaluations": self.evaluations,
            "search": self.reason,
        }
        cells = "".join(
            f'<tr><th>{name}</th><td><pre style="text-align: left">{escape(str(value))}</pre></td></tr>'
            for name, value in rows.items()
        )
        return f"<table>{cells}</table>"


def history_format(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".jsonl"):
        raise UsageError(f"a history is written to a .csv or a .jsonl file, not {os.fspath(path)}")
    return suffix
