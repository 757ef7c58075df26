"""A finished formula, which stands without the problem that it came from."""

from typing import Any

from attrs import field, frozen

from agdsl.errors import DataError
from agdsl.formula import Array, Functions, parse
from agdsl.regression.dataset import as_columns, labels_of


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
        labels = labels_of(X) or []
        had_none = self.labels == tuple(f"x{index}" for index in range(len(self.names)))
        if labels and not (had_none and set(labels).isdisjoint(self.names)):
            columns = dict(zip(labels, (X[key] for key in getattr(X, "columns", X)), strict=True))
            used = formula.variables
            table = as_columns(
                {name: self._column(columns, name) for name in used} or {"": columns[labels[0]]}
            )
        else:
            used, table = self.names, as_columns(X)
            if len(table) != len(used):
                raise DataError(f"the model takes {len(used)} column(s), and X has {len(table)}")
        return formula.over(dict(zip(used, table, strict=False)), table.shape[1])

    def _column(self, columns: dict[str, Any], name: str) -> Any:
        label = self.labels[self.names.index(name)]
        keys = (label, name) if self.labels.count(label) == 1 else (name,)
        for key in keys:
            if key in columns:
                return columns[key]
        raise DataError(f"the formula needs the column {keys[0]!r}, which X does not have")
