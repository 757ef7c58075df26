"""Linear scaling and the error metrics, by NumPy. The kernel is tested against these."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agdsl.errors import UsageError
from agdsl.formula import Array

METRICS = {
    "mse": "mean squared error",
    "rmse": "root mean squared error",
    "mae": "mean absolute error",
}
FLAT = 1e-13  # a term that varies by less, relative to its size, differs only by rounding
COLLINEAR = 1e-10  # a term is left out when the earlier ones explain all but this share of its variance


class Scaling(NamedTuple):
    """What is fitted around a formula."""

    offset: bool = False
    factor: bool = False
    terms: bool = False  # a factor for each term of a sum, not one for the whole

    @staticmethod
    def of(setting: object) -> "Scaling":
        try:
            return _SETTINGS[setting]
        except (KeyError, TypeError):
            raise UsageError(f"scaling is True, False, 'factor' or 'terms', not {setting!r}") from None

    def under(self, setting: object) -> "Scaling":
        """What remains of this for a grammar with that setting."""
        offset, factor, terms = Scaling.of(setting)
        return Scaling(self.offset and offset, self.factor and factor, self.factor and terms)


_SETTINGS: dict[object, Scaling] = {
    False: Scaling(),
    "factor": Scaling(factor=True),
    True: Scaling(offset=True, factor=True),
    "terms": Scaling(offset=True, factor=True, terms=True),
}


def fit_terms(terms: Sequence[Array], y: Array, weights: Array, offset: bool) -> tuple[float, list[float]]:
    """The least-squares offset, and a factor for each finite term. The weights sum to 1."""
    roots = np.sqrt(weights)
    basis, triangle = [roots] * offset, np.identity(len(terms) + offset)
    places, sizes = [0] * offset, [float(np.abs(term).max()) or 1.0 for term in terms]
    # Gram-Schmidt, not lstsq, so that of two terms that say the same only the first is kept.
    for place, (term, size) in enumerate(zip(terms, sizes, strict=True), offset):
        rest = term / size * roots  # squares of the term itself could overflow
        overlaps = _orthogonalize(rest, basis)
        mean, spread = overlaps[0] if offset else 0.0, float(rest @ rest)
        variance = spread + overlaps[offset:] @ overlaps[offset:]
        if spread > COLLINEAR * variance and spread > (FLAT * mean) ** 2:
            places.append(place)
            triangle[places, place] = [*overlaps, math.sqrt(spread)]
            basis.append(rest / math.sqrt(spread))
    overlaps = np.zeros(len(triangle))
    overlaps[places] = _orthogonalize(y * roots, basis)
    solution = np.linalg.solve(triangle, overlaps)
    return float(solution[0]) if offset else 0.0, (solution[offset:] / sizes).tolist()


def _orthogonalize(vector: Array, basis: list[Array]) -> Array:
    """Remove the basis from the vector, in place, and return how much of each there was."""
    overlaps = np.zeros(len(basis))
    for _ in range(2):  # the second round removes the first's rounding
        for index, unit in enumerate(basis):
            overlap = unit @ vector
            vector -= overlap * unit
            overlaps[index] += overlap
    return overlaps


def measure(residuals: Array, weights: Array, metric: str) -> float:
    error = float(weights @ (np.abs(residuals) if metric == "mae" else residuals * residuals))
    if math.isnan(error):
        return math.inf
    return math.sqrt(error) if metric == "rmse" else error
