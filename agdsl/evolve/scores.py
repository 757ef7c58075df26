"""From what a fitness function returns to the losses that algorithms compare."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from agdsl.errors import FitnessError, UsageError
from agdsl.evolve.algorithm import Fitness, Individual


class Lost(float):
    """The score of a candidate whose worker crashed or ran out of time."""

    cause = ""


def lost(cause: str) -> Lost:
    score = Lost("nan")
    score.cause = cause
    return score


class Goal:
    def __init__(self, maximize: bool | Sequence[bool], target: Fitness | None, per_case: bool) -> None:
        self._signs = [-1 if each else 1 for each in maximize] if isinstance(maximize, Sequence) else None
        self._sign = self._signs[0] if self._signs else -1 if maximize else 1
        self._per_case = per_case
        self.width = None if self._signs is None else len(self._signs)  # 0 for a plain number
        self._targets = [] if target is None else list(target) if isinstance(target, Iterable) else [target]

    def fitness(self, score: Any, text: str | None) -> Fitness:
        """The score as plain numbers, in the same shape as every other."""
        if self.width == 0 and (isinstance(score, float) or type(score) is int):
            return score if type(score) is int else float(score)
        try:
            if isinstance(score, (str, bytes, dict, set)):
                raise TypeError
            sequence = isinstance(score, Iterable) and getattr(score, "ndim", None) != 0
            numbers = tuple(map(_number, score)) if sequence else _number(score)
        except (TypeError, ValueError):
            raise FitnessError(f"the fitness of {text!r} is {score!r:.80}, not a number or numbers") from None
        if isinstance(numbers, tuple) and len(numbers) == 1 and not self._per_case:
            numbers = numbers[0]  # as DEAP's fitness functions return it
        width = len(numbers) if isinstance(numbers, tuple) else 0
        if not width and numbers != numbers:
            return math.nan
        if numbers == () or (self._per_case and not width):
            wanted = "lexicase selection needs an error for each case" if self._per_case else "that is empty"
            raise FitnessError(f"the fitness of {text!r} is {score!r}, and {wanted}")
        if self.width is None or (self.width, width) == (1, 0):
            self.width = width
        if width != self.width:
            raise FitnessError(f"the fitness of {text!r} has {width or 1} numbers, not {self.width or 1}")
        if len(self._targets) > (1 if self._per_case else width or 1):
            raise UsageError(f"the target has {len(self._targets)} numbers, which is more than the fitness")
        return numbers

    def assign(self, individual: Individual, fitness: Fitness) -> None:
        individual.fitness = fitness
        if not isinstance(fitness, tuple):
            individual.loss, individual.losses = self._sign * fitness if fitness == fitness else math.inf, ()
            return
        signs = self._signs or [self._sign] * len(fitness)
        losses = tuple([sign * x if x == x else math.inf for sign, x in zip(signs, fitness, strict=True)])
        if not self._per_case and any(x != x for x in fitness):
            losses = (math.inf,) * len(losses)
        total = math.inf if math.inf in losses else sum(losses)
        individual.loss, individual.losses = total if self._per_case else losses[0], losses

    def is_reached(self, individual: Individual) -> bool:
        """A single target is for the first objective, or for the sum over cases."""
        if not self._targets or individual.loss == math.inf:
            return False
        losses = individual.losses if len(self._targets) > 1 else [individual.loss]
        signs = self._signs or [self._sign] * len(losses)
        return all(x <= sign * target for x, sign, target in zip(losses, signs, self._targets, strict=False))


def _number(value: Any) -> float:
    if isinstance(value, (str, bytes)):
        raise TypeError
    return int(value) if isinstance(value, Integral) else float(value)
