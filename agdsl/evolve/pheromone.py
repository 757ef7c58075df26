"""Pheromone: as a result shows it: by tree name, and as a picture."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from agdsl.analysis.trees import Address
from agdsl.errors import UsageError, missing_extra

START, STOP = "start", "stop"
MOST_DRAWN = 48  # rows, and columns
LABEL_WIDTH = 40

TreeChances = dict[Address, dict[str, float]]
Chances = dict[str, TreeChances]


class Pheromone(Mapping[str, TreeChances]):
    """`pheromone[tree][address][choice]` is the chance that an ant in that tree makes that choice there."""

    def __init__(self, table: Chances) -> None:
        self._table = table

    def __getitem__(self, tree: str) -> TreeChances:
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
        rows = {f"{tree} at {at}": row for tree in self for at, row in self[tree].items()}
        strongest: dict[str, float] = {}
        for row in rows.values():
            strongest |= {choice: max(chance, strongest.get(choice, 0)) for choice, chance in row.items()}
        names, choices = _most({name: max(row.values()) for name, row in rows.items()}), _most(strongest)
        figure = Figure(figsize=(4.5 + 0.26 * len(choices), 2.5 + 0.22 * len(names)), layout="constrained")
        kind = Path(path).suffix[1:].lower()
        if kind not in figure.canvas.get_supported_filetypes():
            raise UsageError(f"a picture is saved as a .png, .svg or .pdf file, not {os.fspath(path)}")
        axes = figure.add_subplot(facecolor="0.85")  # Grey shows where a choice is not on offer.
        cells = [[rows[name].get(choice, float("nan")) for choice in choices] for name in names]
        image = axes.imshow(cells or [[float("nan")]], cmap="Blues", vmin=0, aspect="auto")
        axes.set_xticks(
            range(len(choices)), map(_short, choices), rotation=90, parse_math=False, usetex=False
        )
        axes.set_yticks(range(len(names)), map(_short, names), parse_math=False, usetex=False)
        shown = f": {len(names)} of {len(rows)} rows" if len(names) < len(rows) else ""
        axes.set(title=f"Pheromone{shown}", xlabel="choice", ylabel="tree and address")
        figure.colorbar(image, label="chance")
        figure.savefig(path, format=kind)


def _most(strength: dict[str, float]) -> list[str]:
    kept = set(sorted(strength, key=lambda name: -strength[name])[:MOST_DRAWN])
    return [name for name in strength if name in kept]


def _short(label: str) -> str:
    return label if len(label) <= LABEL_WIDTH else f"{label[: LABEL_WIDTH - 13]}...{label[-10:]}"
