"""A finished formula, which stands without the problem that it came from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import field, frozen

from agdsl.errors import DataError
from agdsl.regression.dataset import as_columns, labels_of
from agdsl.regression.formula import Array, Functions, parse


@frozen
class Model:
    """`formula` is a Python expression over `names`, with its scaling and constants written out."""

    formula: str
    names: tuple[str, ...]  # an identifier for each column of the data
    size: int
    error: float  # on the training data
    metric: str = "mse"
    labels: tuple[str, ...] = field(repr=False)  # the columns as the data called them
    functions: Functions = field(factory=dict, repr=False, eq=False)

    @labels.default
    def _same_as_names(self) -> tuple[str, ...]:
        return self.names

    def __str__(self) -> str:
        return self.formula

    def predict(self, X: Any) -> Array:
        """The value in each row. A data frame or dict gives its columns by name, an array by position."""
        formula = parse(self.formula, self.names, self.functions)
        if isinstance(X, Mapping) or hasattr(X, "columns"):
            X = (
                {str(label): X[label] for label in getattr(X, "columns", X)}
                if labels_of(X)
                else np.asarray(X)
            )
        if isinstance(X, dict):
            used = formula.variables
            table = as_columns({name: self._column(X, name) for name in used} or X)
        else:
            used, table = self.names, as_columns(X)
            if len(table) != len(used):
                raise DataError(f"the model takes {len(used)} column(s), and X has {len(table)}")
        return formula.over(dict(zip(used, table, strict=False)), table.shape[1])

    def _column(self, columns: dict[str, Any], name: str) -> Any:
        label = self.labels[self.names.index(name)]
        for key in (label, name):
            if key in columns:
                return columns[key]
        raise DataError(f"the formula needs the column {label!r}, which X does not have")
