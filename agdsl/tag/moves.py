"""The steps by which an ant builds a derivation: adjoining a tree, or choosing an alternative in a slot.

A derivation is read from the root down, so trees that are adjoined at one node come outermost first, each
at the foot of the one before.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from attrs import define, field

from agdsl.analysis.trees import Address
from agdsl.engine.flat import FlatTree
from agdsl.engine.plans import Plan, below
from agdsl.engine.points import Choice, ChoiceGraph, ChoicePoint, Option, Value, modulus
from agdsl.syntax import writer
from agdsl.tag.elementary import ElementaryTree, Path

MOST_VALUES, MOST_COUNTS = 256, 64  # A range or a repetition with more has no moves, and is drawn evenly.

Labels = Mapping[tuple[str | None, int], tuple[str, list[Address]]]  # by rule and choice: a name, its holes


@define(eq=False)
class Hole:
    """A place that a move leaves open. The foot, and the way into a recursion, are on the `trunk`."""

    number: int
    point: ChoicePoint
    owner: str
    address: Address
    trunk: bool
    moves: list["Move"]


@define(eq=False)
class Move:
    """One way to fill a hole."""

    name: str
    plan: Plan
    number: int  # among the moves of its point
    pieces: list[int | Hole] = field(factory=list)  # its codons and holes, last first
    foot: Hole | None = None
    share: float = 1.0  # of its point's derivations, under random codons
    weight: float = 1.0  # by the weights as written, so that it does not matter how rules are nested
    size: float = 0.0  # the least, in steps
    grows: bool = False


class Moves:
    """The moves at each choice point, and the holes that they leave."""

    def __init__(self, graph: ChoiceGraph, trees: Iterable[ElementaryTree], labels: Labels) -> None:
        self.holes: list[Hole] = []
        self.at: dict[ChoicePoint, list[Move]] = {point: [] for point in graph.points}
        self.slots: dict[tuple[Plan | None, int], Hole] = {}  # by the plan above, and the place there
        self._codons = {point: _first_codons(point) for point in graph.points}
        self._starting: dict[tuple[ChoicePoint, int], list[Move]] = {}  # by their first choice
        self._repeated: dict[tuple[ChoicePoint, int], Hole] = {}
        self.root = self._hole(graph.start, "start", (), True)
        self.anywhere = {point: self._hole(point, _described(point), (), False) for point in graph.points}
        direct: dict[tuple[ChoicePoint, int], dict[Path, float]] = {}  # the trees' shares, by their foot
        for tree in trees:
            assert tree.plan and tree.foot is not None
            foot, addresses = tree.paths[tree.foot], {path: address for address, path in tree.paths.items()}
            move = self._add(tree.name, tree.plan, foot, addresses)
            shares = direct.setdefault((tree.plan.point, tree.plan.choice), {})
            shares[foot] = shares.get(foot, 0) + (move.share if len(foot) == 1 else 0)
        with_trees = {point.cycle for point, _ in direct}
        for point in graph.points:
            if isinstance(point, Choice):
                for choice in range(len(point.options)):
                    shares = direct.get((point, choice), {})
                    self._add_alternative(point, choice, labels, shares, point.cycle in with_trees)
            elif modulus(point) <= (MOST_VALUES if isinstance(point, Value) else MOST_COUNTS):
                options: Any = point.options  # type: ignore[attr-defined]
                for choice in range(modulus(point)):
                    move = self._add(str(options[choice]), Plan(point, choice), None, {})
                    move.grows = bool(point.cycle and choice)
        # Whether moves alone can build any derivation: a long repetition has none, and holds other points.
        self.is_complete = all(self.at[point] or isinstance(point, Value) for point in graph.points)

    def _add_alternative(
        self, point: Choice, choice: int, labels: Labels, shares: dict[Path, float], has_trees: bool
    ) -> None:
        """An alternative is a move too, unless trees with one foot give all that it does."""
        option = point.options[choice]
        if option.weight == 0 or max(shares.values(), default=0) > self._share(point, choice) * (1 - 1e-9):
            return
        name, addresses = labels.get((point.name, choice), (written(option), []))
        foot = next(((place,) for place, part in option.parts.items() if part is point), None)
        move = self._add(name, Plan(point, choice), foot, {(n,): at for n, at in enumerate(addresses)})
        move.grows = option.recursive and (option.size > point.size or foot is not None)
        if move.grows and not foot and not has_trees:
            holes = (piece for piece in move.pieces if isinstance(piece, Hole))
            next(hole for hole in holes if hole.point.cycle == point.cycle).trunk = True
        if shares:
            move.weight *= 0.1  # Trees say most of what it can, with more context.

    def _share(self, point: ChoicePoint, choice: int) -> float:
        codons = self._codons[point]
        return (codons[choice + 1] - codons[choice]) / codons[-1]

    def _hole(self, point: ChoicePoint, owner: str, address: Address, trunk: bool) -> Hole:
        self.holes.append(Hole(len(self.holes), point, owner, address, trunk, self.at[point]))
        return self.holes[-1]

    def _add(self, name: str, root: Plan, foot: Path | None, addresses: Mapping[Path, Address]) -> Move:
        point = root.point
        move = Move(name, root, len(self.at[point]), grows=foot is not None)
        owner = name if addresses else f"{_described(point)} ::= {name}"

        def take_in(plan: Plan, path: Path) -> None:
            codon, following = self._codons[plan.point][plan.choice : plan.choice + 2]
            move.size += 1
            move.share *= self._share(plan.point, plan.choice)
            move.weight *= following - codon
            if plan.point.reads:
                move.pieces.append(codon)
            for place, child in below(plan.point, plan.choice).items():
                at = (*path, place)
                if place in plan.children:
                    take_in(plan.children[place], at)
                    continue
                trunk = at == foot or child.cycle != point.cycle
                if isinstance(point, Choice):
                    hole = self._hole(child, owner, addresses.get(at, at), trunk)
                else:  # Each repetition learns for itself, however many there are.
                    hole = self._repeated.get((point, place)) or self._hole(
                        child, _described(point), at, trunk
                    )
                    self._repeated[point, place] = hole
                self.slots[plan, place] = hole
                move.pieces.append(hole)
                move.size += child.size
                if at == foot:
                    move.foot = hole

        take_in(root, ())
        move.pieces.reverse()
        self.at[point].append(move)
        self._starting.setdefault((point, root.choice), []).append(move)
        return move

    def made(self, tree: FlatTree) -> Iterator[tuple[Hole, Move]]:
        """The moves that build a derivation, each with the hole that it fills."""
        choices = (*tree.choices, -1)
        ends = {(point, start): end for point, start, end, _, _ in tree.subtrees}

        def match(plan: Plan, at: int, starts: dict[Hole, int]) -> int | None:
            """Where the plan ends if it stands at this codon. It notes where its holes start."""
            if plan.point.reads and choices[at] != plan.choice:
                return None
            at += plan.point.reads
            for place, point in below(plan.point, plan.choice).items():
                if place not in plan.children:
                    starts[self.slots[plan, place]] = at
                    at = ends.get((id(point), at), at)
                elif (end := match(plan.children[place], at, starts)) is None:
                    return None
                else:
                    at = end
            return at

        pending = [(self.root, 0)]
        while pending:
            hole, at = pending.pop()
            fitting = []
            for move in self._starting.get((hole.point, choices[at] if hole.point.reads else 0), ()):
                starts: dict[Hole, int] = {}
                if match(move.plan, at, starts) is not None:
                    foot = starts[move.foot] if move.foot else -1
                    fitting.append(
                        (ends.get((id(hole.point), foot), foot) - foot, -move.number, move, starts)
                    )
            if fitting:
                _, _, move, starts = max(fitting)  # Of `a + b`'s two trees, the one whose foot holds more.
                yield hole, move
                pending += [
                    (inner, start) for inner, start in starts.items() if (id(inner.point), start) in ends
                ]


def _first_codons(point: ChoicePoint) -> Sequence[int]:
    """The first codon of each choice, and then their total, as if every guard allowed it."""
    if isinstance(point, Choice):
        return list(accumulate((1 if way.weight is None else way.weight for way in point.options), initial=0))
    return range(modulus(point) + 1)


def _described(point: ChoicePoint) -> str:
    return f"<{point.name}>" if point.name else f"line {point.span.line}, column {point.span.column}"


def written(option: Option) -> str:
    return " ".join(map(writer.element, option.alternative.elements)) or "stop"
