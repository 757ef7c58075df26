"""Column names as identifiers that formulas can use."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence

from agdsl.formula.operators import MODULES, OPERATORS


def identifiers(labels: Sequence[str], reserved: Collection[str] = ()) -> tuple[str, ...]:
    """A distinct identifier for each label: `mass (kg)` is `mass_kg`, `2020` is `x2020`."""
    wanted = [_identifier(label, index, reserved) for index, label in enumerate(labels)]
    # A label that needs no change keeps its name, wherever it stands.
    owners = {name: index for index, name in reversed(list(enumerate(wanted))) if name == labels[index]}
    for index, stem in enumerate(wanted):
        count = 1
        while owners.setdefault(wanted[index], index) != index:
            count += 1
            wanted[index] = f"{stem.rstrip('_')}_{count}"
    return tuple(wanted)


def _identifier(label: str, index: int, reserved: Collection[str]) -> str:
    name = unicodedata.normalize("NFKC", label)  # as Python reads identifiers
    if not (name.isidentifier() and re.fullmatch(r"\w+", name)):
        kept = "".join(c if c.isalnum() and f"x{c}".isidentifier() else " " for c in name)
        name = "_".join(kept.split()) or f"x{index}"
    if not name.isidentifier():
        name = f"x{name}"
    taken = keyword.iskeyword(name) or name in OPERATORS or name in MODULES or name in reserved
    return f"{name}_" if taken else name
