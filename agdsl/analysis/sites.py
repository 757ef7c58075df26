"""Every use of an attribute in an alternative, with the node it means and the moment it runs."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from agdsl import ir
from agdsl.analysis.references import Access, meanings, schedule, uses

Phase = Literal["guard", "block", "argument", "after", "text"]

_TAKERS = {"pop", "popitem", "popleft", "setdefault"}
# Methods that return nothing on Python's own collections. Where the result is used, it is another type's.
_MUTATORS = {
    *(
        "add",
        "append",
        "appendleft",
        "clear",
        "discard",
        "extend",
        "extendleft",
        "insert",
        "remove",
        "reverse",
    ),
    *("sort", "update", "difference_update", "intersection_update", "symmetric_difference_update"),
}


class Site(NamedTuple):
    ref: ir.Ref
    access: Access
    meanings: list[int]
    phase: Phase
    derived: int  # how many elements are derived by then
    code: ast.AST  # the top-level statement or the expression that holds it
    mutates: bool  # a read of an object that is then changed in place

    @property
    def changes(self) -> bool:
        return self.mutates or self.access in ("write", "append")


class Production(NamedTuple):
    symbol: str
    alternative: ir.Alternative
    sites: list[Site]


def sites(symbol: str, alternative: ir.Alternative) -> list[Site]:
    found = []
    for code, phase, derived in _pieces(symbol, alternative):
        before = derived if phase in ("guard", "argument") else None
        used = list(uses(code))
        mutated = {owner for owner, _ in mutations(ast.walk(code))} if used else ()
        for ref, access in used:
            targets = meanings(ref.ref, symbol, alternative, before)
            found.append(Site(ref, access, targets, phase, derived, code, ref in mutated))
    return found


def _pieces(symbol: str, alternative: ir.Alternative) -> Iterator[tuple[ast.AST, Phase, int]]:
    """In the order that they run."""
    yield from ((guard.tree, "guard", 0) for guard in (alternative.when, alternative.weight) if guard)
    arguments, last = [], []
    for at, outer in enumerate(alternative.elements):
        for element in ir.walk([outer]):
            arguments += [(at, argument.tree) for argument in ir.arguments(element)]
            if isinstance(element, ir.Computed):  # inside a group or repetition, it is evaluated when reached
                last.append(element.code) if element is outer else arguments.append((at, element.code.tree))
    arguments.reverse()
    for statement, derived in schedule(symbol, alternative):
        while arguments and arguments[-1][0] < derived:
            at, tree = arguments.pop()
            yield tree, "argument", at
        yield statement, "block", derived
    yield from ((tree, "argument", at) for at, tree in reversed(arguments))
    every = len(alternative.elements)
    yield from ((each, "after", every) for each in (alternative.after.body if alternative.after else ()))
    yield from ((each.tree, "text", every) for each in last)


def mutations(nodes: Iterable[ast.AST]) -> Iterator[tuple[ast.expr, ast.AST]]:
    """Changes in place, such as `a.b[0] = 1` and `a.b.append(1)`: the `a`, and the whole."""
    for node in nodes:
        match node:
            case ast.Subscript(owner) | ast.Attribute(owner) if not isinstance(node.ctx, ast.Load):
                pass
            case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in _MUTATORS:
                pass
            case ast.Call(ast.Attribute(owner, method)) if method in _TAKERS:
                pass
            case _:
                continue
        while isinstance(owner, ast.Subscript | ast.Attribute):
            owner = owner.value
        yield owner, node


def links(found: list[Site]) -> Iterator[tuple[Site, Site]]:
    """The left and right side of each `<-`."""
    return ((site, found[at - 1]) for at, site in enumerate(found) if site.access == "link")
