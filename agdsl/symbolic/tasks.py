"""The SymPy work that runs under the cut-off. Each task yields as it goes, so a late end loses little."""

import math
import pickle
from collections.abc import Iterator
from contextlib import suppress

import sympy

from agdsl.errors import DataError
from agdsl.formula import Formula, parse
from agdsl.symbolic.export import Expr, to_sympy, to_text, whole
from agdsl.symbolic.forms import Source


def shorter_forms(source: Source, thorough: bool) -> Iterator[tuple[str, bytes]]:
    """Ever shorter forms, each as formula text and as a pickled expression over plain symbols."""
    symbols = _symbols(source)
    plain = {symbol: sympy.Symbol(name) for name, symbol in symbols.items()}
    least = (math.inf, 0)
    for rewritten in _rewritings(to_sympy(_parse(source, source.text), symbols), thorough):
        form = rewritten.xreplace({number: whole(number) for number in rewritten.atoms(sympy.Float)})
        form = form.xreplace(
            {p: sympy.sqrt(p.base) for p in form.atoms(sympy.Pow) if p.exp == sympy.Float(0.5)}
        )
        if not _fits_floats(form):
            continue
        with suppress(DataError):  # SymPy chose a function that formulas do not have
            size = _parse(source, text := to_text(form)).size, len(form.atoms(sympy.Float))
            if size < least:
                least = size
                yield text, pickle.dumps(form.xreplace(plain))


def _fits_floats(expression: Expr) -> bool:
    """SymPy has complex numbers, and would write exp(x - 1000.5) with a factor that no float can hold."""
    if expression.has(sympy.I, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        return False
    return all(1e-300 < abs(float(number)) < 1e300 for number in expression.atoms(sympy.Float))


def _rewritings(expression: Expr, thorough: bool) -> Iterator[Expr]:
    """Cheap steps first. `simplify` takes ten times as long, and has little to add for a polynomial."""
    yield expression
    if not expression.has(sympy.Add, sympy.Function):
        return
    yield sympy.expand_mul(expression)
    if expression.is_polynomial():
        yield (expanded := sympy.expand(expression))
        if not expanded.has(sympy.Float):
            yield sympy.factor(expanded)
    elif thorough:
        yield sympy.simplify(expression)


def prove_equal(a: Source, b: Source) -> Iterator[bool]:
    """Yields the verdict, if one is reached."""
    symbols = _symbols(a) | _symbols(b)
    left, right = (to_sympy(_parse(side, side.text), symbols, exact=True) for side in (a, b))
    difference = left - right
    for rewrite in (lambda same: same, sympy.expand, sympy.simplify, _through_exponentials):
        if (result := rewrite(difference)).is_Rational:
            yield result == 0
            return


def _through_exponentials(expression: Expr) -> Expr:
    return sympy.simplify(sympy.expand(expression.rewrite(sympy.exp)))


def _symbols(source: Source) -> dict[str, Expr]:
    return {name: sympy.Symbol(name, **{sign: True}) for name, sign in source.signs}


def _parse(source: Source, text: str) -> Formula:
    # The user's functions stay with the caller. Here they are only names.
    return parse(text, source.names, dict.fromkeys(source.functions, NotImplemented))
