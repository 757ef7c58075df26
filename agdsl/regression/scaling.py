"""Linear scaling and the error metrics, by NumPy. The kernel is tested against these."""

import math
from enum import IntEnum

import numpy as np

from agdsl.errors import UsageError
from agdsl.regression.formula import Array

METRICS = {
    "mse": "mean squared error",
    "rmse": "root mean squared error",
    "mae": "mean absolute error",
}
FLAT = 1e-13  # outputs that vary by less, relative to their size, differ only by rounding


class Scaling(IntEnum):
    """What may be fitted around a formula f, from the least to the most."""

    NONE = 0  # f
    FACTOR = 1  # b * f
    LINEAR = 2  # a + b * f

    @classmethod
    def of(cls, setting: object) -> "Scaling":
        for choice, scaling in ((False, cls.NONE), ("factor", cls.FACTOR), (True, cls.LINEAR)):
            if setting == choice:
                return scaling
        raise UsageError(f"scaling is True, 'factor' or False, not {setting!r}")


def fit_line(outputs: Array, y: Array, weights: Array, scaling: Scaling) -> tuple[float, float]:
    """The least-squares offset and factor. The outputs are finite, and the weights sum to 1."""
    if scaling == Scaling.NONE:
        return 0.0, 1.0
    size = float(np.abs(outputs).max()) or 1.0  # squares of the outputs themselves could overflow
    f = outputs / size
    f_mean, y_mean = (float(weights @ f), float(weights @ y)) if scaling == Scaling.LINEAR else (0.0, 0.0)
    f -= f_mean
    weighted = weights * f
    spread = float(weighted @ f)
    if spread <= (FLAT * f_mean) ** 2:
        return y_mean, 0.0
    slope = float(weighted @ (y - y_mean)) / spread
    return (y_mean - slope * f_mean, slope / size) if math.isfinite(slope / size) else (y_mean, 0.0)


def measure(residuals: Array, weights: Array, metric: str) -> float:
    error = float(weights @ (np.abs(residuals) if metric == "mae" else residuals * residuals))
    if math.isnan(error):
        return math.inf
    return math.sqrt(error) if metric == "rmse" else error
