"""From data to a front of formulas, and the one to use."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import frozen

import agdsl
from agdsl.regression.model import Model
from agdsl.regression.problem import Regression


@frozen
class Discovery:
    result: Any
    front: tuple[Model, ...]  # smallest first, each more accurate than the one before
    model: Model  # the pick from the front


def discover(
    problem: Regression,
    grammar: Any = None,
    *,
    params: Mapping[str, Any] | None = None,
    seed: int | None = None,
    callback: Callable[..., Any] | None = None,
    **options: Any,
) -> Discovery:
    """Search for formulas. `grammar` is a path, a loaded Grammar, or None for the built-in one.

    A path is loaded with those of the problem's params that it declares, and `params` over them.
    `callback` and `options` (`algorithm`, `seconds`, `evaluations`, …) are those of `agdsl.search`.
    """
    api: Any = agdsl
    if not hasattr(grammar, "map"):
        path = grammar or api.example_path("regression")
        offered = {k: v for k, v in problem.params.items() if k in api.load(path).params}
        grammar = api.load(path, params={**offered, **(params or {})})
    result = api.search(grammar, problem, seed=seed, callback=callback, **options)
    front = tuple(problem.model(derivation) for derivation, _ in result.front)
    return Discovery(result, front, front[-1])
