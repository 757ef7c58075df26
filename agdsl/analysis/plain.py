"""A grammar's shape alone: groups and repetitions become rules of their own, and code is dropped."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from agdsl import ir

Key = str | int  # a rule's name, or the number of one made for a group or a repetition
_HUGE = 10**15  # larger counts are all alike, and would overflow floats


class Child(NamedTuple):
    key: Key
    low: int = 1  # each count from low to high is as likely as another
    high: int = 1


class Choice(NamedTuple):
    children: list[Child]
    has_text: bool
    weight: int = 1


class Shape:
    def __init__(self, grammar: ir.Grammar) -> None:
        self.choices: dict[Key, list[Choice]] = {}  # for a named rule, in the order of its alternatives
        self.inside: dict[Key, tuple[str, ir.Alternative]] = {}  # where each numbered rule is written
        self.open_ended: set[Key] = set()  # repetitions whose count is known only at run time
        for rule in {rule.name: rule for rule in reversed(grammar.rules)}.values():
            choices = self.choices[rule.name] = []
            for alternative in rule.alternatives:
                first, weight = len(self.choices), whole(alternative.weight)
                choices.append(self._choice(alternative.elements, 1 if weight is None else weight))
                self.inside |= dict.fromkeys(range(first, len(self.choices)), (rule.name, alternative))
        self.edges = {
            key: [child.key for choice in choices for child in choice.children]
            for key, choices in self.choices.items()
        }

    def _choice(self, elements: Sequence[ir.Element], weight: int = 1) -> Choice:
        leaves = [each for each in elements if not isinstance(each, ir.Symbol | ir.Group | ir.Repeat)]
        has_text = any(not isinstance(each, ir.Text) or each.value for each in leaves)
        return Choice([child for element in elements for child in self._children(element)], has_text, weight)

    def _children(self, element: ir.Element) -> list[Child]:
        match element:
            case ir.Symbol(name):
                return [Child(name)]
            case ir.Group(alternatives):
                return [Child(self._add([self._choice(each.elements) for each in alternatives]))]
            case ir.Repeat(item, operator):
                once = self._add([self._choice([item])])
                if operator in "*+":
                    again = Choice([Child(once), Child(len(self.choices))], bool(element.separator))
                    return [Child(once)] * (operator == "+") + [Child(self._add([Choice([], False), again]))]
                low, high = counts(element)
                if high is None:
                    self.open_ended.add(once)
                return [Child(once, low, max(low, 1) if high is None else high)] if high != 0 else []
        return []

    def _add(self, choices: list[Choice]) -> int:
        self.choices[key := len(self.choices)] = choices
        return key

    def depths(self) -> dict[Key, int]:
        """The least depth of each rule that can end. One that is missing or unreadable is taken to end."""
        waiting: dict[Key, list[tuple[Key, set[Key]]]] = {}
        ready: deque[tuple[Key, int]] = deque()

        def offer(key: Key, below: int) -> None:
            # Only named rules add depth; this keeps the queue in order of depth.
            ready.append((key, below + 1)) if isinstance(key, str) else ready.appendleft((key, below))

        for key, choices in self.choices.items():
            for choice in (choice for choice in choices if choice.weight):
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
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return min(int(value), _HUGE) if value >= 0 else None
    return None


def counts(repeat: ir.Repeat) -> tuple[int, int | None]:
    """The fewest and the most repetitions. The most is None where the text sets no bound."""
    if repeat.operator != "~":
        return int(repeat.operator == "+"), 1 if repeat.operator == "?" else None
    low, high = whole(repeat.low) or 0, whole(repeat.high or repeat.low)
    return low, high if high is None else max(low, high)


def symbols(element: ir.Element) -> list[str]:
    """The nonterminals that are given what is set on an element."""
    return [each.name for each in ir.walk([element]) if isinstance(each, ir.Symbol)]
