"""Python source under construction. It compiles to code whose positions point into the grammar file."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from types import CodeType
from typing import Any

_Extent = tuple[int, int, int, int]


class CodeWriter:
    """Lines of text, with named holes for the grammar's own syntax trees.

    Generated names start and end with one underscore, which keeps them apart from the user's.
    """

    def __init__(self) -> None:
        self.origin = 1  # the grammar line that the next lines are written for
        self.constants: dict[str, Any] = {}
        self.nesting = 0
        self._lines: list[str] = []
        self._origins: list[int] = []
        self._holes: dict[str, Any] = {}
        self._numbers = count()

    def line(self, text: str) -> None:
        self._lines.append(" " * self.nesting + text)
        self._origins.append(self.origin)

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(f"{header}:")
        self.nesting += 1
        yield
        self.nesting -= 1

    def name(self, stem: str) -> str:
        return f"_{stem}{next(self._numbers)}_"

    def assign(self, stem: str, value: str) -> str:
        name = self.name(stem)
        self.line(f"{name} = {value}")
        return name

    def constant(self, value: Any) -> str:
        name = self.name("constant")
        self.constants[name] = value
        return name

    def hole(self, code: ast.expr | list[ast.stmt]) -> str:
        name = self.name("code")
        self._holes[name] = code
        return name

    def statements(self, text: str, at: ast.stmt | ast.expr) -> list[ast.stmt]:
        """A snippet as syntax trees, positioned at a piece of the grammar's code."""
        position = at.lineno, at.col_offset, at.end_lineno or at.lineno, at.end_col_offset or at.col_offset
        body: list[ast.stmt] = self._fill(ast.parse(text), position).body
        return body

    def expression(self, text: str, at: ast.stmt | ast.expr) -> ast.expr:
        [statement] = self.statements(f"({text})", at)
        assert isinstance(statement, ast.Expr)
        return statement.value

    def text(self) -> str:
        return ast.unparse(self._fill(ast.parse("\n".join(self._lines)), None))

    def compile(self, filename: str) -> CodeType:
        text = "\n".join(self._lines)
        if not self._holes:  # Nothing in it can raise, so positions are not worth a pass.
            return compile(text, "<generated>", "exec")
        code: CodeType = compile(self._fill(ast.parse(text), None), filename, "exec")
        return code

    def _fill(self, node: Any, position: _Extent | None) -> Any:
        if type(node) is ast.Name and node.id in self._holes:
            return self._holes[node.id]
        if hasattr(node, "lineno"):
            if position:
                node.lineno, node.col_offset, node.end_lineno, node.end_col_offset = position
            else:
                node.lineno = node.end_lineno = self._origins[node.lineno - 1]
                node.col_offset = node.end_col_offset = -1
        for field, value in ast.iter_fields(node):
            if isinstance(value, ast.AST):
                setattr(node, field, self._fill(value, position))
            elif isinstance(value, list):
                filled = []
                for item in value:
                    item = self._fill(item, position) if isinstance(item, ast.AST) else item
                    inner: Any = item.value if type(item) is ast.Expr else None
                    filled += inner if type(inner) is list else [item]
                setattr(node, field, filled)
        return node
