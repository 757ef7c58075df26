"""The operator table. NumPy, the kernel, interval arithmetic and the SymPy export all read it.

A few dozen operators are *primitive*. An *algebra* is any object with a function for each of those, by name,
over values that also support `+ - * / **` and `abs`. Every other operator is defined here, once, for any
algebra: `operator.apply(algebra, *arguments)`. Truth values are the numbers 1 and 0.
"""

import math
import operator as python
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from attrs import field, frozen

from agdsl.lib import Interval

Implementation = Callable[..., Any]


@frozen(eq=False)
class Operator:
    """A row of the table."""

    name: str
    arity: int
    aliases: tuple[str, ...] = field(default=(), repr=False)
    # Of an operator that is not primitive: (algebra, *arguments) -> value.
    definition: Implementation | None = field(default=None, repr=False)
    # Of a primitive: its NumPy function and its rule for intervals. The kernel has a method of its name.
    numpy: Implementation | None = field(default=None, repr=False)
    interval: Implementation | None = field(default=None, repr=False)

    def apply(self, algebra: Any, *arguments: Any) -> Any:
        if self.definition:
            return self.definition(algebra, *arguments)
        return getattr(algebra, self.name)(*arguments)

    def __reduce__(self) -> tuple[Implementation, tuple[str]]:
        return _named, (self.name,)


def _named(name: str) -> Operator:
    return OPERATORS[name]


def _primitive(names: str, arity: int, numpy: Implementation, interval: Implementation) -> Operator:
    def on_intervals(*arguments: Interval | float) -> Any:
        return interval(*(a if isinstance(a, Interval) else Interval(a) for a in arguments))

    name, *aliases = names.split()
    return Operator(name, arity, tuple(aliases), None, numpy, on_intervals)


def _comparison(names: str, numpy: Implementation) -> Operator:
    return _primitive(names, 2, lambda a, b: numpy(a, b).astype(float), lambda a, b: Interval(0, 1))


def _defined(names: str, definition: Implementation) -> Operator:
    name, *aliases = names.split()
    return Operator(name, definition.__code__.co_argcount - 1, tuple(aliases), definition)


