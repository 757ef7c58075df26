"""Turning a checkpoint of release 0.1.0 into one of format 2."""

from collections.abc import Sequence
from typing import Any

from agdsl.engine.trace import Step
from agdsl.searching.ask_tell import Search

_EVOLUTION = {
    "population": 100,
    "tournament": 6,
    "selection": "tournament",
    "replacement": "generational",
    "elitism": 1.0,
    "distinct": True,
    "restart": 15,
    "initialisation": "ptc2",
}
_DEFAULTS: dict[str, dict[str, Any]] = {  # those that were not None
    "GE": _EVOLUTION | {"wraps": 0},
    "GGGP": _EVOLUTION | {"crossover": 0.7},
    "TAG3P": _EVOLUTION | {"crossover": 0.4, "linear": False, "max_length": 20},
    "AntTAG": {"ants": 15, "crossovers": 35, "rho": 0.7, "floor": 0.15, "restart": 4}
    | {"linear": False, "mu": 0.001, "max_length": 20},
    "ParetoGE": {"max_complexity": 120},
}


def migrate(old: dict[str, Any]) -> dict[str, Any]:
    fixed, settings = {}, {}
    for name, value in old["identity"].items():
        if name.endswith(" setting") and name not in ("maximize setting", "cache setting"):
            settings[name.removesuffix(" setting")] = value
        else:
            fixed[name] = value
    defaults = _DEFAULTS.get(fixed["algorithm"], {})
    params = fixed.pop("set of params")
    return {
        "grammar": {"params": params, "given": None, "computed": {}},
        "identity": {
            "fixed": fixed | {"number of islands": 1},
            "settings": settings,
            "chosen": [name for name, value in settings.items() if value != defaults.get(name)],
        },
        "fitness": None,
        "state": _state(old["state"], settings) | _strategy(old["state"]["strategy"], fixed["algorithm"]),
    }


def _state(old: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    evaluations, misses, improved_at, seconds, width = old["tallies"]
    records = old["records"]
    leaders = [records["best"], *records["pareto"], *(packed for _, packed in records["sizes"])]
    return {
        "evaluations": evaluations,
        "seconds": seconds,
        "progress": [misses, improved_at, 0],
        "shape": [width, "lexicase" in str(settings.get("selection"))],
        "counts": old["counts"],
        "cache": [],
        "old cache": old["cache"],
        "history": {"records": records["history"], "stride": records["stride"]},
        "leaders": list(filter(None, leaders)),
        "random": old["random"],
        "batch": old["batch"] or None,
    }


def _strategy(old: Any, algorithm: str) -> dict[str, Any]:
    """A user's algorithm reads its own state. Of ours, a new run adopts the population."""
    if algorithm not in _DEFAULTS:
        return {"strategy": old}
    if algorithm == "ParetoGE":
        generation, population = old["generation"], [packed for packed, _ in old["members"]]
    elif "times" in old:
        generation, population = old["times"][0], old["ants"][0]
    else:
        generation, population = old["tallies"][0], old["ants" if algorithm == "AntTAG" else "members"]
    return {"generation": generation, "population": population}


class _Replay:
    """A chooser that makes the given choices."""

    def __init__(self, choices: Sequence[int]) -> None:
        self._choices = choices
        self._made: dict[int, int] = {}  # by the step's index, since the engine may begin again

    def choose(self, step: Step) -> int:
        return self._choices[self._made.setdefault(step.index, len(self._made))] if step.point.reads else 0


def with_cache(state: dict[str, Any], run: Search) -> dict[str, Any]:
    """Fill the search's cache from an old one, whose keys were texts or choices. That takes the grammar."""
    if state.get("old cache") and run.cache:
        engine = run.grammar.engine
        for keys, scores in state["old cache"][1:]:
            if keys and not isinstance(keys[0], str):
                keys = [engine.derive_with(_Replay(choices))[0].normal_genome for choices in keys]
            run.cache.put(keys, [tuple(score) if isinstance(score, list) else score for score in scores])
    return state
