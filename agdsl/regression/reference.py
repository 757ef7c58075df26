"""Scoring and tuning by NumPy and SciPy. It serves every formula, and the kernel must agree with it."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen

from agdsl.formula import Array, Formula, Functions, parse
from agdsl.formula.tokens import outer_operators, split_terms
from agdsl.regression.dataset import Dataset
from agdsl.regression.scaling import Scaling, dot, fit_terms, measure, orthonormalize

_ROUNDING = 1e-14  # of y's size


@frozen
class Reference:
    """Scores, tunes and writes out one formula at a time."""

    data: Dataset
    functions: Functions

    def error(self, text: str, scaling: Scaling, metric: str) -> float:
        with np.errstate(all="ignore"):
            residuals = self._residuals(self._terms(text, scaling), scaling)
            return math.inf if residuals is None else measure(residuals, self.data.weights, metric)

    def tune(self, template: str, scaling: Scaling, reals: Array, trials: int, tolerance: float) -> float:
        """Tune `c[0]`, `c[1]`, … in place, given as rows of (value, low, high). Returns the squared error."""
        # MINPACK uses no BLAS, as `least_squares` does. It is slow to import, and seldom needed.
        from scipy.optimize import leastsq

        terms, roots = self._terms(template, scaling, len(reals)), np.sqrt(self.data.weights)
        values, low, high = reals.T
        free = low < high
        count = int(free.sum())

        def weighted(trial: Array) -> Array:
            """Leaves the trial in `values`."""
            values[free] = np.clip(trial, low[free], high[free])
            residuals = self._residuals(terms, scaling, values)
            # MINPACK cannot step back from a NaN, and needs a row for each constant.
            bounded = 1e6 if residuals is None else np.clip(residuals / size, -1e6, 1e6)
            return np.append(bounded * roots, np.zeros(count))

        with np.errstate(all="ignore"):
            start = self._residuals(terms, scaling, values)
            size = math.inf if start is None else measure(start, self.data.weights, "rmse")
            if not (0 < size < math.inf and count):
                return size * size
            best, *_ = leastsq(
                weighted,
                values[free],
                full_output=True,  # or it warns when the trials run out
                ftol=tolerance,
                xtol=1e-15,
                maxfev=trials * (count + 1),
                factor=1,
            )
            left = weighted(best)
        return dot(left, left) * size * size

    def written_out(self, text: str, scaling: Scaling) -> str:
        """The formula with its scaling in the text, if it is finite on the data."""
        if not scaling.factor:
            return text.strip()
        y, weights, terms = self.data.y, self.data.weights, self._terms(text, scaling)
        with np.errstate(all="ignore"):
            outputs = [*self._outputs(terms), np.ones_like(y)]
            if not all(np.isfinite(output).all() for output in outputs):
                return text
            offset, factors = fit_terms(outputs[:-1], y, weights, scaling.offset)

            def error(coefficients: list[float]) -> float:
                return measure(sum(map(np.multiply, coefficients, outputs), -y), weights, "rmse")

            # What least squares leaves of 2*x is 1.9999999999999996*x + 3e-16.
            exact = [*factors, offset]
            noise = _ROUNDING * measure(y, weights, "rmse")
            allowed = math.hypot(error(exact) * (1 + 1e-12), noise)
            sizes = [measure(c * output, weights, "rmse") for c, output in zip(exact, outputs, strict=True)]
            kept = [c if size > noise else 0.0 for c, size in zip(exact, sizes, strict=True)]
            shortened = ([float(f"{c:.{digits}g}") for c in kept] for digits in (6, 10, 13, 17))
            coefficients = next((short for short in shortened if error(short) <= allowed), exact)
        return _sum_text(coefficients, [*(term.text for term in terms), ""])

    def optimism(self, text: str) -> float:
        """How many times larger a written-out formula's squared error is on a row left out of the fit.

        It is large where a steep term serves only a few extreme rows, and would be far off just beyond them.
        """
        y, roots = self.data.y, np.sqrt(self.data.weights)
        with np.errstate(all="ignore"):
            terms = np.array(self._outputs(self._terms(text, Scaling.of("terms"))))
            terms = np.nan_to_num(terms / np.abs(terms).max(axis=1, keepdims=True))
            basis, _ = orthonormalize(list(terms * roots), offset=False)
            leverages = sum(map(np.square, basis), np.zeros_like(y))
            squares = np.square((self._outputs(self._terms(text, Scaling()))[0] - y) * roots)
            if not squares.any():
                return 1.0
            return dot(squares, np.maximum(1 - leverages, 1e-12) ** -2) / float(squares.sum())

    def _terms(self, text: str, scaling: Scaling, constants: int = 0) -> list[Formula]:
        whole = parse(text, self.data.names, self.functions, constants)
        if not scaling.terms:
            return [whole]
        return [parse(term, self.data.names, self.functions, constants) for term in split_terms(text)]

    def _outputs(self, terms: list[Formula], constants: Sequence[float] | Array = ()) -> list[Array]:
        columns = dict(zip(self.data.names, self.data.columns, strict=True))
        columns |= {f"c[{index}]": np.float64(value) for index, value in enumerate(constants)}
        return [term.over(columns, len(self.data.y)) for term in terms]

    def _residuals(
        self, terms: list[Formula], scaling: Scaling, constants: Sequence[float] | Array = ()
    ) -> Array | None:
        outputs, y = self._outputs(terms, constants), self.data.y
        if not all(np.isfinite(output).all() for output in outputs):
            return None
        offset, factors = (
            fit_terms(outputs, y, self.data.weights, scaling.offset) if scaling.factor else (0.0, [1.0])
        )
        residuals: Array = sum(map(np.multiply, factors, outputs), offset - y)
        return residuals if np.isfinite(residuals).all() else None


def _sum_text(coefficients: list[float], terms: list[str]) -> str:
    """An empty term stands for 1."""
    parts = []
    for coefficient, term in zip(coefficients, terms, strict=True):
        term, size = term.strip(), repr(abs(coefficient))
        loose = any(token.text not in ("*", "/", "**") for token in outer_operators(term))
        if loose and (coefficient != 1 or sum(map(bool, coefficients)) > 1):
            term = f"({term})"
        if not term or term.startswith("1/"):
            term = size + term[1:]
        elif abs(coefficient) != 1:
            term = f"{size}*{term}"
        if coefficient:
            parts += ["-" if coefficient < 0 else "+", term]
    if not parts:
        return "0.0"
    sign, rest = parts[0], " ".join(parts[1:])
    return rest if sign == "+" else sign + rest
