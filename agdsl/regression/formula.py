"""Formula text as a checked postfix program, with Python's meaning and precedence. No text is executed.

Python's own parser refuses 200 nested brackets, which evolved formulas reach. Nothing here recurses.
"""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from attrs import define, field, frozen
from numpy.typing import NDArray

from agdsl.errors import DataError
from agdsl.regression.operators import COMPARISON, INFIX, MODULES, NUMPY, OPERATORS, PREFIX, Operator

MAX_LENGTH = 1_000_000  # characters; nesting has no limit of its own

Array = NDArray[np.float64]
Functions = Mapping[str, Callable[..., Any]]
T = TypeVar("T")


@frozen
class Number:
    value: float
    text: str


@frozen
class Variable:
    name: str


@frozen
class UserFunction:
    name: str
    arity: int
    function: Callable[..., Any]


Step = Number | Variable | Operator | UserFunction


@frozen
class Formula:
    text: str
    steps: tuple[Step, ...] = field(repr=False)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.name for step in self.steps if isinstance(step, Variable)))

    @property
    def size(self) -> int:
        return size_of(self.text)

    def fold(self, visit: Callable[[Step, list[T]], T]) -> T:
        """The root's value, where `visit(step, its arguments' values)` gives each step's."""
        stack: list[T] = []
        for step in self.steps:
            start = len(stack) - getattr(step, "arity", 0)
            stack[start:] = [visit(step, stack[start:])]
        return stack[0]

    def evaluate(self, columns: Mapping[str, Any]) -> Array:
        """The value in each row, by NumPy. A formula without variables gives one number."""

        def visit(step: Step, arguments: list[Any]) -> Any:
            if isinstance(step, Operator):
                return step.apply(NUMPY, *arguments)
            if isinstance(step, Variable):
                return columns[step.name]
            return np.float64(step.value) if isinstance(step, Number) else _call(step, arguments)

        with np.errstate(all="ignore"):
            return np.asarray(self.fold(visit), dtype=float)

    def over(self, columns: Mapping[str, Any], rows: int) -> Array:
        """As `evaluate`, but always with a value for each row."""
        values = self.evaluate(columns)
        if values.shape not in ((), (1,), (rows,)):
            raise DataError(f"{self.text!r:.200} gives values of shape {values.shape} for {rows} rows")
        return values if values.shape == (rows,) else np.full(rows, values)


def _call(step: UserFunction, arguments: list[Any]) -> Array:
    try:
        result = np.asarray(step.function(*arguments))
        if result.dtype.kind == "c":
            result = np.where(result.imag == 0, result.real, np.nan)
        if result.dtype.kind not in "biuf":
            raise TypeError(f"it returned {result.dtype} values, not numbers")
        return result.astype(float, copy=False)
    except Exception as error:
        raise DataError(f"the function {step.name}, called with whole columns, failed: {error}") from error


def parse(
    text: str, names: Sequence[str] | None = None, functions: Functions | None = None, constants: int = 0
) -> Formula:
    """Read a formula over the columns `names`, or raise DataError.

    `x[0]` and `x[:, 0]` are the first column. Without `names` any name is a variable, and `x[0]` is `x0`.
    So many `constants` may be written as variables too, from `c[0]` up.
    """
    if len(text) > MAX_LENGTH:
        raise DataError(f"a formula may have {MAX_LENGTH:,} characters, and this has {len(text):,}")
    return Formula(text, tuple(_Parser(text, names, functions or {}, constants).read()))


