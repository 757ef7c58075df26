"""Turns a declared tree into the choices that it makes among the rules."""

from collections.abc import Iterator

from agdsl import ir
from agdsl.analysis.trees import Address, ElementMatch, matches
from agdsl.engine.plans import Plan
from agdsl.engine.points import Choice, ChoiceGraph, ChoicePoint, Count, Option
from agdsl.tag.elementary import ElementaryTree, Path


def declared(tree: ir.Tree, rules: dict[str, ir.Rule], graph: ChoiceGraph) -> ElementaryTree:
    paths: dict[Address, Path] = {}
    return ElementaryTree(tree, _Reader(rules, graph, paths, tree.root, ()).read(()), paths)


class _Reader:
    """Reads one node, and notes the paths of all the nodes at and below it."""

    def __init__(
        self,
        rules: dict[str, ir.Rule],
        graph: ChoiceGraph,
        paths: dict[Address, Path],
        node: ir.TreeNode,
        address: Address,
    ) -> None:
        self.rules, self.graph, self.paths = rules, graph, paths
        self.node, self.address = node, address
        self.steps: Iterator[ElementMatch] = iter(())

    def read(self, path: Path) -> Plan | None:
        self.paths[self.address] = path
        if self.node.children is None:
            return None
        rule, point = self.rules[self.node.symbol], self.graph.rules[self.node.symbol]
        first, *others = matches(self.node, rule)
        self.steps, option = iter(first.steps), point.options[first.alternative]
        numbers = (other.alternative for other in others)
        alike = tuple(at for at in numbers if rule.alternatives[at].elements == option.alternative.elements)
        return Plan(point, first.alternative, self._sequence(option, path), fixed=True, alike=alike)

    def _sequence(self, option: Option, path: Path) -> dict[int, Plan]:
        found = {
            place: self._element(element, option.parts.get(place), (*path, place))
            for place, element in enumerate(option.alternative.elements)
        }
        return {place: part for place, part in found.items() if part}

    def _element(self, element: ir.Element, point: ChoicePoint | None, path: Path) -> Plan | None:
        how = None if isinstance(element, ir.Text) else next(self.steps).how
        match element, point, how:
            case ir.Symbol(), _, int(at):
                child = (self.node.children or ())[at]
                assert isinstance(child, ir.TreeNode)
                return _Reader(self.rules, self.graph, self.paths, child, (*self.address, at)).read(path)
            case ir.Group(), Choice() as group, int(choice):
                return Plan(group, choice, self._sequence(group.options[choice], path), fixed=True)
            case ir.Repeat(item), Count() as counted, int(count):
                items = {at: self._element(item, counted.item, (*path, at)) for at in range(count)}
                spelt = {at: part for at, part in items.items() if part}
                return Plan(counted, 0, spelt, fixed=True, text=str(count))
            case ir.Repeat(item), Choice() as first, int(count):
                return self._open_ended(item, first, count, path)
            case _, ChoicePoint() as value, str(text):
                return Plan(value, 0, fixed=True, text=text)
        return None

    def _open_ended(self, item: ir.Element, point: Choice, count: int, path: Path) -> Plan:
        """`X*` is a chain of points, each of which chooses whether there is one more."""
        parts = point.options[-1].parts
        first = last = Plan(point, 0, fixed=True)
        for _ in range(count):
            last.choice = int(last.point.reads)
            part = self._element(item, parts.get(0), (*path, 0))
            if part:
                last.children[0] = part
            last.children[1] = Plan(parts[1], 0, fixed=True)
            last, path = last.children[1], (*path, 1)
        return first
