"""The regression problem of the AntTAG paper, with Koza's protected functions."""

import math
from random import Random

import numpy as np

POINTS = 20
TOLERANCE = 0.01  # a run succeeds when every error is below it


class Column:
    """A formula's values, with a division that gives 1 where the divisor is 0."""

    __slots__ = ("values",)

    def __init__(self, values):
        self.values = values

    def __add__(self, other):
        return Column(self.values + other.values)

    def __sub__(self, other):
        return Column(self.values - other.values)

    def __mul__(self, other):
        return Column(self.values * other.values)

    def __truediv__(self, other):
        return Column(np.where(other.values == 0, 1.0, self.values / other.values))


FUNCTIONS = {
    "sin": lambda x: Column(np.sin(x.values)),
    "cos": lambda x: Column(np.cos(x.values)),
    "exp": lambda x: Column(np.exp(x.values)),
    "log": lambda x: Column(np.where(x.values == 0, 0.0, np.log(np.abs(x.values)))),
    "add": Column.__add__,
    "sub": Column.__sub__,
    "mul": Column.__mul__,
    "pdiv": Column.__truediv__,
}


class Polynomial:
    """The sum of absolute errors from x + x² + ... on random points of [-1, 1]. A success scores 0."""

    def __init__(self, seed, degree=4):
        rng = Random(seed)
        x = np.array([rng.uniform(-1, 1) for _ in range(POINTS)])
        self.wanted = sum(x**power for power in range(1, degree + 1))
        self.names = {**FUNCTIONS, "X": Column(x)}
        self.known = {}  # This saves time only: the search counts every call.

    def __call__(self, derivation):
        if (text := derivation.text) not in self.known:
            self.known[text] = self.error(text)
        return self.known[text]

    def error(self, text):
        try:
            with np.errstate(all="ignore"):
                errors = np.abs(eval(text, self.names).values - self.wanted)
                return 0.0 if errors.max() < TOLERANCE else float(errors.sum())
        except (SyntaxError, MemoryError, RecursionError):  # nested too deeply for Python
            return math.nan