_NAME = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?)
       | (?P<word>(?:and|or|not|if|else)\b)
       | [xX]\s*\[\s*(?::\s*,\s*)?(?P<column>-?[0-9]{{1,9}})\s*\]
       | c\[(?P<constant>[0-9]{{1,9}})\]
       | (?P<call>{_NAME})\s*\(
       | (?P<name>{_NAME})
       | (?P<symbol>\*\*|//|[<>=!]=|\S)""",
    re.VERBOSE,
)
# A search asks for many sizes, and counting matches is twenty times as quick as parsing.
_COUNTED = re.compile(
    r"[0-9.]+[eE][-+][0-9]+|[\w.]+(?:\[[^]]*\])?|(?<=[\w.)\]]) *[-+]|\*\*?|//?|[<>=!]=?|[%&|~]"
)
_VALUES = ("number", "column", "constant", "name")
_LITERALS = {"True": "1", "False": "0"}
_BRACKET, _IF, _WORDS = 0, 1, {"or": 2, "and": 3}  # precedences below those of the table


@lru_cache(maxsize=512)  # the tuner, the search and the breeder each ask
def size_of(text: str) -> int:
    """How many numbers, variables, functions and operators a formula has. A sign is free."""
    return len(_COUNTED.findall(text))


def outer_operators(text: str) -> list[tuple[str, int]]:
    """The infix operators outside all brackets of a valid formula, with their positions."""
    found, depth, after_value = [], 0, False
    for match in _TOKEN.finditer(text):
        token = match[0]
        depth += token.endswith("(") - (token == ")")
        if not depth and token != ")" and (after_value or token == "not"):
            found.append((token, match.start()))
        after_value = match.lastgroup in _VALUES or token == ")"
    return found


def split_terms(text: str) -> list[str]:
    """The terms of a sum outside all brackets, without the signs that join them; or else the whole text."""
    operators = outer_operators(text)
    if any(symbol not in INFIX or INFIX[symbol][1] < INFIX["+"][1] for symbol, _ in operators):
        return [text.strip()]
    cuts = [-1, *(position for symbol, position in operators if symbol in "+-"), len(text)]
    return [text[start + 1 : stop].strip() for start, stop in pairwise(cuts)]


@define
class _Pending:
    """A bracket or an operator that waits for its right side."""

    symbol: str
    precedence: int
    operator: Operator | None = None
    arguments: int = 1


class _Parser:
    """Dijkstra's shunting yard."""

    def __init__(self, text: str, names: Sequence[str] | None, functions: Functions, constants: int) -> None:
        self.text, self.names, self.functions, self.constants = text, names, functions, constants
        self.steps: list[Step] = []
        self.pending: list[_Pending] = []
        self.position = 0

    def read(self) -> list[Step]:
        wants_value = True
        for kind, token in self.tokens():
            wants_value = self.before_value(kind, token) if wants_value else self.after_value(token)
        if wants_value:
            raise self.error("a value is missing at the end")
        self.reduce(_IF)
        if self.pending:
            raise self.error("a bracket is not closed")
        return self.steps

    def tokens(self) -> Iterator[tuple[str, str]]:
        for match in _TOKEN.finditer(self.text):
            self.position = match.start()
            kind = match.lastgroup or ""
            yield kind, match[kind]
        self.position = len(self.text)

    def before_value(self, kind: str, token: str) -> bool:
        """Take a token where a value must start. Returns whether one is still wanted."""
        if kind in _VALUES:
            self.steps += self.value(kind, token)
            return False
        if kind == "call" or token == "(":
            self.pending.append(_Pending(token, _BRACKET))
        elif token in PREFIX:
            name, precedence = PREFIX[token]
            self.pending.append(_Pending(token, precedence, OPERATORS[name]))
        elif token != "+":
            raise self.error(f"expected a value, not {token!r}")
        return True

    def after_value(self, token: str) -> bool:
        if token in INFIX:
            self.infix(token)
        elif token in _WORDS:
            self.reduce(_WORDS[token])
            self.pending.append(_Pending(token, _WORDS[token]))
        elif token in ("if", "else"):
            self.reduce(_IF + 1)
            if token == "else" and not (self.pending and self.pending.pop().symbol == "if"):
                raise self.error("'else' has no 'if'")
            self.pending.append(_Pending(token, _IF))
        elif token in (",", ")"):
            self.reduce(_IF)
            if not self.pending or (token == "," and self.pending[-1].symbol == "("):
                raise self.error(f"unexpected {token!r}")
            if token == ")":
                self.close(self.pending.pop())
                return False
            self.pending[-1].arguments += 1
        else:
            hint = "; a power is written **" if token == "^" else ""
            raise self.error(f"expected an operator, not {token!r}{hint}")
        return True

    def infix(self, symbol: str) -> None:
        name, precedence = INFIX[symbol]
        self.reduce(precedence + (symbol == "**" or precedence == COMPARISON))
        if precedence == COMPARISON and self.pending and self.pending[-1].precedence == COMPARISON:
            middle = self.take()  # `a < b < c` is `(a < b) & (b < c)`
            self.steps += middle
            self.emit(self.pending.pop())
            self.steps += middle
            self.pending.append(_Pending("&", PREFIX["not"][1], OPERATORS["and_"]))
        self.pending.append(_Pending(symbol, precedence, OPERATORS[name]))

    def reduce(self, precedence: int) -> None:
        while self.pending and self.pending[-1].precedence >= precedence:
            self.emit(self.pending.pop())
        if len(self.steps) > MAX_LENGTH:  # `and`, `or` and chained comparisons copy an operand
            raise self.error(f"it takes more than {MAX_LENGTH:,} steps")

    def emit(self, done: _Pending) -> None:
        if done.operator:
            self.steps.append(done.operator)
            return
        if done.symbol == "if":
            raise self.error("'if' has no 'else'")
        right, left = self.take(), self.take()
        if done.symbol == "else":
            self.steps += left + self.take() + right
        else:
            self.steps += left + right + left if done.symbol == "and" else left + left + right
        self.steps.append(OPERATORS["where"])

    def take(self) -> list[Step]:
        """Remove the steps of the last value."""
        start, wanted = len(self.steps), 1
        while wanted:
            start -= 1
            wanted += getattr(self.steps[start], "arity", 0) - 1
        taken = self.steps[start:]
        del self.steps[start:]
        return taken

    def close(self, bracket: _Pending) -> None:
        name, count = bracket.symbol, bracket.arguments
        if name in self.functions:
            self.steps.append(UserFunction(name, count, self.functions[name]))
        elif name != "(":
            operator = OPERATORS.get(_bare(name))
            if operator is None:
                raise self.unknown("function", name, [*OPERATORS, *self.functions])
            repeats = count - 1 if operator.name in ("min", "max") and count > 2 else 1
            if count != operator.arity and repeats == 1:
                raise self.error(f"{name} takes {operator.arity} argument(s), not {count}")
            self.steps += [operator] * repeats

    def value(self, kind: str, token: str) -> list[Step]:
        names = self.names
        if kind == "column":
            if names is not None and not -len(names) <= int(token) < len(names):
                raise self.error(f"there is no column {token}: they count from 0 to {len(names) - 1}")
            return [Variable(f"x{token}" if names is None else names[int(token)])]
        if kind == "constant":
            if int(token) >= self.constants:
                raise self.error(f"c[{token}] has no value")
            return [Variable(f"c[{int(token)}]")]
        if kind == "number" or token in _LITERALS:
            token = _LITERALS.get(token, token)
            return [Number(float(token), token)]
        if names is not None and token in names:
            return [Variable(token)]
        if _bare(token) == "pi":
            return [OPERATORS["pi"]]
        if _bare(token) == "e" != token:
            return [Number(1.0, "1"), OPERATORS["exp"]]
        if names is None and "." not in token:
            return [Variable(token)]
        raise self.unknown("name", token, names or ())

    def unknown(self, kind: str, name: str, known: Sequence[str]) -> DataError:
        close = difflib.get_close_matches(name, known, 1)
        listed = ", ".join(known[:12]) + ", …" * (len(known) > 12)
        hint = f"the columns are {listed}" if kind == "name" else "pass your own in `functions`"
        return self.error(f"unknown {kind} {name!r}; " + (f"did you mean {close[0]!r}?" if close else hint))

    def error(self, cause: str) -> DataError:
        start, end = max(self.position - 60, 0), self.position + 60
        excerpt = "…" * (start > 0) + self.text[start:end] + "…" * (end < len(self.text))
        return DataError(f"in the formula {excerpt!r}, at character {self.position + 1}: {cause}")


def _bare(name: str) -> str:
    module, _, rest = name.partition(".")
    return rest if rest and module in MODULES else name
