"""Formulas: their tokens, their parser, and the table of operators that gives them meaning."""

from agdsl.formula.description import Description, describe, size_of
from agdsl.formula.parser import parse
from agdsl.formula.program import Array, Formula, Functions

__all__ = ["Array", "Description", "Formula", "Functions", "describe", "parse", "size_of"]
