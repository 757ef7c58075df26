"""The places where a derivation chooses, with all that is constant worked out.

The points form a context-free skeleton of the grammar. A point's children are told apart by their *place*:
the element's position in its alternative, or the number of the repetition.
"""

import ast
import math
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any

from attrs import define, evolve, field

from agdsl import ir
from agdsl.analysis.graph import components, reverse
from agdsl.analysis.references import local_names
from agdsl.engine import values
from agdsl.engine.namespace import Namespace


@define(eq=False, repr=False, kw_only=True)
class ChoicePoint:
    span: ir.Span
    name: str | None = None  # of a rule
    reads: bool = True  # a codon
    vetoes: bool = False  # itself or below
    depth: float = math.inf  # the least, in named rules
    size: float = math.inf  # the least, in steps
    cycle: int = 0  # equal, and not 0, for points that lead to each other
    branching: bool = False  # the cycle can fork, so random choices may never finish it
    grows: bool = False  # it leads to a cycle

    def children(self) -> list["ChoicePoint"]:
        return []


@define(eq=False, repr=False)
class Option:
    """An alternative. `parts` has the point of each element, by place, where it has one."""

    alternative: ir.Alternative
    parts: dict[int, ChoicePoint]
    weight: int | None = 1  # None where it depends on attributes
    depth: float = math.inf  # the least, of the node that takes it
    size: float = math.inf
    recursive: bool = False
    grows: bool = False


@define(eq=False, repr=False)
class Choice(ChoicePoint):
    """A rule, a group, or the "once more?" of `X*`, whose options are () and (X, itself)."""

    options: list[Option] = field(factory=list)
    weights: tuple[int, ...] | None = None  # None where one depends on attributes

    def children(self) -> list[ChoicePoint]:
        return [part for option in self.options if option.weight != 0 for part in option.parts.values()]


@define(eq=False, repr=False)
class Value(ChoicePoint):
    """A range, `from` or `choose`."""

    options: values.Options | None = None  # None where they depend on attributes


@define(eq=False, repr=False)
class Count(ChoicePoint):
    """`X?`, `X~n` or `X~a..b`."""

    item: ChoicePoint | None = None
    options: range | None = None

    def children(self) -> list[ChoicePoint]:
        return [self.item] if self.item else []


class ChoiceGraph:
    def __init__(self, grammar: ir.Grammar, namespace: Namespace) -> None:
        self._namespace = namespace
        self._locals: set[str] = set()
        unit_codons = grammar.option("unit_codons")
        self.rules = {
            rule.name: Choice(span=rule.span, name=rule.name, reads=unit_codons or len(rule.alternatives) > 1)
            for rule in grammar.rules
        }
        self.start = self.rules[grammar.start]
        for rule in grammar.rules:
            point = self.rules[rule.name]
            for alternative in rule.alternatives:
                self._locals = local_names(alternative) | {"choose"}
                point.options.append(self._option(alternative))
                point.vetoes |= any(map(self._can_veto, ir.code(alternative)))
            point.vetoes |= not any(option.weight for option in point.options)
            _weigh(point)
        self.points = _measure(list(self.rules.values()))
        self.branches = any(point.branching for point in self.points)
        # In a plain grammar no code runs in a derivation, so a subtree's text depends on nothing outside it.
        self.plain = not grammar.declared("shared") and not grammar.declared("inherited")
        self.plain &= not self.start.vetoes and all(map(_is_static, self.points))
        self.plain &= not any(map(_runs_code, (each for rule in grammar.rules for each in rule.alternatives)))
        fits_a_byte = all(0 < modulus(point) <= 256 for point in self.points)
        self.pack: Callable[[Iterable[int]], Any] = bytes if self.plain and fits_a_byte else tuple

    def _option(self, alternative: ir.Alternative) -> Option:
        eligible = self._constant(bool, alternative.when) if alternative.when else True
        weight = self._constant(values.whole, alternative.weight) if alternative.weight else 1
        parts = {
            place: point for place, each in enumerate(alternative.elements) if (point := self._point(each))
        }
        return Option(alternative, parts, weight if eligible else None if eligible is None else 0)

    def _point(self, element: ir.Element) -> ChoicePoint | None:
        span = element.span
        match element:
            case ir.Symbol(name):
                return self.rules[name]
            case ir.Range(low, high):
                return _value(span, self._constant(values.between, low, high))
            case ir.From(source):
                return _value(span, self._constant(values.items, source))
            case ir.Group(alternatives):
                options = [self._option(each) for each in alternatives]
                return _weigh(Choice(options, span=span, reads=len(options) > 1))
            case ir.Repeat(item, "*" | "+"):
                more, inner = Choice(span=span), self._point(item)
                parts: dict[int, ChoicePoint] = {0: inner, 1: more} if inner else {1: more}
                again = ir.Alternative((item, element))
                more.options = [Option(ir.Alternative(()), {}), Option(again, parts)]
                _weigh(more)
                if element.operator == "+":
                    return _weigh(Choice([Option(again, parts)], span=span, reads=False))
                # The first item has no separator before it, so it cannot stand in for the rest.
                first = _weigh(Choice([evolve(option) for option in more.options], span=span))
                return first if element.separator else more
            case ir.Repeat(item, operator):
                counts = (
                    range(2) if operator == "?" else self._constant(values.counts, *ir.arguments(element))
                )
                reads = operator == "?" or element.high is not None
                vetoes = element.high is not None and not counts
                return Count(self._point(item), counts, span=span, reads=reads, vetoes=vetoes)
        return None

    def _constant(self, convert: Callable[..., Any], *arguments: ir.Expression) -> Any:
        """The converted value of arguments that read globals alone, else None."""
        for node in (node for argument in arguments for node in ast.walk(argument.tree)):
            if isinstance(node, ir.Ref) or (isinstance(node, ast.Name) and node.id in self._locals):
                return None
        try:
            return convert(*map(self._namespace.evaluate, arguments))
        except Exception:  # It is raised again, with its place, if a derivation ever gets here.
            return None

    def _can_veto(self, code: ast.AST) -> bool:
        harmless = set()
        for node in ast.walk(code):
            match node:
                case ir.Require():
                    return True
                case ast.Call(ast.Name("choose") as name, [source]):
                    if self._constant(values.items, ir.Expression(ast.dump(source), source)):
                        harmless.add(name)
                case ast.Name("choose") if node not in harmless:
                    return True
        return False


