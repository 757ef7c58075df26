"""The Python names in a grammar: which are global, and what they stand for."""

import ast
import builtins
import math
from collections.abc import Iterable, Iterator

from agdsl import ir
from agdsl.analysis.graph import reachable
from agdsl.analysis.references import local_names

BUILT_IN = frozenset(dir(builtins))
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Globals:
    """What `python { }` and the params define."""

    def __init__(self, grammar: ir.Grammar) -> None:
        body = [statement for block in grammar.python for statement in block.body]
        params = grammar.declared("param")
        self.helpers = {node.name: node for node in _unnested(body) if isinstance(node, _SCOPES)}
        self.imports = imports(body)
        given = [(name, each.value.tree) for name, each in params.items() if each.value]
        for node in _unnested(body):
            if isinstance(node, ast.Assign):
                given += [(target.id, node.value) for target in node.targets if isinstance(target, ast.Name)]
        self.generators = {name for name, value in given if self._is_generator(value)}
        leaves = (
            node for node in _unnested(body) if isinstance(node, ast.Name | ast.MatchAs | ast.MatchStar)
        )
        self.values = {*params, *bound(leaves)}
        self.names = {*self.values, *self.helpers, *self.imports}
        self.open = False  # an `import *` may define any name
        for node in (node for statement in body for node in ast.walk(statement)):
            match node:
                case ast.Global(names):
                    self.names.update(names)
                case ast.ImportFrom("math", [ast.alias("*")]):
                    self.names.update(dir(math))
                case ast.ImportFrom(names=[ast.alias("*")]):
                    self.open = True

    def _is_generator(self, value: ast.expr) -> bool:
        if not isinstance(value, ast.Call):
            return dotted(value) == "rng"
        return (dotted(value.func) or "").rpartition(".")[2] in ("Random", "RandomState", "default_rng")

    def used_by(self, code: list[ast.AST]) -> list[ast.AST]:
        """The functions and classes that the code can reach."""
        edges = {name: [each.id for each in reads([helper])] for name, helper in self.helpers.items()}
        used = reachable(edges, (each.id for each in reads(code)))
        return [helper for name, helper in self.helpers.items() if name in used]


def _unnested(code: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node in written order, but none inside a function or class."""
    for node in code:
        yield node
        if not isinstance(node, _SCOPES):
            yield from _unnested(ast.iter_child_nodes(node))


def bound(code: Iterable[ast.AST]) -> set[str]:
    """The names that the code binds, in any scope."""
    body = tuple(code)
    names = local_names(ir.Alternative((), block=ir.Block("", body)))  # type: ignore[arg-type]
    for node in (node for piece in body for node in ast.walk(piece)):
        names.update(each.name for each in getattr(node, "type_params", ()))
    return names


def reads(code: Iterable[ast.AST]) -> Iterator[ast.Name]:
    nodes = (node for piece in code for node in ast.walk(piece))
    return (node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))


def assigned(code: Iterable[ast.AST]) -> Iterator[tuple[ast.Name, bool]]:
    """The names that statements assign to, each with whether its new value comes from its old one."""
    for node in _unnested(code):
        match node:
            case ast.AugAssign(ast.Name() as target):
                yield target, True
            case ast.Assign([ast.Name() as target], value):
                yield target, any(each.id == target.id for each in reads([value]))


def imports(code: Iterable[ast.AST]) -> dict[str, str]:
    """The full dotted name behind each imported one."""
    found = {}
    for node in (node for piece in code for node in ast.walk(piece)):
        if isinstance(node, ast.ImportFrom):
            found |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
        elif isinstance(node, ast.Import):
            for each in node.names:
                package = each.name.partition(".")[0]
                found[each.asname or package] = each.name if each.asname else package
    return found


def dotted(node: ast.expr) -> str | None:
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None
