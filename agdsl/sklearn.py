"""Symbolic regression as a scikit-learn estimator."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from agdsl import symbolic
from agdsl.errors import UsageError, missing_extra
from agdsl.formula import Array, Functions
from agdsl.regression import Regression, discover
from agdsl.symbolic.tidy import tidy

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import (
        _check_sample_weight,
        check_is_fitted,
        check_random_state,
        validate_data,
    )
except ImportError as error:
    raise missing_extra("agdsl.sklearn", "sklearn") from error

DEFAULT_EVALUATIONS = 50_000


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for y.

    Parameters
    ----------
    grammar : path or Grammar, default=None
        The formulas to search; by default the built-in grammar's, which have no pole in the data's range.
    seconds, evaluations : number, default=None
        Budgets; the first one reached ends the search. With neither, it makes 50,000 evaluations.
    random_state : int, RandomState or None, default=None
        The same integer gives the same formula, unless `seconds` ends the search.
    algorithm : GE, AntTAG, TAG3P or GGGP, default=None
    units, ranges : dict by column name, or list in column order, default=None
        Physical units such as "m/s^2", and (low, high) pairs in which formulas must stay finite.
        The columns of an array are named x0, x1, and so on.
    target_unit : str, default=None
    params : dict, default=None
        Values for the grammar's params.
    functions : dict, default=None
        Your own functions that the grammar's formulas call, by name.

    Attributes
    ----------
    formula_ : str
        The Python expression that `predict` evaluates.
    model_ : Model
    front_ : tuple of Model
        The most accurate formula of each size, smallest first.
    """

    def __init__(
        self,
        grammar: Any = None,
        *,
        seconds: float | None = None,
        evaluations: int | None = None,
        random_state: Any = None,
        algorithm: Any = None,
        units: Mapping[str, Any] | Sequence[Any] | None = None,
        target_unit: Any = None,
        ranges: Mapping[str, Any] | Sequence[Any] | None = None,
        params: Mapping[str, Any] | None = None,
        functions: Functions | None = None,
    ) -> None:
        self.grammar = grammar
        self.seconds = seconds
        self.evaluations = evaluations
        self.random_state = random_state
        self.algorithm = algorithm
        self.units = units
        self.target_unit = target_unit
        self.ranges = ranges
        self.params = params
        self.functions = functions

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        weights = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        names = list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])]))
        X, y, weights = _distinct_rows(X, y, weights)
        problem = Regression(
            X,
            y,
            names,
            weights=weights,
            functions=self.functions,
            ranges=_by_name(self.ranges, names, "ranges"),
            units=_by_name(self.units, names, "units"),
            target_unit=self.target_unit,
        )
        unbounded = self.evaluations is None and self.seconds is None
        found = discover(
            problem,
            self.grammar,
            params=self.params,
            seed=_seed(self.random_state),
            algorithm=self.algorithm,
            seconds=self.seconds,
            evaluations=DEFAULT_EVALUATIONS if unbounded else self.evaluations,
        )
        self.model_, self.front_ = found.model, found.front
        try:
            self.model_ = tidy(found.model, problem)
        finally:  # after Ctrl-C, the untidied formula stays
            self.formula_ = self.model_.formula
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def sympy(self) -> Any:
        """The formula as a SymPy expression, with a plain symbol for each column."""
        check_is_fitted(self)
        return symbolic.simplify(self.formula_, functions=self.functions)

    def latex(self) -> str:
        check_is_fitted(self)
        return symbolic.latex(self.formula_, functions=self.functions)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.seconds is not None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


def _distinct_rows(X: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Sorted, with repeats merged. A search turns on the last digit of a score, so this is what makes
    a weight of 2 the same as a row given twice, and the order of rows of no account."""
    if not weights.any():
        raise UsageError("every sample weight is zero")
    table = np.ascontiguousarray(np.column_stack([X, y])[weights > 0], dtype=float)
    rows, positions = np.unique(table.view(f"V{table[0].nbytes}").ravel(), return_inverse=True)
    table = rows.view(float).reshape(len(rows), -1)
    return table[:, :-1], table[:, -1], np.asarray(np.bincount(positions, weights[weights > 0]), float)


def _by_name(given: Mapping[str, Any] | Sequence[Any] | None, names: list[str], what: str) -> Any:
    if given is None or isinstance(given, Mapping):
        return given
    if isinstance(given, str) or len(given) != len(names):
        raise UsageError(
            f"{what} must be a dict, or a list with an entry for each of the {len(names)} columns"
        )
    return dict(zip(names, given, strict=True))


def _seed(random_state: Any) -> int | None:
    if random_state is None:
        return None  # check_random_state would draw from NumPy's global generator
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
