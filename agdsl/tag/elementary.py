"""Elementary trees, and adjunction as an operation on the choices that they make."""

from attrs import define, evolve, field, frozen

from agdsl import ir
from agdsl.analysis.trees import Address, nodes
from agdsl.engine.points import Choice, ChoicePoint, Count
from agdsl.syntax import writer

Path = tuple[int, ...]  # the places that lead from one point down to another; groups and repetitions count


@define(eq=False)
class Part:
    """A choice that a tree makes at a point, with those below it by place. A place without one is a slot."""

    point: ChoicePoint
    choice: int
    children: dict[int, "Part"] = field(factory=dict)
    fixed: bool = False  # If a guard objects, the derivation is not valid. Otherwise it becomes a slot.
    text: str | None = None  # names the value or the count, where `choice` cannot be known beforehand
    alike: tuple[int, ...] = ()  # alternatives that are written the same, for when `choice` is not eligible

    def copy(self) -> "Part":
        return evolve(self, children={place: child.copy() for place, child in self.children.items()})


Position = tuple[dict[int, Part], int]  # where a node hangs in a derived tree


def below(point: ChoicePoint, choice: int) -> dict[int, ChoicePoint]:
    """The points that a choice leads to, by place."""
    if isinstance(point, Choice):
        return point.options[choice].parts
    if isinstance(point, Count) and point.item and point.options:
        return dict.fromkeys(range(point.options[choice]), point.item)
    return {}


def find(position: Position, path: Path) -> Position:
    children, at = position
    for place in path:
        children, at = children[at].children, place
    return children, at


@frozen(eq=False, repr=False)
class ElementaryTree:
    """`addresses` gives the symbol of each node where adjunction is allowed. `str` gives the declaration."""

    definition: ir.Tree
    part: Part | None = None  # None where the root is a slot, or the file has no rules
    paths: dict[Address, Path] = field(factory=dict)
    addresses: dict[Address, str] = field(init=False)
    foot: Address | None = field(init=False)

    @addresses.default
    def _adjoinable(self) -> dict[Address, str]:
        return {address: node.symbol for address, node in nodes(self.definition.root) if node.adjoinable}

    @foot.default
    def _foot(self) -> Address | None:
        return next((address for address, node in nodes(self.definition.root) if node.foot), None)

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def symbol(self) -> str:
        return self.definition.root.symbol

    def attach(self, position: Position) -> None:
        """Put a copy of this tree at a position, and what was there at its foot."""
        siblings, place = position
        if self.part is not None:
            old, siblings[place] = siblings.get(place), self.part.copy()
            if old and self.foot is not None:
                children, at = find(position, self.paths[self.foot])
                children[at] = old

    def __repr__(self) -> str:
        return writer.tree(self.definition)
