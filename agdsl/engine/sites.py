"""The places where a derivation chooses, with all that is constant worked out.

The sites form a context-free skeleton of the grammar. A site's children are told apart by their *place*:
the element's position in its alternative, or the number of the repetition.
"""

import ast
import math
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from attrs import define, field

from agdsl import ir
from agdsl.analysis import graph
from agdsl.analysis.references import local_names
from agdsl.engine import values
from agdsl.engine.namespace import Namespace


@define(eq=False, repr=False, kw_only=True)
class Site:
    span: ir.Span
    name: str | None = None  # of a rule
    reads: bool = True  # a codon
    vetoes: bool = False  # itself or below
    depth: float = math.inf  # the least, in named rules
    size: float = math.inf  # the least, in steps
    cycle: int = 0  # equal, and not 0, for sites that lead to each other
    branching: bool = False  # the cycle can fork, so random choices may never finish it
    grows: bool = False  # it leads to a cycle

    def children(self) -> list["Site"]:
        return []


@define(eq=False, repr=False)
class Option:
    """An alternative. `parts` has the site of each element, by place, where it has one."""

    alternative: ir.Alternative
    parts: dict[int, Site]
    weight: int | None = 1  # None where it depends on attributes
    depth: float = math.inf  # the least, of the node that takes it
    size: float = math.inf
    recursive: bool = False
    grows: bool = False


@define(eq=False, repr=False)
class Choice(Site):
    """A rule, a group, or the "once more?" of `X*`, whose options are () and (X, itself)."""

    options: list[Option] = field(factory=list)
    weights: tuple[int, ...] | None = None  # None where one depends on attributes

    def children(self) -> list[Site]:
        return [part for option in self.options if option.weight != 0 for part in option.parts.values()]


@define(eq=False, repr=False)
class Value(Site):
    """A range, `from` or `choose`."""

    options: values.Options | None = None  # None where they depend on attributes


@define(eq=False, repr=False)
class Count(Site):
    """`X?`, `X~n` or `X~a..b`."""

    item: Site | None = None
    options: range | None = None

    def children(self) -> list[Site]:
        return [self.item] if self.item else []


class Skeleton:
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
            site = self.rules[rule.name]
            for alternative in rule.alternatives:
                self._locals = local_names(alternative) | {"choose"}
                site.options.append(self._option(alternative))
                site.vetoes |= any(map(self._can_veto, ir.code(alternative)))
            site.vetoes |= not any(option.weight for option in site.options)
            _weigh(site)
        self.sites = _measure(list(self.rules.values()))
        self.branches = any(site.branching for site in self.sites)

    def _option(self, alternative: ir.Alternative) -> Option:
        eligible = self._constant(bool, alternative.when) if alternative.when else True
        weight = self._constant(values.whole, alternative.weight) if alternative.weight else 1
        parts = {place: site for place, each in enumerate(alternative.elements) if (site := self._site(each))}
        return Option(alternative, parts, weight if eligible else None if eligible is None else 0)

    def _site(self, element: ir.Element) -> Site | None:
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
                more, inner = Choice(span=span), self._site(item)
                parts: dict[int, Site] = {0: inner, 1: more} if inner else {1: more}
                again = ir.Alternative((item, element))
                more.options = [Option(ir.Alternative(()), {}), Option(again, parts)]
                _weigh(more)
                first = _weigh(Choice([Option(again, parts)], span=span, reads=False))
                return more if element.operator == "*" else first
            case ir.Repeat(item, operator):
                counts = (
                    range(2) if operator == "?" else self._constant(values.counts, *ir.arguments(element))
                )
                reads = operator == "?" or element.high is not None
                vetoes = element.high is not None and not counts
                return Count(self._site(item), counts, span=span, reads=reads, vetoes=vetoes)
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
                    if self._constant(values.items, ir.Expression("", source)):
                        harmless.add(name)
                case ast.Name("choose") if node not in harmless:
                    return True
        return False


def _value(span: ir.Span, options: values.Options | None) -> Value:
    return Value(options, span=span, vetoes=options is None or not values.size_of(options))


def _weigh(site: Choice) -> Choice:
    weights = tuple(option.weight for option in site.options if option.weight is not None)
    site.weights = weights if len(weights) == len(site.options) else None
    return site


def _measure(rules: list[Site]) -> list[Site]:
    """Fill in the facts that flow up from children, and return every site, children first."""
    edges: dict[Site, list[Site]] = {}
    while rules:
        if (site := rules.pop()) not in edges:
            edges[site] = site.children()
            rules += edges[site]
    parents, ordered = graph.reverse(edges), []
    for number, members in enumerate(graph.components(edges), 1):
        below = [child for site in members for child in edges[site]]
        cyclic = len(members) > 1 or members[0] in below
        vetoes, grows = any(site.vetoes for site in members + below), any(site.grows for site in below)
        for site in members:
            site.cycle, site.vetoes, site.grows = number * cyclic, vetoes, grows or cyclic
        pending = OrderedDict.fromkeys(members)
        while pending:
            site, _ = pending.popitem(last=False)
            if _shrink(site) and cyclic:
                pending |= dict.fromkeys(parent for parent in parents[site] if parent.cycle == number)
        for option in (option for site in members if isinstance(site, Choice) for option in site.options):
            option.grows = any(part.grows for part in option.parts.values())
        branching = cyclic and max(map(_forks, members)) > 1
        for site in members:
            site.branching = branching
        ordered += members
    return ordered


def _shrink(site: Site) -> bool:
    """Lower the site's least depth and size to what its children allow, and say whether they changed."""
    before = site.depth, site.size
    if isinstance(site, Choice):
        for option in site.options:
            parts = option.parts.values()
            option.depth = bool(site.name) + max((part.depth for part in parts), default=0)
            option.size = 1 + sum(part.size for part in parts)
        possible = [option for option in site.options if option.weight != 0]
        site.depth = min((option.depth for option in possible), default=math.inf)
        site.size = min((option.size for option in possible), default=math.inf)
    elif isinstance(site, Count) and site.item and site.options and site.options[0]:
        site.depth, site.size = site.item.depth, 1 + site.options[0] * site.item.size
    else:
        site.depth, site.size = 0, 1
    return (site.depth, site.size) != before


def _forks(site: Site) -> int:
    """Mark the recursive options of a site on a cycle, and count the most ways on that one of them has."""
    if isinstance(site, Count):
        return site.options[-1] if site.options else 2
    assert isinstance(site, Choice)
    ways = [sum(part.cycle == site.cycle for part in option.parts.values()) for option in site.options]
    for option, count in zip(site.options, ways, strict=True):
        option.recursive = count > 0
    return max(ways)


def nodes_per_codon(skeleton: Skeleton) -> float:
    """A bound on the steps that one codon can set off, so that short genomes need no counting."""
    unpaid: dict[Site, float] = {}  # for a site that reads no codon, the steps that its parent answers for

    def steps(site: Site) -> float:
        if isinstance(site, Choice):
            return 1 + max(sum(unpaid.get(part, 0) for part in each.parts.values()) for each in site.options)
        if isinstance(site, Count) and (each := unpaid.get(site.item, 0) if site.item else 1):
            return 1 + each * (site.options[-1] if site.options else math.inf)
        return 1

    silent = {site: site.children() for site in skeleton.sites if not site.reads}
    for members in graph.components(silent):
        for site in silent.keys() & members:
            unpaid[site] = math.inf if len(members) > 1 or site in silent[site] else steps(site)
    return math.inf if math.inf in unpaid.values() else max(map(steps, skeleton.sites))
