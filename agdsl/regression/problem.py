"""The regression problem: formulas scored on a data set, in batches."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agdsl.errors import DataError, UsageError
from agdsl.lib import Unit
from agdsl.regression.dataset import as_columns, as_vector, labels_of, require_finite
from agdsl.regression.formula import Functions, parse
from agdsl.regression.model import Model
from agdsl.regression.names import identifiers
from agdsl.regression.scaling import METRICS, Scaling, fit_line, measure


class Regression:
    text_only = True

    def __init__(
        self,
        X: Any,
        y: Any,
        names: Sequence[str] | None = None,
        *,
        weights: Any = None,
        functions: Functions | None = None,
        scaling: bool | str = True,
        metric: str = "mse",
        ranges: Mapping[str, tuple[float, float]] | None = None,
        units: Mapping[str, Unit | str] | None = None,
        target_unit: Unit | str | None = None,
        threads: int | None = None,
    ) -> None:
        self.columns = as_columns(X)
        count, rows = self.columns.shape
        self.labels = tuple(map(str, names or labels_of(X) or [f"x{i}" for i in range(count)]))
        self.functions = dict(functions or {})
        self.names = identifiers(self.labels, self.functions)
        require_finite(self.columns, self.labels)
        self.y = as_vector(y, "y", rows)
        self.weights = np.ones(rows) if weights is None else as_vector(weights, "weights", rows)
        self.weights /= self.weights.sum()
        if metric not in METRICS:
            raise UsageError(f"metric is one of {', '.join(METRICS)}, not {metric!r}")
        self.metric, self.scaling = metric, Scaling.of(scaling)
        named = dict(zip(self.labels, self.names, strict=True))
        features = {
            n: (float(c.min()), float(c.max())) for n, c in zip(self.names, self.columns, strict=True)
        }
        features |= {named.get(k, k): v for k, v in (ranges or {}).items()}
        self.params: dict[str, Any] = {
            "features": features,
            "units": {named.get(k, k): Unit(v) for k, v in (units or {}).items()},
            "target_unit": None if target_unit is None else Unit(target_unit),
            "dataset_n_vars": count,
            "dataset_n_is": max(int(self.columns.max()) + 1, 1),
            "dataset_n_os": max(int(self.y.max()) + 1, 1),
        }

    def score(self, batch: Sequence[Any]) -> list[float]:
        return [self._fit(getattr(d, "text", d))[2] for d in batch]

    def size(self, derivation: Any) -> int:
        return parse(derivation.text, self.names, self.functions).size

    def fingerprint(self) -> str:
        return hashlib.sha256(b"".join(a.tobytes() for a in (self.columns, self.y, self.weights))).hexdigest()

    def model(self, candidate: Any) -> Model:
        text = getattr(candidate, "text", candidate)
        offset, factor, error = self._fit(text)
        if error == math.inf:
            raise DataError(f"the formula {text!r} is not finite on the data")
        text = f"{factor!r} * ({text}) + {offset!r}"
        size = parse(text, self.names, self.functions).size
        return Model(text, self.names, size, error, self.metric, self.labels, self.functions)

    def _fit(self, text: str) -> tuple[float, float, float]:
        columns = dict(zip(self.names, self.columns, strict=True))
        outputs = np.broadcast_to(parse(text, self.names, self.functions).evaluate(columns), self.y.shape)
        if not np.isfinite(outputs).all():
            return 0.0, 1.0, math.inf
        with np.errstate(all="ignore"):
            offset, factor = fit_line(outputs, self.y, self.weights, self.scaling)
            return offset, factor, measure(factor * outputs + offset - self.y, self.weights, self.metric)