TABLE = (
    _primitive("pi", 0, lambda: np.float64(math.pi), lambda: Interval(math.pi)),
    _primitive("add", 2, np.add, python.add),
    _primitive("sub subtract", 2, np.subtract, python.sub),
    _primitive("mul multiply", 2, np.multiply, python.mul),
    _primitive("div divide", 2, np.divide, python.truediv),
    _primitive("pow power", 2, np.power, python.pow),
    _primitive("mod", 2, np.mod, python.mod),
    _primitive("floordiv floor_divide", 2, np.floor_divide, python.floordiv),
    _primitive("neg negative", 1, np.negative, python.neg),
    _primitive("abs absolute fabs", 1, np.abs, python.abs),
    _primitive("floor", 1, np.floor, Interval.floor),
    _primitive("min minimum min_", 2, np.minimum, Interval.minimum),
    _primitive("max maximum max_", 2, np.maximum, Interval.maximum),
    _primitive("where if_", 3, np.where, lambda test, a, b: a | b),
    _comparison("lt less", np.less),
    _comparison("le less_equal less_than_or_equal", np.less_equal),
    _comparison("eq equal", np.equal),
    _comparison("ne not_equal", np.not_equal),
    _primitive("sqrt", 1, np.sqrt, Interval.sqrt),
    _primitive("exp", 1, np.exp, Interval.exp),
    _primitive("expm1", 1, np.expm1, Interval.expm1),
    _primitive("log ln", 1, np.log, Interval.log),
    _primitive("log1p", 1, np.log1p, Interval.log1p),
    _primitive("sin psin", 1, np.sin, Interval.sin),
    _primitive("cos pcos", 1, np.cos, Interval.cos),
    _primitive("tan", 1, np.tan, Interval.tan),
    _primitive("asin arcsin", 1, np.arcsin, Interval.asin),
    _primitive("acos arccos", 1, np.arccos, Interval.acos),
    _primitive("atan arctan", 1, np.arctan, Interval.atan),
    _primitive("sinh", 1, np.sinh, Interval.sinh),
    _primitive("cosh", 1, np.cosh, Interval.cosh),
    _primitive("tanh", 1, np.tanh, Interval.tanh),
    _defined("square", lambda m, a: a**2),
    _defined("cube", lambda m, a: a**3),
    _defined("inv reciprocal", lambda m, a: 1 / a),
    _defined("log2", lambda m, a: m.log(a) / m.log(2)),
    _defined("log10", lambda m, a: m.log(a) / m.log(10)),
    _defined("ceil", lambda m, a: -m.floor(-a)),
    _defined("sign", lambda m, a: m.where(m.lt(a, 0), -1, m.where(m.lt(0, a), 1, a))),
    _defined("sigmoid", lambda m, a: 1 / (1 + m.exp(-a))),
    _defined("gt greater", lambda m, a, b: m.lt(b, a)),
    _defined("ge greater_equal greater_than_or_equal", lambda m, a, b: m.le(b, a)),
    _defined("not_ logical_not", lambda m, a: m.eq(a, 0)),
    _defined("and_ logical_and", lambda m, a, b: m.where(a, m.ne(b, 0), 0)),
    _defined("or_ logical_or", lambda m, a, b: m.where(a, 1, m.ne(b, 0))),
    _defined("nand_", lambda m, a, b: m.where(a, m.eq(b, 0), 1)),
    _defined("nor_", lambda m, a, b: m.where(a, 0, m.eq(b, 0))),
    # The protected operators, as PonyGE2 and GRAPE define them.
    _defined("aq", lambda m, a, b: a / m.sqrt(1 + b**2)),
    _defined("pdiv", lambda m, a, b: m.where(m.eq(b, 0), 1, a / b)),
    _defined("plog", lambda m, a: m.log(1 + abs(a))),
    _defined("rlog", lambda m, a: m.where(m.eq(a, 0), 1, m.log(abs(a)))),
    _defined("psqrt", lambda m, a: m.sqrt(abs(a))),
    _defined("psqrt2", lambda m, a: OPERATORS["sign"].apply(m, a) * m.sqrt(abs(a))),
    _defined("ppow", lambda m, a, b: abs(a) ** b),
    _defined("ppow2", lambda m, a, b: OPERATORS["sign"].apply(m, a) * abs(a) ** b),
)

OPERATORS: dict[str, Operator] = {
    name: operator for operator in TABLE for name in (operator.name, *operator.aliases)
}
PRIMITIVES = tuple(operator for operator in TABLE if not operator.definition)
_TRANSCENDENTAL = "exp expm1 sigmoid log log1p log2 log10 plog rlog sin cos tan asin acos atan sinh cosh tanh"
TRANSCENDENTAL = frozenset(OPERATORS[name] for name in _TRANSCENDENTAL.split())
MODULES = ("np", "numpy", "math")  # may stand before a name, as in `np.sin`

NUMPY = SimpleNamespace(**{operator.name: operator.numpy for operator in PRIMITIVES})
INTERVALS = SimpleNamespace(**{operator.name: operator.interval for operator in PRIMITIVES})

# Python's symbols, as (operator, precedence). `&`, `|` and `~` are logical, as on NumPy's truth values.
COMPARISON = 5
INFIX = {
    **{"<": ("lt", 5), "<=": ("le", 5), ">": ("gt", 5), ">=": ("ge", 5), "==": ("eq", 5), "!=": ("ne", 5)},
    **{"|": ("or_", 6), "&": ("and_", 7), "+": ("add", 8), "-": ("sub", 8)},
    **{"*": ("mul", 9), "/": ("div", 9), "//": ("floordiv", 9), "%": ("mod", 9), "**": ("pow", 11)},
}
PREFIX = {"not": ("not_", 4), "-": ("neg", 10), "~": ("not_", 10)}


def unqualified(name: str) -> str:
    """`sin` for `np.sin`."""
    module, _, rest = name.partition(".")
    return rest if rest and module in MODULES else name


def operator_named(name: str) -> Operator | None:
    return OPERATORS.get(unqualified(name))
