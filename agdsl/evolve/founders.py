"""First populations: random, ramped half-and-half and PTC2. All are valid under the guards, and distinct."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Literal

from agdsl.engine.choosers import Follower, Plan, Sampler
from agdsl.engine.derivation import Derivation
from agdsl.engine.machine import Engine
from agdsl.engine.points import Choice, ChoicePoint, Count
from agdsl.engine.sampling import sample
from agdsl.engine.trace import Chooser, Step
from agdsl.errors import SampleError

Method = Literal["random", "ramped", "ptc2"]
METHODS = ("random", "ramped", "ptc2")
RAMP = 6  # depths above the least, where no greatest is given
PTC2_STEPS = 30  # above the least size
FULL_STEPS = 2000  # a full tree of a bushy grammar would otherwise be millions of nodes


def founders(
    engine: Engine, rng: Random, count: int, method: Method, max_depth: int | None
) -> list[tuple[Derivation, list[Step]]]:
    """Up to `count` derivations with their steps; fewer where the language offers no more."""
    least = int(min(engine.graph.start.depth, engine.max_steps))
    depths = range(min(least + 1, max_depth or least + 1), (max_depth or least + RAMP) + 1)
    found: dict[tuple[int, ...], tuple[Derivation, list[Step]]] = {}
    attempts = misses = 0
    while len(found) < count and misses < 100:
        first: Callable[[], Chooser] | None = None
        if method == "ramped":
            kind = Full if attempts // len(depths) % 2 else Sampler
            depth = depths[attempts % len(depths)]
            first = partial(kind, rng, engine.max_steps, depth, FULL_STEPS, FULL_STEPS)
        elif method == "ptc2":
            first = partial(_ptc2, engine, rng, max_depth)
        attempts += 1
        try:
            derivation, trace = sample(engine, rng, max_depth, first)
        except SampleError:
            if not found:
                raise
            break
        misses = misses + 1 if derivation.choices in found else 0
        found.setdefault(derivation.choices, (derivation, trace.steps))
    return list(found.values())


class Full(Sampler):
    """Takes an alternative that can grow wherever the depth allows one."""

    def among(self, step: Step, weights: Sequence[int]) -> int:
        assert isinstance(step.point, Choice)
        growing = [weight * option.grows for weight, option in zip(weights, step.point.options, strict=True)]
        return super().among(
            step, growing if any(growing) and step.point.name and not step.failures else weights
        )


def _ptc2(engine: Engine, rng: Random, max_depth: int | None) -> Chooser:
    """Luke's PTC2: expand open points in random order up to a random size, then close the rest quickly."""
    start = engine.graph.start
    room = 1 + int(rng.random() * PTC2_STEPS)
    above: dict[int, Plan] = {}
    frontier: list[tuple[dict[int, Plan], int, ChoicePoint, int]] = (
        [(above, 0, start, 0)] if start.grows else []
    )
    while frontier and room > 0:
        siblings, place, point, depth = frontier.pop(int(rng.random() * len(frontier)))
        if isinstance(point, Choice):
            fitting = [
                (1 if option.weight is None else option.weight)
                * (not max_depth or depth + option.depth <= max_depth)
                for option in point.options
            ]
            growing = [weight * option.grows for weight, option in zip(fitting, point.options, strict=True)]
            if not any(fitting):
                continue
            [choice] = rng.choices(range(len(fitting)), growing if any(growing) else fitting)
            parts, added = point.options[choice].parts, point.options[choice].size - point.size
        elif isinstance(point, Count) and point.item and point.options:
            choice = int(rng.random() * min(len(point.options), room + 1))
            parts, added = dict.fromkeys(range(point.options[choice]), point.item), choice * point.item.size
        else:
            continue
        room -= max(int(min(added, room)), 0) if added else 0
        siblings[place] = plan = Plan(point, choice, {})
        frontier += [
            (plan.children, at, part, depth + bool(point.name)) for at, part in parts.items() if part.grows
        ]
        room -= rng.random() < 0.05  # so that a cycle of alternatives that add nothing ends too
    closer = Sampler(rng, engine.max_steps, max_depth, least=0)
    return Follower(above[0], closer, repair=True) if above else Sampler(rng, engine.max_steps, max_depth)
