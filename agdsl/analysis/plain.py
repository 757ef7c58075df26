"""A grammar's shape alone: groups and repetitions become rules of their own, and text and code are dropped."""

from collections import deque
from typing import NamedTuple

from agdsl import ir

Key = str | int  # a rule's name, or the number of one made for a group or a repetition


class Child(NamedTuple):
    key: Key
    low: int = 1  # each count from low to high is as likely as another
    high: int = 1


class Choice(NamedTuple):
    children: list[Child]
    weight: int
    written: ir.Alternative  # the alternative of a named rule that this is, or is inside


class Shape:
    def __init__(self, grammar: ir.Grammar) -> None:
        self.choices: dict[Key, list[Choice]] = {}
        self.open_ended: set[Key] = set()  # repetitions whose count is known only at run time
        for rule in grammar.rules:
            self.choices.setdefault(rule.name, [])
            for alternative in rule.alternatives:
                weight = whole(alternative.weight)
                children = self._children(alternative, alternative)
                self.choices[rule.name].append(Choice(children, 1 if weight is None else weight, alternative))
        self.edges = {
            key: [child.key for choice in choices for child in choice.children]
            for key, choices in self.choices.items()
        }

    def _children(self, alternative: ir.Alternative, written: ir.Alternative) -> list[Child]:
        return [child for element in alternative.elements for child in self._element(element, written)]

    def _element(self, element: ir.Element, written: ir.Alternative) -> list[Child]:
        match element:
            case ir.Symbol(name):
                return [Child(name)]
            case ir.Group(alternatives):
                return [Child(self._add([self._children(each, written) for each in alternatives], written))]
            case ir.Repeat(item, operator):
                once = self._add([self._element(item, written)], written)
                if operator in "*+":
                    more = self._add([[], [Child(once), Child(len(self.choices))]], written)
                    return [Child(once)] * (operator == "+") + [Child(more)]
                low, high = counts(element)
                if high is None:
                    self.open_ended.add(once)
                return [Child(once, low, max(low, 1) if high is None else high)] if high != 0 else []
        return []

    def _add(self, sequences: list[list[Child]], written: ir.Alternative) -> int:
        key = len(self.choices)
        self.choices[key] = [Choice(children, 1, written) for children in sequences]
        return key

    def depths(self) -> dict[Key, int]:
        """The least depth of each rule that can end. One that is missing or unreadable is taken to end."""
        waiting: dict[Key, list[tuple[Key, set[Key]]]] = {}
        ready: deque[tuple[Key, int]] = deque()

        def offer(key: Key, below: int) -> None:
            # Only named rules add depth; this keeps the queue in order of depth.
            ready.append((key, below + 1)) if isinstance(key, str) else ready.appendleft((key, below))

        for key, choices in self.choices.items():
            for choice in choices:
                needs = {child.key for child in choice.children if child.low and self.choices.get(child.key)}
                for need in needs:
                    waiting.setdefault(need, []).append((key, needs))
                if not needs:
                    offer(key, 0)
            if not choices:
                offer(key, 0)
        found: dict[Key, int] = {}
        while ready:
            key, depth = ready.popleft()
            if key not in found:
                found[key] = depth
                for parent, needs in waiting.get(key, ()):
                    needs.remove(key)
                    if not needs:
                        offer(parent, depth)
        return found


def whole(expression: ir.Expression | None) -> int | None:
    """The value of a count or a weight, where it is written out."""
    value = expression.literal if expression else None
    return int(value) if isinstance(value, int) and value >= 0 else None


def counts(repeat: ir.Repeat) -> tuple[int, int | None]:
    """The fewest and the most repetitions. The most is None where the text sets no bound."""
    if repeat.operator != "~":
        return int(repeat.operator == "+"), 1 if repeat.operator == "?" else None
    low, high = whole(repeat.low) or 0, whole(repeat.high or repeat.low)
    return low, high if high is None else max(low, high)


def symbols(element: ir.Element) -> list[str]:
    """The nonterminals that are given what is set on an element."""
    return [each.name for each in ir.walk([element]) if isinstance(each, ir.Symbol)]
