"""Turns the grammar's own code into plain Python over the variables of a scope."""

import ast
import copy
from typing import Any

from agdsl import ir
from agdsl.analysis.references import local_names, uses
from agdsl.engine.modes import Mode
from agdsl.engine.namespace import Namespace
from agdsl.engine.points import Value
from agdsl.engine.runtime import Guard
from agdsl.engine.scope import Scope

# Built-in functions that change none of their arguments.
_HARMLESS = frozenset(
    """abs all any bool chr dict divmod enumerate float format frozenset int isinstance len list max min ord
    range repr reversed round set sorted str sum tuple zip""".split()  # noqa: SIM905
)


class Translator(ast.NodeTransformer):
    """Copies the trees that it visits. `before` is as in `references.meanings`."""

    def __init__(self, scope: Scope, mode: Mode, namespace: Namespace, before: int | None) -> None:
        self.scope, self.mode, self.namespace, self.before = scope, mode, namespace, before
        self.out = scope.out
        self._locals = local_names(scope.alternative)
        self._prelude: list[str] = []  # lines that the current statement needs first

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.stmt):
            return super().visit(node)
        outer, self._prelude = self._prelude, []
        result = super().visit(node)
        prelude = self.out.statements("\n".join(self._prelude), node) if self._prelude else []
        self._prelude = outer
        return prelude + (result if isinstance(result, list) else [result])

    def generic_visit(self, node: ast.AST) -> Any:
        clone = copy.copy(node)
        for field, value in ast.iter_fields(clone):
            if isinstance(value, list):
                setattr(clone, field, list(value))
        return super().generic_visit(clone)

    def hole(self, node: ast.expr) -> str:
        return self.out.hole(self.visit(node))

    def _find(self, ref: ir.Ref) -> tuple[int, str]:
        return self.scope.place_of(ref, self.before), ref.attr

    def _guard(self, node: ast.stmt | ast.expr, what: str) -> Guard:
        text = self.namespace.lines[node.lineno - 1].encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else len(text)
        column, shown = len(text[: node.col_offset].decode()) + 1, text[node.col_offset : end].decode()
        return Guard(ir.Span(node.lineno, column, node.lineno, column + len(shown)), what.format(shown))

    def visit_Ref(self, node: ir.Ref) -> ast.expr:
        place, name = self._find(node)
        if isinstance(node.ctx, ast.Load):
            return self.out.expression(self.scope.read(node, place), node)
        self._prelude += self.scope.before_write(place, name)
        target: Any = self.out.expression(self.scope.target(place, name), node)
        target.ctx = ast.Store()
        return target  # type: ignore[no-any-return]

    def visit_Link(self, node: ir.Link) -> list[ast.stmt]:
        target, origin = self._find(node.target), self._find(node.origin)
        self._prelude += self.scope.ensure_cell(*origin)
        return self.out.statements(f"{self.scope.variable(*target)} = {self.scope.variable(*origin)}", node)

    def visit_Require(self, node: ir.Require) -> list[ast.stmt]:
        guard = self.out.constant(self._guard(node, "`{}`"))
        return self.out.statements(f"if not {self.hole(node.test)}: raise _Veto_({guard})", node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        result, target = self.generic_visit(node), node.target
        if isinstance(target, ir.Ref):
            place, name = self._find(target)
            held = self.scope.target(place, name)
            self._prelude.append(f"{held} = {self.scope.read(target, place)}")
        elif isinstance(target, ast.Name):
            held = target.id
        else:
            return result
        if self.scope.journaled:
            method = "__iadd__" if isinstance(node.op, ast.Add) else "__other__"
            self._prelude.append(f"if _type_({held}) is not _int_: _run_.expect({held}, {method!r})")
        return result

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        parts: list[ast.stmt] = []
        for target in node.targets:
            done = [self.visit(target)]
            blank = self.out.expression("_UNSET_", node)
            parts.append(ast.Assign(done, blank) if isinstance(target, ir.Ref) else ast.Delete(done))
        return [ast.copy_location(part, node) for part in parts]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        result = self.generic_visit(node)
        changed = [self._find(ref) for ref, how in uses(node) if self.scope.wiring.rebinds(ref.attr, {how})]
        if changed:
            names = ", ".join(sorted({self.scope.variable(*each) for each in changed}))
            result.body[:0] = self.out.statements(f"nonlocal {names}", node)
        return result

    def _is_builtin(self, node: ast.expr, *names: str) -> bool:
        own = isinstance(node, ast.Name) and (node.id in self._locals or node.id in self.namespace.names)
        return isinstance(node, ast.Name) and node.id in names and not own

    def _chooser(self, node: ast.expr) -> str:
        guard = self._guard(node, "`{}` with nothing to choose")
        return self.mode.chooser(Value(span=guard.span, depth=0, size=1), guard, self.scope.step)

    def visit_Name(self, node: ast.Name) -> Any:
        return (
            self.out.expression(f"_partial_({self._chooser(node)})", node)
            if self._is_builtin(node, "choose")
            else node
        )

    def visit_Call(self, node: ast.Call) -> Any:
        match node.args:
            case [ir.Ref() as ref, value] if self._is_builtin(node.func, "appendSymbol"):
                cell, journal = self.scope.variable(*self._find(ref)), "_run_" * self.scope.journaled
                return self.out.expression(f"_append_({cell}, {self.hole(value)}, {journal})", node)
            case [source] if self._is_builtin(node.func, "choose"):
                function, first = self._chooser(node).split(",", 1)
                return self.out.expression(f"{function}({first}, {self.hole(source)})", node)
        call = self.generic_visit(node)
        if not self.scope.journaled or self._is_builtin(node.func, *_HARMLESS):
            return call
        if isinstance(node.func, ast.Attribute) and self._may_be_held(node.func.value):
            call.args[:0] = [call.func.value, self.out.expression(repr(node.func.attr), node)]
            call.func = self.out.expression("_run_.call", node)
            return call
        if self._may_be_held(node.func):
            call.func = self._touched(call.func)
        call.args = [self._touched(argument) for argument in call.args]
        for keyword in call.keywords:
            keyword.value = self._touched(keyword.value)
        return call

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        result = self.generic_visit(node)
        if self.scope.journaled and not isinstance(node.ctx, ast.Load):
            result.value = self._touched(result.value)
        return result

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        result = self.generic_visit(node)
        # Reading a defaultdict changes it.
        changes = not isinstance(node.ctx, ast.Load) or "defaultdict" in self.namespace.grammar.source
        if self.scope.journaled and changes and self._may_be_held(node.value):
            result.value = self.out.expression(f"_Subscripted_(_run_, {self.out.hole(result.value)})", node)
        return result

    def _may_be_held(self, node: ast.expr) -> bool:
        """Whether the value can be part of the derivation, as a global cannot."""
        return any(
            isinstance(each, ir.Ref) or (isinstance(each, ast.Name) and each.id in self._locals)
            for each in ast.walk(node)
        )

    def _touched(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Starred):
            node.value = self.out.expression(f"_map_(_run_.touch, {self.out.hole(node.value)})", node)
        if isinstance(node, ast.Starred | ast.Constant | ast.JoinedStr):
            return node
        return self.out.expression(f"_run_.touch({self.out.hole(node)})", node)
