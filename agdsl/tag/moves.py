"""The steps by which a search builds a derivation: adjoining a tree, or choosing an alternative in a slot.

A derivation is read from the root down, so trees that are adjoined at one node come outermost first, each
at the foot of the one before. Every move covers one slice of the genome, which makes it cheap to splice.
"""

import ast
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from attrs import define, field

from agdsl import ir
from agdsl.analysis.trees import Address
from agdsl.engine import values
from agdsl.engine.machine import Engine
from agdsl.engine.points import Choice, ChoicePoint, Count, Option, Value
from agdsl.engine.trace import Step
from agdsl.syntax import writer
from agdsl.tag.elementary import ElementaryTree, Part, Path, below

MOST_VALUES, MOST_COUNTS = 256, 64  # a range or a repetition with more has no moves, and is drawn evenly


@define(eq=False)
class Hole:
    """A place that a move leaves open. The foot, and the way into a recursion, are on the `trunk`."""

    number: int
    point: ChoicePoint
    owner: str
    address: Address
    trunk: bool
    moves: list["Move"]


class Pattern(NamedTuple):
    choice: int
    children: dict[int, "Pattern | Hole"]


@define(eq=False)
class Move:
    name: str
    pattern: Pattern = field(init=False)
    number: int = 0  # among the moves of its point
    pieces: list[int | Hole] = field(factory=list)  # its codons and holes, last first
    foot: Hole | None = None
    foot_path: Path = ()
    share: float = 1.0  # of its point's derivations, under random codons
    weight: float = 1.0  # by the weights as written, so that it does not matter how rules are nested
    size: float = 0.0  # the least, in steps
    grows: bool = False


@define
class Visit:
    """A move in a derivation, with its slice of the genome. There is no move where the point has none."""

    hole: Hole
    move: Move | None
    start: int
    end: int
    children: list["Visit"]
    foot: "Visit | None" = None


Labels = Mapping[
    tuple[str | None, int], tuple[str, list[Address]]
]  # by rule and choice: a name, and its holes'


