"""From a search's best formulas to those worth showing: pruned, their constants rounded, and one picked."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from agdsl.engine.derivation import Derivation
from agdsl.formula.tokens import decimals
from agdsl.grammar import Grammar
from agdsl.regression.model import Model
from agdsl.regression.problem import Regression
from agdsl.regression.scaling import dot

_PRUNINGS, _REFITS = 60, 6  # tried in each round, as they are and with their constants fitted again


def front_of(models: Iterable[Model], problem: Regression) -> tuple[Model, ...]:
    """Smallest first, each more accurate than the one before by more than rounding."""
    front: list[Model] = []
    for model in sorted(models, key=lambda model: (model.size, model.error)):
        if not front or max(model.error, problem.exact) < front[-1].error * (1 - 1e-6):
            front.append(model)
    return tuple(front)


def constants_in(model: Model) -> int:
    """How many of its numbers look fitted."""
    return len(decimals(model.formula))


def pick(front: Sequence[Model], problem: Regression) -> Model:
    """The model that describes the data most briefly, counting both the formula and what it leaves over."""
    rows, worst = _rows(problem), _log_squared(front[0].error, problem)

    def length(model: Model) -> float:
        free = rows - constants_in(model)
        if free < 0.5:
            return math.inf
        # Each fitted constant hides about one row's share of the error.
        error = _log_squared(model.error, problem) + math.log(rows / free * problem.optimism(model))
        # The closer the fit, the more digits each constant needs.
        digits = constants_in(model) * max(worst - error, 0)
        return rows * error + digits + model.size * math.log(rows) / 2

    return min(front, key=length)


def polished(derivation: Derivation, grammar: Grammar, problem: Regression) -> Derivation:
    """Without the parts and the digits that the data cannot tell from noise. Every guard still holds."""
    derivation = min([derivation, problem.fitted(derivation)], key=lambda each: problem.score([each]))
    rows = _rows(problem)

    def passing(candidates: Iterable[Derivation]) -> list[Derivation]:
        """Those whose error grows by less than their nodes save, or a constant's two standard errors."""
        valid = [each for each in candidates if each.valid]
        now, *errors = (_log_squared(error, problem) for error in problem.score([derivation, *valid]))
        saved = ((problem.size(derivation) - problem.size(each)) * math.log(rows) / 2 for each in valid)
        allowed = (now + min(max(saving, 4) / rows, 0.1) for saving in saved)
        return [each for each, error, most in zip(valid, errors, allowed, strict=True) if error <= most]

    while pruned := list(_prunings(derivation, grammar, problem)):
        closest = sorted(zip(problem.score(pruned), pruned, strict=True), key=lambda pair: pair[0])[:_REFITS]
        if not (smaller := passing(pruned) or passing(problem.fitted(each) for _, each in closest)):
            break
        derivation = min(smaller, key=problem.size)
    fixed: dict[int, float] = {}
    values = [real.value for real in derivation.reals]
    for index in sorted(range(len(values)), key=lambda index: abs(values[index] - round(values[index]))):
        value, low, high = derivation.reals[index]
        for simple in dict.fromkeys([round(value), round(2 * value) / 2]):
            near = low <= simple <= high and abs(simple - value) < 0.15
            if near and (rounded := passing([problem.fitted(derivation, fixed | {index: simple})])):
                [derivation], fixed[index] = rounded, simple
                break
    return derivation


def _prunings(derivation: Derivation, grammar: Grammar, problem: Regression) -> Iterator[Derivation]:
    """The derivation with a node replaced by one below it, least changed first.

    One of another rule is tried as the first alternative, which by custom is the plainest.
    """
    tree, size = derivation.flat, problem.size(derivation)
    genome, rules = tree.genome, dict.fromkeys(point for point in tree.by_point if point.name)
    cuts = set()
    for kept in (subtree for subtree in tree.subtrees if subtree[0] in rules):
        for cut in filter(None, (tree.enclosing(kept, rule) for rule in rules)):
            first_alternative = () if cut[0] is kept[0] else (0,)
            cuts.add((*genome[: cut[1]], *first_alternative, *genome[kept[1] : kept[2]], *genome[cut[2] :]))
    mapped = (grammar.engine.map_exactly(list(cut)) for cut in sorted(cuts, key=lambda cut: (-len(cut), cut)))
    return islice((each for each in mapped if each.valid and problem.size(each) < size), _PRUNINGS)


def _log_squared(error: float, problem: Regression) -> float:
    return math.log(max(error, problem.exact, 1e-300)) * (1 if problem.metric == "mse" else 2)


def _rows(problem: Regression) -> float:
    """How many rows of equal weight the data is worth."""
    return 1 / dot(problem.weights, problem.weights)
