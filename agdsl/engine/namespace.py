"""The globals of a grammar's code: `python { }` and the params. Failures in that code become BlockErrors."""

import __future__

import ast
import builtins
import linecache
import random
import traceback
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from agdsl import ir
from agdsl.analysis import graph
from agdsl.errors import BlockError, UsageError


class Namespace:
    def __init__(self, grammar: ir.Grammar, params: Mapping[str, Any], seed: int | None) -> None:
        self.grammar = grammar
        # `dataclass` looks a class's module up by this name, so it is that of a real one.
        self.names: dict[str, Any] = {"__name__": "agdsl", "__builtins__": builtins}
        self.filename, self.lines = grammar.path, grammar.source.split("\n")
        if grammar.path.startswith("<"):
            # Tracebacks find source that has no file in linecache alone, under a name of its own.
            self.filename = f"<grammar {zlib.crc32(grammar.source.encode(errors='replace')):08x}>"
            lines = [f"{line}\n" for line in self.lines]
            linecache.cache[self.filename] = (len(grammar.source), None, lines, self.filename)
        declared = grammar.declared("param")
        # PonyGE2 offers its dataset_* params to every grammar, wanted or not.
        if unknown := [name for name in params if name not in declared and not name.startswith("dataset_")]:
            known = f"its params are {', '.join(declared)}" if declared else "it declares none"
            raise UsageError(f"{grammar.path} has no param '{unknown[0]}': {known}")
        try:
            self._fill(declared, params, random.Random(seed))
            self.starts = {
                each.name: self.evaluate(each.value)
                for each in grammar.declarations
                if each.kind in ("shared", "inherited") and each.value
            }
        except Exception as error:
            raise self.blame(error) from error
        self.params = {name: self.names[name] for name in declared}

    def _fill(
        self, declared: dict[str, ir.Declaration], given: Mapping[str, Any], rng: random.Random
    ) -> None:
        """Run the code in written order, except that a param may come on either side of what needs it."""
        self.names |= {name: given[name] for name in declared if name in given}
        waiting = {name: each.value for name, each in declared.items() if each.value and name not in given}
        for name, value in list(waiting.items()):
            if isinstance(value.tree, ast.Constant) or value.literal is not None:
                self.names[name] = waiting.pop(name).literal
        statements = [statement for block in self.grammar.python for statement in block.body]
        needs = {name: _names(value.tree) for name, value in waiting.items()}
        needs |= {each.name: _names(each) for each in statements if isinstance(each, ast.FunctionDef)}
        order = [name for group in graph.components(needs) for name in group if name in waiting]

        def settle(name: str) -> None:
            wanted = graph.reachable(needs, [name])
            for each in (each for each in order if each in wanted and each in waiting):
                self.names[each] = self._param(waiting[each], rng)
                del waiting[each]

        future = 0
        for statement in statements:
            defines = isinstance(statement, ast.FunctionDef)
            named = graph.reachable(needs, [] if defines else _names(statement))
            for name, value in list(waiting.items()):
                if value.span.line < statement.lineno or name in named:
                    with suppress(NameError):  # It needs something that comes later.
                        settle(name)
            code = compile(ast.Module([statement], []), self.filename, "exec", future)
            future = code.co_flags & __future__.annotations.compiler_flag
            exec(code, self.names)
        for name in list(waiting):
            settle(name)

    def _param(self, expression: ir.Expression, rng: random.Random) -> Any:
        """`rng` is an argument, so that a function made here has the file's own globals and not a copy."""
        function = ast.Lambda(ast.arguments([], [ast.arg("rng")], None, [], [], None, []), expression.tree)
        ast.fix_missing_locations(ast.copy_location(function, expression.tree))
        return eval(compile(ast.Expression(function), self.filename, "eval"), self.names)(rng)

    def evaluate(self, expression: ir.Expression) -> Any:
        if isinstance(expression.tree, ast.Constant):
            return expression.tree.value
        code = compile(ast.Expression(expression.tree), self.filename, "eval")
        return eval(code, self.names)

    def blame(self, error: Exception, genome: list[int] | None = None) -> BlockError:
        """The error to raise for one that escaped from the grammar's code."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.filename and line]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        excerpt = "".join(self.lines[line - 1 : line]).strip()
        blamed = BlockError(f"{self.grammar.path}:{line}: {type(error).__name__}: {error}\n    {excerpt}")
        blamed.path, blamed.line, blamed.genome = self.grammar.path, line, genome
        return blamed.with_traceback(error.__traceback__)


def _names(code: ast.AST) -> list[str]:
    return [node.id for node in ast.walk(code) if isinstance(node, ast.Name)]
