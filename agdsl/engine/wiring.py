"""Which attributes each rule's function takes and returns. A grammar pays only for those that it uses."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from agdsl import ir
from agdsl.analysis import graph
from agdsl.analysis.references import SELF, Access, meanings, uses

Mentions = dict[int, dict[str, set[Access]]]  # by element, then by attribute


def mentions(symbol: str, alternative: ir.Alternative) -> Mentions:
    found: Mentions = defaultdict(lambda: defaultdict(set))
    for code, before in _code(alternative):
        for ref, access in uses(code):
            found[meanings(ref.ref, symbol, alternative, before)[0]][ref.attr].add(access)
    return found


def _code(alternative: ir.Alternative) -> Iterator[tuple[ast.AST, int | None]]:
    """Each piece of code, with how many elements it sees if it is an ARG."""
    yield from ((guard.tree, 0) for guard in (alternative.when, alternative.weight) if guard)
    for place, outer in enumerate(alternative.elements):
        for element in ir.walk([outer]):
            yield from ((argument.tree, place) for argument in ir.arguments(element))
            if isinstance(element, ir.Computed):
                yield element.code.tree, None if element is outer else place
    for block in (alternative.block, alternative.after):
        yield from ((statement, None) for statement in (block.body if block else ()))


def is_lone(alternative: ir.Alternative) -> bool:
    """Whether `synthesized` attributes are copied up through it."""
    return len(alternative.elements) == 1 and isinstance(alternative.elements[0], ir.Symbol | ir.Group)


class Wiring:
    def __init__(self, grammar: ir.Grammar) -> None:
        self.shared = set(grammar.declared("shared"))
        self.inherited = set(grammar.declared("inherited"))
        self.synthesized = set(grammar.declared("synthesized"))
        self.cells = set(self.shared)
        symbols = [rule.name for rule in grammar.rules]
        given, asked, used, changed = ({symbol: set[str]() for symbol in symbols} for _ in range(4))
        callers: dict[str, list[str]] = defaultdict(list)
        users: dict[str, list[str]] = defaultdict(list)
        for rule in grammar.rules:
            for alternative in rule.alternatives:
                found = mentions(rule.name, alternative)
                for place, element in enumerate(alternative.elements):
                    for child in (each.name for each in ir.walk([element]) if isinstance(each, ir.Symbol)):
                        callers[child].append(rule.name)
                        given[child] |= {name for name, how in found[place].items() if how != {"read"}}
                        asked[child] |= {name for name, how in found[place].items() if how - {"write"}}
                for attributes in found.values():
                    for name, how in attributes.items():
                        users[name].append(rule.name)
                        if how - {"read", "write"}:
                            self.cells.add(name)
                used[rule.name] |= found[SELF].keys()
                changed[rule.name] |= {name for name, how in found[SELF].items() if self.rebinds(name, how)}
                if is_lone(alternative):
                    changed[rule.name] |= self.synthesized
        handed_down = self.shared | self.inherited
        for name in handed_down:
            for symbol in graph.reachable(callers, symbols if name in self.synthesized else users[name]):
                used[symbol].add(name)
        asked[grammar.start] = changed[grammar.start]

        def listed(names: set[str]) -> list[str]:
            return sorted(names - {"text"})

        # The attributes that can hold something older than the node that reads them.
        self.handed = handed_down.union(self.cells, *given.values()) - {"text"}
        self.offered = {symbol: listed(given[symbol] | handed_down) for symbol in symbols}
        self.inputs = {s: listed((used[s] | changed[s]) & {*self.offered[s]}) for s in symbols}
        self.outputs = {s: listed(changed[s] & (asked[s] | self.synthesized)) for s in symbols}
        self.root = listed(handed_down | changed[grammar.start])

    def rebinds(self, name: str, how: set[Access]) -> bool:
        """Whether these uses can change the variable that holds the attribute, or its cell."""
        return "link" in how if name in self.shared else bool(how - {"read", "append"})
