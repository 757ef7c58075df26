"""What random codons make of a grammar, seen as a branching process. Guards and vetoes are left out."""

import math
from collections import defaultdict
from collections.abc import Callable

from agdsl.analysis.graph import components, reachable, reverse
from agdsl.analysis.plain import Child, Choice, Key, Shape

_WORK = 400_000  # children visited while one quantity settles, which bounds the time for any grammar
_CRITICAL = 1e-6  # growth this close to 1 counts as 1


class Sizes:
    def __init__(self, shape: Shape) -> None:
        self.choices = {key: [c for c in choices if c.weight] for key, choices in shape.choices.items()}
        edges = {key: [child.key for c in cs for child in c.children] for key, cs in self.choices.items()}
        self.chance: dict[Key, float] = defaultdict(lambda: 1.0)  # of finishing
        self.size: dict[Key, float] = defaultdict(lambda: 1.0)  # the mean count of nodes, where it finishes
        self.explosive: list[list[Key]] = []  # cycles that grow at least as fast as they end
        self._sweeps = max(30, min(5000, _WORK // (1 + sum(map(len, edges.values())))))
        for members in components(edges):
            members = [key for key in members if self.choices.get(key)]
            if len(members) > 1 or any(key in edges[key] for key in members):
                self._cycle(members, [child for key in members for child in edges[key]])
            elif members:
                self.chance[members[0]] = self._chance(members[0])
                self.size[members[0]] = self._size(members[0])

    def _cycle(self, members: list[Key], below: list[Key]) -> None:
        # It is sure to finish if its children are and it does not grow. Iteration would only creep up to 1.
        inside = set(members)
        shares = {key: _per_child(self.choices[key], inside) for key in members}
        visits: dict[Key, float] = {}
        growth = self._settle(visits, members, lambda key: 1 + sum(n * visits[k] for k, n in shares[key]))
        if growth > 1 - _CRITICAL:
            self.explosive.append(members)
        closed = all(sum(c.weight for c in self.choices[key] if _leaves(c, inside)) == 0 for key in members)
        if closed or growth > 1 + _CRITICAL or any(self.chance[key] < 1 for key in below):
            self._settle(self.chance, members, self._chance, ceiling=1.0)
        self._settle(self.size, members, self._size)

    def _settle(
        self,
        values: dict[Key, float],
        keys: list[Key],
        update: Callable[[Key], float],
        ceiling: float = math.inf,
    ) -> float:
        """Raise `values` from 0 to their least fixed point. Gives the ratio of successive gains."""
        values |= dict.fromkeys(keys, 0.0)
        totals, ratio = [0.0, 0.0], 0.0
        for _ in range(self._sweeps):
            gains = []
            for key in keys:
                gains.append((value := update(key)) - values[key])
                values[key] = value
            totals.append(total := sum(gains))
            if not total < 1e100:
                ratio = math.inf
                break
            if total < 1e-13:
                return 0.0
            # Over two sweeps, since gains can alternate.
            previous, ratio = ratio, math.sqrt(total / totals[-3]) if totals[-3] else 0.0
            if ceiling > 1 and ratio and abs(ratio - previous) < 1e-9:
                break
        for key, gain in zip(keys, gains, strict=True):  # add the rest of the geometric series
            if ratio < 1 - _CRITICAL:
                values[key] = min(ceiling, values[key] + gain * ratio / (1 - ratio))
            elif ceiling > 1:
                values[key] = math.inf
        return ratio

    def _chance(self, key: Key) -> float:
        return sum(map(self._finishing, self.choices[key])) / sum(each.weight for each in self.choices[key])

    def _finishing(self, choice: Choice) -> float:
        product: float = choice.weight
        for key, low, high in choice.children:
            if (chance := self.chance[key]) < 1:
                product *= (chance**low - chance ** (high + 1)) / (1 - chance) / (high - low + 1)
        return product

    def _size(self, key: Key) -> float:
        total = nodes = 0.0
        for choice in self.choices[key]:
            if share := self._finishing(choice):
                total += share
                nodes += share * sum(n * self.size[c.key] for c in choice.children if (n := self._count(c)))
        return isinstance(key, str) + nodes / total if total else math.inf

    def _count(self, child: Child) -> float:
        """The mean count among derivations that finish, which have fewer of a child that may not."""
        chance = self.chance[child.key]
        if chance == 1 or child.low == child.high:
            return (child.low + child.high) / 2
        many = child.high - child.low + 1
        return child.low + chance / (1 - chance) - many * chance**many / (1 - chance**many)


def _per_child(choices: list[Choice], inside: set[Key]) -> list[tuple[Key, float]]:
    total = sum(choice.weight for choice in choices)
    children = ((choice.weight / total, child) for choice in choices for child in choice.children)
    return [(key, share * (low + high) / 2) for share, (key, low, high) in children if key in inside]


def _leaves(choice: Choice, inside: set[Key]) -> bool:
    return not any(child.low and child.key in inside for child in choice.children)


def unbounded(shape: Shape) -> set[Key]:
    """The rules that can give text of any length."""
    ends = shape.depths()
    choices = {
        key: [c for c in written if c.weight and all(each.key in ends for each in c.children if each.low)]
        for key, written in shape.choices.items()
    }
    edges = {key: [child.key for c in usable for child in c.children] for key, usable in choices.items()}
    parents, pumps = reverse(edges), []
    speaking = reachable(parents, (key for key, usable in choices.items() if any(c.has_text for c in usable)))
    for members in map(set, components(edges)):
        for key in members:
            for choice in (each for each in choices.get(key, ()) if {c.key for c in each.children} & members):
                others = sum(c.high for c in choice.children if c.key in speaking) - (key in speaking)
                pumps += [key] * (choice.has_text or others > 0)
    return reachable(parents, pumps)
