"""Shorter forms of a formula. SymPy proposes them, and they count only once the numbers agree."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agdsl.formula import Formula, Functions, parse
from agdsl.symbolic.cutoff import start_worker, yielded_within
from agdsl.symbolic.numeric import Box, estimate, sample_points

SECONDS = 2.0


class Question(NamedTuple):
    """A formula as it travels to the SymPy process."""

    text: str
    names: tuple[str, ...] | None
    signs: tuple[tuple[str, str], ...]  # for each variable, SymPy's word for what is known of it
    functions: tuple[str, ...]

    @classmethod
    def of(
        cls, formula: Formula, box: Box, functions: Functions, names: Sequence[str] | None = None
    ) -> "Question":
        signs = tuple((name, _sign(*box[name]) if name in box else "real") for name in formula.variables)
        return cls(formula.text, None if names is None else tuple(names), signs, tuple(functions))


class Form(NamedTuple):
    """Another way to write a formula."""

    formula: Formula
    pickled: bytes  # the SymPy expression; a caller that wants only text need not import SymPy


def _sign(low: float, high: float) -> str:
    if low >= 0:
        return "positive" if low > 0 else "nonnegative"
    return "negative" if high < 0 else "real"


def shorter_forms(
    formula: Formula,
    box: Box,
    functions: Functions,
    seconds: float,
    names: Sequence[str] | None = None,
    *,
    thorough: bool = True,
    keep_protected: bool = False,
) -> Iterator[Form]:
    """Shortest first, the forms that agree with the formula at the sample points where it is defined."""
    points = sample_points(formula.variables, box)
    original = estimate(formula, points)
    question = Question.of(formula, box, functions, names)
    for text, pickled in reversed(_proposed(question, seconds, thorough, keep_protected)):
        form = parse(text, names, functions)
        other = estimate(form, points)
        # SymPy multiplies constants out in floating point, which moves their last digits.
        if not (original.differs(other, slack=1000) | (original.known & other.undefined)).any():
            yield Form(form, pickled)


def start_sympy() -> None:
    """Let SymPy's process start while the caller does something else. Importing SymPy takes half a second."""
    start_worker("agdsl.symbolic.tasks")


@lru_cache(maxsize=4096)
def _proposed(
    question: Question, seconds: float, thorough: bool, keep_protected: bool
) -> list[tuple[str, bytes]]:
    return yielded_within(seconds, "agdsl.symbolic.tasks:shorter_forms", question, thorough, keep_protected)


@lru_cache(maxsize=4096)
def proven_equal(a: Question, b: Question, seconds: float) -> bool | None:
    return next(iter(yielded_within(seconds, "agdsl.symbolic.tasks:prove_equal", a, b)), None)