class Moves:
    """`plain` says that codons alone decide a derivation's shape, so one can be built without the engine."""

    def __init__(
        self, engine: Engine, trees: Iterable[ElementaryTree] = (), labels: Labels | None = None
    ) -> None:
        self.engine, self._labels = engine, labels or {}
        self.holes: list[Hole] = []
        points = engine.graph.points
        self.at: dict[ChoicePoint, list[Move]] = {point: [] for point in points}
        self._bounds = {point: _bounds(point) for point in points}
        self._candidates: dict[tuple[ChoicePoint, int], list[Move]] = {}
        self._repeated: dict[tuple[ChoicePoint, int], Hole] = {}
        self.root = self._hole(engine.graph.start, "start", (), True)
        self.anywhere = {point: self._hole(point, describe(point), (), False) for point in points}
        for tree in trees:
            assert tree.part and tree.foot is not None
            addresses = {path: address for address, path in tree.paths.items()}
            self._add(tree.name, tree.part, tree.paths[tree.foot], addresses)
        self._with_trees = {point.cycle for point, each in self.at.items() if each}
        for point in points:
            self._add_choices(point)
        for point in points:
            for move in self.at[point]:
                move.pieces = [each for each in move.pieces if not _is_silent(each)]
        self.plain = (
            not engine.graph.start.vetoes
            and not _chooses(engine.grammar)
            and all(map(self._is_plain, points))
        )

    def _is_plain(self, point: ChoicePoint) -> bool:
        return (
            point.weights is not None
            if isinstance(point, Choice)
            else isinstance(point, Value) or bool(self.at[point])
        )

    def _share(self, point: ChoicePoint, choice: int) -> float:
        bounds = self._bounds[point]
        return (bounds[choice + 1] - bounds[choice]) / bounds[-1]

    def _hole(self, point: ChoicePoint, owner: str, address: Address, trunk: bool) -> Hole:
        self.holes.append(Hole(len(self.holes), point, owner, address, trunk, self.at[point]))
        return self.holes[-1]

    def _add_choices(self, point: ChoicePoint) -> None:
        if isinstance(point, Choice):
            for choice, option in enumerate(point.options):
                trees = self._candidates.get((point, choice), [])
                if option.weight == 0 or _spell_out(trees, self._share(point, choice)):
                    continue
                name, addresses = self._labels.get((point.name, choice), (written(option), []))
                foot = next(((place,) for place, part in option.parts.items() if part is point), None)
                move = self._add(
                    name, Part(point, choice), foot, {(n,): each for n, each in enumerate(addresses)}
                )
                move.grows = option.recursive and (option.size > point.size or foot is not None)
                if move.grows and not foot and point.cycle not in self._with_trees:
                    inner = (each for each in move.pieces if isinstance(each, Hole))
                    next(hole for hole in inner if hole.point.cycle == point.cycle).trunk = True
                move.weight *= 0.1 if trees else 1  # Trees say most of what it can, with more context.
        else:
            assert isinstance(point, Value | Count)
            options: Any = point.options
            size = self._bounds[point][-1]
            for choice in range(
                size if size <= (MOST_VALUES if isinstance(point, Value) else MOST_COUNTS) else 0
            ):
                move = self._add(str(options[choice]), Part(point, choice), None, {})
                move.grows = bool(point.cycle and choice)

    def _add(self, name: str, root: Part, foot: Path | None, addresses: Mapping[Path, Address]) -> Move:
        point = root.point
        move = Move(name, len(self.at[point]), foot_path=foot or (), grows=foot is not None)
        owner = name if addresses else f"{describe(point)} ::= {name}"

        def pattern(part: Part, path: Path) -> Pattern:
            move.size += 1
            move.share *= self._share(part.point, part.choice)
            codon, following = self._bounds[part.point][part.choice : part.choice + 2]
            move.weight *= following - codon
            move.pieces += [codon] * part.point.reads
            children: dict[int, Pattern | Hole] = {}
            for place, child in below(part.point, part.choice).items():
                at = (*path, place)
                if place in part.children:
                    children[place] = pattern(part.children[place], at)
                    continue
                trunk = at == foot or child.cycle != point.cycle
                if isinstance(point, Count):  # Each repetition learns for itself, however many there are.
                    if (point, place) not in self._repeated:
                        self._repeated[point, place] = self._hole(child, describe(point), at, trunk)
                    hole = self._repeated[point, place]
                else:
                    hole = self._hole(child, owner, addresses.get(at, at), trunk)
                children[place] = hole
                move.pieces.append(hole)
                move.size += child.size
                move.foot = hole if at == foot else move.foot
            return Pattern(part.choice, children)

        move.pattern = pattern(root, ())
        move.pieces.reverse()
        self.at[point].append(move)
        self._candidates.setdefault((point, root.choice), []).append(move)
        return move

    def read(self, steps: list[Step]) -> tuple[list[int], list[Visit]]:
        """The plainest genome for these steps, and the moves that make them."""
        genome: list[int] = []
        starts, children = [], [dict[int, int]() for _ in steps]
        for step in steps:
            starts.append(len(genome))
            if step.point.reads:
                genome.append(sum(step.options[: step.choice]) if type(step.point) is Choice else step.choice)
        ends = [*starts[1:], len(genome)]
        for step in steps[:0:-1]:
            parent = step.parent.index
            children[parent][step.place] = step.index
            ends[parent] = max(ends[parent], ends[step.index])

        def fits(pattern: Pattern, at: int) -> bool:
            for place, child in pattern.children.items():
                if type(child) is Pattern:
                    index = children[at][place]
                    if steps[index].choice != child.choice or not fits(child, index):
                        return False
            return True

        def carried(move: Move, at: int) -> int:
            for place in move.foot_path:
                at = children[at][place]
            return ends[at] - starts[at] if move.foot else -1

        visits: list[Visit] = []
        followed: list[tuple[Pattern | None, Visit]] = []  # for each step
        for at, step in enumerate(steps):
            above, visit = followed[step.parent.index] if at else (Pattern(0, {0: self.root}), None)
            expected = above.children.get(step.place) if above else None
            if type(expected) is Pattern:
                assert visit
                followed.append((expected, visit))
                continue
            hole = expected or self.anywhere.get(step.point)
            if step.place < 0 or hole is None:  # a block's `choose`
                hole = Hole(-1, step.point, "", (), False, [])
            assert type(hole) is Hole
            moves = self._candidates.get((step.point, step.choice), ())
            if len(moves) > 1:  # Of `a + b`'s two trees, the one whose foot holds more.
                moves = sorted(
                    (each for each in moves if fits(each.pattern, at)), key=lambda x: -carried(x, at)
                )
            made = Visit(hole, moves[0] if moves else None, starts[at], ends[at], [])
            if visit:
                visit.children.append(made)
                if visit.move and visit.move.foot is hole:
                    visit.foot = made
            followed.append((made.move.pattern if made.move else None, made))
            visits.append(made)
        return genome, visits


def _is_silent(piece: int | Hole) -> bool:
    """Whether it is a hole that has one way to be filled, with no codon."""
    return isinstance(piece, Hole) and len(piece.moves) == 1 and not piece.moves[0].pieces


def _spell_out(trees: list[Move], share: float) -> bool:
    """Whether trees give all that an alternative does: those with one foot add up to its share."""
    direct = [move for move in trees if len(move.foot_path) == 1]
    return sum(move.share for move in direct if move.foot_path == direct[0].foot_path) > share * (1 - 1e-9)


def _bounds(point: ChoicePoint) -> Sequence[int]:
    """The first codon of each choice, and then their total, as if every guard allowed it."""
    if isinstance(point, Choice):
        return list(
            accumulate((1 if each.weight is None else each.weight for each in point.options), initial=0)
        )
    assert isinstance(point, Value | Count)
    return range(1 if point.options is None else values.size_of(point.options) + 1)


def _chooses(grammar: ir.Grammar) -> bool:
    code = (
        each for rule in grammar.rules for alternative in rule.alternatives for each in ir.code(alternative)
    )
    return any(isinstance(node, ast.Name) and node.id == "choose" for each in code for node in ast.walk(each))


def describe(point: ChoicePoint) -> str:
    return f"<{point.name}>" if point.name else f"line {point.span.line}, column {point.span.column}"


def written(option: Option) -> str:
    return " ".join(map(writer.element, option.alternative.elements)) or "stop"
