"""From a search's best formulas to those worth showing: pruned, their constants rounded, and one picked."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter, itemgetter

from agdsl.engine.derivation import Derivation
from agdsl.evolve.pareto import staircase
from agdsl.formula.tokens import decimals
from agdsl.grammar import Grammar
from agdsl.regression.model import Model
from agdsl.regression.problem import Regression
from agdsl.regression.scaling import dot

_PRUNINGS, _REFITS = 60, 6  # tried in each round, as they are and with their constants fitted again


def front_of(models: Iterable[Model], problem: Regression, least_gain: float = 1e-6) -> tuple[Model, ...]:
    """Smallest first, each more accurate than the one before by that share, and by more than rounding."""
    front: list[Model] = []
    for model in staircase(models, attrgetter("size"), attrgetter("error")):
        if not front or max(model.error, problem.exact) < front[-1].error * (1 - least_gain):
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
    [derivation, _] = _best_first([derivation, problem.fitted(derivation)], problem)
    return _with_round_numbers(_pruned(derivation, grammar, problem), problem)


def _pruned(derivation: Derivation, grammar: Grammar, problem: Regression) -> Derivation:
    while True:
        prunings = list(_prunings(derivation, grammar, problem))
        refitted = map(problem.fitted, _best_first(prunings, problem)[:_REFITS])
        smaller = _as_good(prunings, derivation, problem) or _as_good(refitted, derivation, problem)
        if not smaller:
            return derivation
        derivation = min(smaller, key=problem.size)


def _with_round_numbers(derivation: Derivation, problem: Regression) -> Derivation:
    """Each number that is nearly a whole or a half becomes that, if the others can make up for it."""
    fixed: dict[int, float] = {}
    values = [real.value for real in derivation.reals]
    for index in sorted(range(len(values)), key=lambda index: abs(values[index] - round(values[index]))):
        value, low, high = derivation.reals[index]
        for simple in dict.fromkeys([round(value), round(2 * value) / 2]):
            if low <= simple <= high and abs(simple - value) < 0.15:
                rounded = problem.fitted(derivation, fixed | {index: simple})
                if _as_good([rounded], derivation, problem):
                    derivation, fixed[index] = rounded, simple
                    break
    return derivation


def _best_first(derivations: list[Derivation], problem: Regression) -> list[Derivation]:
    ranked = sorted(zip(problem.score(derivations), derivations, strict=True), key=itemgetter(0))
    return [derivation for _, derivation in ranked]


def _as_good(candidates: Iterable[Derivation], current: Derivation, problem: Regression) -> list[Derivation]:
    """Those whose error grows by less than their nodes save, or than a constant's two standard errors."""
    valid, rows = [candidate for candidate in candidates if candidate.valid], _rows(problem)
    error_now, *errors = (_log_squared(error, problem) for error in problem.score([current, *valid]))
    size_now, *sizes = problem.sizes([current, *valid])
    good = []
    for candidate, error, size in zip(valid, errors, sizes, strict=True):
        saving = max((size_now - size) * math.log(rows) / 2, 4)
        if error <= error_now + min(saving / rows, 0.1):
            good.append(candidate)
    return good


def _prunings(derivation: Derivation, grammar: Grammar, problem: Regression) -> Iterator[Derivation]:
    """The derivation with a node replaced by one below it, least changed first.

    One of another rule is tried as the first alternative, which by custom is the plainest.
    """
    tree, size = derivation.flat, problem.size(derivation)
    genome, rules = tree.genome, set(map(id, grammar.engine.graph.rules.values()))
    nodes, cuts = [subtree for subtree in tree.subtrees if subtree[0] in rules], set()
    for at, kept in enumerate(nodes):
        nearest_by_rule = {above[0]: above for above in reversed(nodes[at + 1 :]) if above[1] <= kept[1]}
        for cut in nearest_by_rule.values():
            first_alternative = () if cut[0] == kept[0] else (0,)
            cuts.add((*genome[: cut[1]], *first_alternative, *genome[kept[1] : kept[2]], *genome[cut[2] :]))
    mapped = (grammar.engine.map_exactly(list(cut)) for cut in sorted(cuts, key=lambda cut: (-len(cut), cut)))
    return islice((pruned for pruned in mapped if pruned.valid and problem.size(pruned) < size), _PRUNINGS)


def _log_squared(error: float, problem: Regression) -> float:
    return math.log(max(error, problem.exact, 1e-300)) * (1 if problem.metric == "mse" else 2)


def _rows(problem: Regression) -> float:
    """How many rows of equal weight the data is worth."""
    return 1 / dot(problem.weights, problem.weights)
