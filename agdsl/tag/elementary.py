"""Elementary trees, and adjunction as an operation on the choices that they make."""

from attrs import field, frozen

from agdsl import ir
from agdsl.analysis.trees import Address, nodes
from agdsl.engine.plans import Plan
from agdsl.syntax import writer

Path = tuple[int, ...]  # the places that lead from one point down to another; groups and repetitions count


Position = tuple[dict[int, Plan], int]  # where a node hangs in a derived tree


def find(position: Position, path: Path) -> Position:
    children, at = position
    for place in path:
        children, at = children[at].children, place
    return children, at


@frozen(eq=False, repr=False)
class ElementaryTree:
    """`addresses` gives the symbol of each node where adjunction is allowed. `str` gives the declaration."""

    definition: ir.Tree
    plan: Plan | None = None  # None where the root is a slot, or the file has no rules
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
        if self.plan is not None:
            old, siblings[place] = siblings.get(place), self.plan.copy()
            if old and self.foot is not None:
                children, at = find(position, self.paths[self.foot])
                children[at] = old

    def __repr__(self) -> str:
        return writer.tree(self.definition)
