"""Symbolic regression: scoring formulas on data, fitting their constants, and picking among them."""

from agdsl.regression.breeder import ParetoGE
from agdsl.regression.discover import Discovery, discover
from agdsl.regression.model import Model
from agdsl.regression.problem import Regression

__all__ = ["Discovery", "Model", "ParetoGE", "Regression", "discover"]
