"""Runs a file that has trees and no rules, as an attribute grammar over its derivations.

An auxiliary tree's attributes are what it yields to the `left` and to the `right` of its foot: pieces of
text, with `(symbol,)` where a node starts and None where it ends.
"""

from typing import Any

from attrs import evolve

from agdsl import ir
from agdsl.analysis.trees import Address
from agdsl.engine import tree
from agdsl.engine.machine import Engine
from agdsl.errors import UsageError
from agdsl.python.namespace import Namespace
from agdsl.tag.derivations import START, Rewrite, adjoining, read_rules, rewrites
from agdsl.tag.elementary import ElementaryTree

ROOT = "root"


class PureEngine(Engine):
    def __init__(self, definition: ir.Definition, namespace: Namespace) -> None:
        self.definition = definition
        table, leaves = rewrites(map(ElementaryTree, definition.trees), definition.start), list[ir.Element]()
        if not table[START]:
            raise UsageError(f"{definition.path} has no initial tree for <{definition.start}>")
        text = f"<{ROOT}>.text = ''.join(x for x in <{START}>.left if isinstance(x, str))"
        rules = {ROOT: [f"<{START}> after {{ {text} }}"]}
        rules |= {name: [_alternative(name, way, leaves) for way in ways] for name, ways in table.items()}
        # Leaves that choose or compute keep their own elements, so that messages point at the right lines.
        own = [
            ir.Rule(f"leaf:{n}", (ir.Alternative((leaf,), span=leaf.span),)) for n, leaf in enumerate(leaves)
        ]
        super().__init__(evolve(definition, rules=(*read_rules(rules), *own), start=ROOT), namespace)

    def __reduce__(self) -> tuple[Any, ...]:
        return PureEngine, (self.definition, self.namespace)

    def tree(self, genome: list[int]) -> tree.Node:
        """The derived tree, rather than that of the derivation."""
        unfinished: list[tuple[str, list[str]]] = [("", [])]
        for piece in super().tree(genome).children[0].attrs["left"]:
            if isinstance(piece, tuple):
                unfinished.append((piece[0], []))
                continue
            if piece is None:
                symbol, pieces = unfinished.pop()
                unfinished[-1][1].append(tree.node(symbol, tree.joined(pieces), {}))
            else:
                unfinished[-1][1].append(str(piece))
        [root] = unfinished[0][1]
        assert isinstance(root, tree.Phrase)
        return tree.finished(root, set())


def _alternative(rule: str, rewrite: Rewrite, leaves: list[ir.Element]) -> str:
    sides: list[list[str]] = [[]]  # The foot starts the second.
    elements: list[str] = []

    def write(node: ir.TreeNode, address: Address) -> None:
        adjoined = f"<at{rewrite.addresses.index(address)}>" if address in rewrite.addresses else None
        sides[-1] += [f"*{adjoined}.left"] if adjoined else []
        if node.foot:
            sides.append([])
        else:
            sides[-1].append(repr((node.symbol,)))
            for at, child in enumerate(node.children or ()):
                if isinstance(child, ir.TreeNode):
                    write(child, (*address, at))
                elif isinstance(child, ir.Text):
                    sides[-1].append(repr(child.value))
                else:
                    elements.append(f"<leaf:{len(leaves)}>")
                    sides[-1].append(f"{elements[-1]}.text")
                    leaves.append(child)
            sides[-1].append("None")
        sides[-1] += [f"*{adjoined}.right"] if adjoined else []

    if rewrite.tree:
        write(rewrite.tree.definition.root, ())
        symbols = rewrite.tree.addresses
        elements += [f"at{n}=<{adjoining(symbols[address])}>" for n, address in enumerate(rewrite.addresses)]
    left, right = (f"[{', '.join(side)}]" for side in [*sides, []][:2])
    return f"{' '.join(elements) or repr('')} after {{ <{rule}>.left = {left}; <{rule}>.right = {right} }}"
