"""What a resumed search must share with the saved one, and the checks that it does."""

import hashlib
import json
import math
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import cloudpickle

from agdsl import ir
from agdsl.errors import CheckpointError
from agdsl.evolve.algorithm import Fitness, Individual
from agdsl.searching.ask_tell import Search
from agdsl.searching.scoring import Scorer

SPOT_CHECKS = 8

_DIGESTED = ("grammar", "data set or fitness", "set of initial solutions")


def grammar_digest(definition: ir.Grammar) -> str:
    return digest([definition.source, definition.start, len(definition.rules)])


def identity(run: Search, islands: int) -> dict[str, Any]:
    """Budgets, the target and workers are left out, since they may change."""
    kind = type(run.algorithm)
    fields = attrs.fields(kind) if attrs.has(kind) else ()
    defaults = {field.name: field.default for field in fields if field.name != "generations"}
    settings = {name: getattr(run.algorithm, name) for name in defaults}
    described = {
        "fixed": {
            "grammar": grammar_digest(run.grammar.definition),
            "data set or fitness": digest(getattr(run.problem, "fingerprint", str)()),
            "set of initial solutions": digest([solution.genome for solution in run.known]),
            "algorithm": kind.__name__,
            "seed": run.seed,
            "maximize setting": run.maximize,
            "cache setting": run.cache is not None,
            "number of islands": islands,
        },
        "settings": settings,
        "chosen": [name for name in settings if _canonical(settings[name]) != _canonical(defaults[name])],
    }
    return dict(json.loads(json.dumps(described, default=_canonical)))


def compare(then: dict[str, Any], now: dict[str, Any], path: Path) -> None:
    """Of the settings, only those count that were chosen, then or now, so that defaults may change."""
    pairs = {name: (was, now["fixed"][name]) for name, was in then["fixed"].items()}
    for name in then["chosen"] + now["chosen"]:
        if name in then["settings"] and name in now["settings"]:
            pairs[f"{name} setting"] = then["settings"][name], now["settings"][name]
    for name, (was, value) in pairs.items():
        if was != value:
            detail = "" if name in _DIGESTED else f" ({was!r} then, {value!r} now)"
            raise CheckpointError(f"the checkpoint {path} is of a search with another {name}{detail}")


def fitness_digest(fitness: Any) -> str:
    """Changes with most changes to a fitness: to its code, to what that refers to, to a program's files."""
    function = getattr(fitness, "score", getattr(fitness, "function", fitness))
    found = hashlib.sha256(type(fitness).__name__.encode())
    module = getattr(function, "__module__", "__main__")  # Code from any other is pickled only by its name.
    files = [] if module == "__main__" else [getattr(sys.modules.get(module), "__file__", None) or ""]
    if not (any(files) and hasattr(fitness, "score") and hasattr(fitness, "fingerprint")):
        with suppress(Exception):  # Not everything pickles.
            found.update(cloudpickle.dumps(fitness))
    for name in (*files, *getattr(fitness, "words", ())):
        with suppress(OSError):
            found.update(Path(name).read_bytes() if Path(name).is_file() else b"")
    return found.hexdigest()


def check_scores(run: Search, saved: list[Individual], scorer: Scorer, changed: bool, path: Path) -> None:
    """Score again all that a result shows, and a spread of the rest; all of it, if the fitness has `changed`.

    A change may only have mended a fault, so what counts is whether the scores are alike.
    """

    def scores(individuals: list[Individual]) -> list[Fitness]:
        batch = [individual.derivation for individual in individuals]
        found = zip(scorer(batch), batch, strict=True)
        return [run.goal.fitness(score, derivation.text) for score, derivation in found]

    by_loss = sorted({one.loss: one for one in saved}.values(), key=lambda individual: individual.loss)
    spread = by_loss[:: -math.ceil(len(by_loss) / SPOT_CHECKS)]
    checked = saved if changed else list(dict.fromkeys(run.leaders.all() + spread))
    checked = [one for one in checked if one.fitness == one.fitness]  # A crash need not come again.
    found = dict(zip(checked, scores(checked), strict=True))
    differing = [one for one in checked if found[one] == found[one] and not _alike(one.fitness, found[one])]
    if not differing:
        return
    suspects = differing[:SPOT_CHECKS]
    if run.cache and all(map(_alike, map(found.get, suspects), scores(suspects))):  # So it is not noise.
        first = differing[0]
        raise CheckpointError(
            f"the checkpoint {path} is of another fitness: {first.derivation.text!r:.200} "
            f"scored {first.fitness} then, and scores {found[first]} now"
        )
    rest = [individual for individual in saved if individual not in found]
    run.rescored(checked + rest, [*found.values(), *scores(rest)])
    run.doubt()


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return all(map(_alike, one, other))
    if isinstance(one, float) and isinstance(other, float):
        # Errors near zero are mostly rounding, which differs between machines.
        return math.isclose(one, other, rel_tol=1e-7, abs_tol=1e-20) or (one != one and other != other)
    return bool(one == other)


def digest(value: Any) -> str:
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def _canonical(value: Any) -> str:
    """Text that is the same in every process, whatever the addresses of objects and the order of sets."""
    if isinstance(value, dict):
        return f"{{{_canonical(list(value.items()))}}}"
    if isinstance(value, (set, frozenset)):
        return f"{{{', '.join(sorted(map(_canonical, value)))}}}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(_canonical, value))}]"
    if hasattr(value, "tolist"):  # NumPy's repr leaves out the middle of an array.
        return _canonical(value.tolist())
    return ascii(value) if isinstance(value, str) else re.sub(r" at 0x[0-9a-fA-F]+", "", ascii(value))
