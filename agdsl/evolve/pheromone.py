"""Pheromone: as ants lay it, by tree name, and as a picture."""

import os
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from agdsl.analysis.trees import Address
from agdsl.errors import UsageError, missing_extra
from agdsl.evolve.walker import Odds
from agdsl.tag.moves import Hole, Visit

START, STOP = "start", "stop"
MOST_DRAWN = 48  # rows, and columns
LABEL_WIDTH = 40

Row = dict[Address, dict[str, float]]
Table = dict[str, Row]


class Pheromone(Mapping[str, Row]):
    """`pheromone[tree][address][choice]` is the chance that an ant in that tree makes that choice there."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def __getitem__(self, tree: str) -> Row:
        return self._table[tree]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"Pheromone({', '.join(self)})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Draw the table into a file, such as a `.png` or an `.svg`. Of a large one, the strongest trails."""
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise missing_extra("a picture of the pheromone", "plot") from None
        rows = {f"{tree} at {at}": row for tree, each in self.items() for at, row in each.items()}
        strongest: dict[str, float] = {}
        for row in rows.values():
            strongest |= {choice: max(chance, strongest.get(choice, 0)) for choice, chance in row.items()}
        names, choices = _most({name: max(row.values()) for name, row in rows.items()}), _most(strongest)
        figure = Figure(figsize=(4.5 + 0.26 * len(choices), 2.5 + 0.22 * len(names)), layout="constrained")
        if (kind := Path(path).suffix[1:].lower()) not in figure.canvas.get_supported_filetypes():
            raise UsageError(f"a picture is saved as a .png, .svg or .pdf file, not {os.fspath(path)}")
        axes = figure.add_subplot(facecolor="0.85")  # Grey shows where a choice is not on offer.
        cells = [[rows[name].get(choice, float("nan")) for choice in choices] for name in names]
        image = axes.imshow(cells or [[float("nan")]], cmap="Blues", vmin=0, aspect="auto")
        axes.set_xticks(
            range(len(choices)), map(_short, choices), rotation=90, parse_math=False, usetex=False
        )
        axes.set_yticks(range(len(names)), map(_short, names), parse_math=False, usetex=False)
        shown = f": {len(names)} of {len(rows)} rows" * (len(names) < len(rows))
        axes.set(title=f"Pheromone{shown}", xlabel="choice", ylabel="tree and address")
        figure.colorbar(image, label="chance")
        figure.savefig(path, format=kind)


class Trails:
    """One colony's odds for every hole. They start as the priors, and never fall below a share of those."""

    def __init__(self, priors: list[Odds]) -> None:
        self.priors, self.odds = priors, list(priors)
        self._visited: dict[int, None] = {}

    def lay(self, visits: list[Visit], rho: float, floor: float) -> None:
        """Move each row that was visited towards the choices made. No score enters, so no scale matters."""
        taken: dict[int, list[int]] = {}
        for visit in visits:
            if visit.move:
                taken.setdefault(visit.hole.number, []).append(visit.move.number)
        for hole, moves in taken.items():
            prior = self.priors[hole]
            laid, each = [0.0] * len(prior), (1 - rho) * (1 - floor) * prior[-1] / len(moves)
            for move in moves:
                laid[move] += each
            least = (1 - rho) * floor
            rows = zip(self.odds[hole], prior, accumulate(laid), strict=True)
            self.odds[hole] = [rho * old + least * first + new for old, first, new in rows]
            self._visited[hole] = None

    def save(self) -> Any:
        return [[hole, self.odds[hole]] for hole in self._visited]

    def restore(self, saved: Any) -> None:
        for hole, odds in saved:
            self.odds[hole], self._visited[hole] = odds, None

    def by_name(self, holes: list[Hole]) -> Pheromone:
        table: Table = {}
        for number in sorted(self._visited):
            hole, odds = holes[number], self.odds[number]
            row = table.setdefault(hole.owner, {})[hole.address] = dict.fromkeys(
                (x.name for x in hole.moves), 0.0
            )
            for move, (low, high) in zip(hole.moves, pairwise([0.0, *odds]), strict=True):
                row[move.name] += (high - low) / odds[-1]
        return Pheromone(table)


def _most(strength: dict[str, float]) -> list[str]:
    kept = set(sorted(strength, key=lambda name: -strength[name])[:MOST_DRAWN])
    return [name for name in strength if name in kept]


def _short(label: str) -> str:
    return label if len(label) <= LABEL_WIDTH else f"{label[: LABEL_WIDTH - 13]}...{label[-10:]}"