def modulus(point: ChoicePoint) -> int:
    """What a codon is divided by at this point, or 0 where that depends on attributes."""
    if isinstance(point, Choice):
        return sum(point.weights or ())
    assert isinstance(point, Value | Count)
    return 0 if point.options is None else values.size_of(point.options)


def _is_static(point: ChoicePoint) -> bool:
    return modulus(point) > 0


def _runs_code(alternative: ir.Alternative) -> bool:
    computes = any(isinstance(element, ir.Computed) for element in ir.walk(alternative.elements))
    return computes or bool(alternative.block or alternative.after)


def _value(span: ir.Span, options: values.Options | None) -> Value:
    return Value(options, span=span, vetoes=options is None or not values.size_of(options))


def _weigh(point: Choice) -> Choice:
    weights = tuple(option.weight for option in point.options if option.weight is not None)
    point.weights = weights if len(weights) == len(point.options) else None
    return point


def _measure(rules: list[ChoicePoint]) -> list[ChoicePoint]:
    """Fill in the facts that flow up from children, and return every point, children first."""
    edges: dict[ChoicePoint, list[ChoicePoint]] = {}
    while rules:
        if (point := rules.pop()) not in edges:
            edges[point] = point.children()
            rules += edges[point]
    parents, ordered = reverse(edges), []
    for number, members in enumerate(components(edges), 1):
        below = [child for point in members for child in edges[point]]
        cyclic = len(members) > 1 or members[0] in below
        vetoes, grows = any(point.vetoes for point in members + below), any(point.grows for point in below)
        for point in members:
            point.cycle, point.vetoes, point.grows = number * cyclic, vetoes, grows or cyclic
        pending = OrderedDict.fromkeys(members)
        while pending:
            point, _ = pending.popitem(last=False)
            if _shrink(point) and cyclic:
                pending |= dict.fromkeys(parent for parent in parents[point] if parent.cycle == number)
        for option in (option for point in members if isinstance(point, Choice) for option in point.options):
            option.grows = any(part.grows for part in option.parts.values())
        branching = cyclic and max(map(_forks, members)) > 1
        for point in members:
            point.branching = branching
        ordered += members
    return ordered


def _shrink(point: ChoicePoint) -> bool:
    """Lower the point's least depth and size to what its children allow, and say whether they changed."""
    before = point.depth, point.size
    if isinstance(point, Choice):
        for option in point.options:
            parts = option.parts.values()
            option.depth = bool(point.name) + max((part.depth for part in parts), default=0)
            option.size = 1 + sum(part.size for part in parts)
        possible = [option for option in point.options if option.weight != 0]
        point.depth = min((option.depth for option in possible), default=math.inf)
        point.size = min((option.size for option in possible), default=math.inf)
    elif isinstance(point, Count) and point.item and point.options and point.options[0]:
        point.depth, point.size = point.item.depth, 1 + point.options[0] * point.item.size
    else:
        point.depth, point.size = 0, 1
    return (point.depth, point.size) != before


def _forks(point: ChoicePoint) -> int:
    """Mark the recursive options of a point on a cycle, and count the most ways on that one of them has."""
    if isinstance(point, Count):
        return point.options[-1] if point.options else 2
    assert isinstance(point, Choice)
    ways = [sum(part.cycle == point.cycle for part in option.parts.values()) for option in point.options]
    for option, count in zip(point.options, ways, strict=True):
        option.recursive = count > 0
    return max(ways)


def nodes_per_codon(graph: ChoiceGraph) -> float:
    """A bound on the steps that one codon can set off, so that short genomes need no counting."""
    unpaid: dict[
        ChoicePoint, float
    ] = {}  # for a point that reads no codon, the steps that its parent answers for

    def steps(point: ChoicePoint) -> float:
        if isinstance(point, Choice):
            return 1 + max(sum(unpaid.get(part, 0) for part in each.parts.values()) for each in point.options)
        if isinstance(point, Count) and (each := unpaid.get(point.item, 0) if point.item else 1):
            return 1 + each * (point.options[-1] if point.options else math.inf)
        return 1

    silent = {point: point.children() for point in graph.points if not point.reads}
    for members in components(silent):
        for point in silent.keys() & members:
            unpaid[point] = math.inf if len(members) > 1 or point in silent[point] else steps(point)
    return math.inf if math.inf in unpaid.values() else max(map(steps, graph.points))
