"""Derivation trees as indented text."""

from collections.abc import Iterator

from agdsl.engine.tree import Node

# Past this depth a line gives its depth as a number, so that the output grows only with the tree.
MAX_INDENT = 40


def outline(node: Node) -> str:
    """One line for each node and each piece of text, indented by depth."""
    lines = []
    for part, depth in _parts(node):
        margin = "  " * min(depth, MAX_INDENT) + (f"[{depth}] " if depth > MAX_INDENT else "")
        lines.append(margin + (repr(part) if isinstance(part, str) else f"<{part.symbol}>"))
    return "\n".join(lines)


def _parts(root: Node) -> Iterator[tuple[Node | str, int]]:
    pending: list[tuple[Node | str, int]] = [(root, 0)]
    while pending:
        part, depth = pending.pop()
        yield part, depth
        if isinstance(part, Node):
            pending += [(child, depth + 1) for child in reversed(part.parts)]
