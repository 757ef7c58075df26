"""The globals of a grammar's code: `python { }` and the params. Failures in that code become BlockErrors."""

import ast
import builtins
import linecache
import random
import traceback
import zlib
from collections.abc import Mapping
from typing import Any

from agdsl import ir
from agdsl.analysis import graph
from agdsl.errors import BlockError, UsageError


class Namespace:
    def __init__(self, grammar: ir.Grammar, params: Mapping[str, Any], seed: int | None) -> None:
        self.grammar = grammar
        self.names: dict[str, Any] = {"__name__": "agdsl_grammar", "__builtins__": builtins}
        self.filename = grammar.path
        if grammar.path.startswith("<"):
            # Tracebacks find source that has no file in linecache alone, under a name of its own.
            self.filename = f"<grammar {zlib.crc32(grammar.source.encode(errors='replace')):08x}>"
            lines = [f"{line}\n" for line in grammar.source.split("\n")]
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
        values = {name: each.value for name, each in declared.items() if each.value and name not in given}
        fixed = {
            name: value.literal
            for name, value in values.items()
            if isinstance(value.tree, ast.Constant) or value.literal is not None
        }
        fixed |= {name: given[name] for name in declared if name in given}
        self.names |= fixed
        steps: list[tuple[str, ir.Block | ir.Expression]] = [("", block) for block in self.grammar.python]
        steps += [(name, value) for name, value in values.items() if name not in fixed]
        postponed = []
        for name, code in sorted(steps, key=lambda step: step[1].span):
            if isinstance(code, ir.Block):
                exec(compile(ast.Module(list(code.body), []), self.filename, "exec"), self.names)
                continue
            try:
                self.names[name] = self.evaluate(code, rng=rng)
            except NameError:
                postponed.append((name, code))
        needs = {
            name: [n.id for n in ast.walk(code.tree) if isinstance(n, ast.Name)] for name, code in postponed
        }
        for name in (name for group in graph.components(needs) for name in group if name in needs):
            self.names[name] = self.evaluate(values[name], rng=rng)

    def evaluate(self, expression: ir.Expression, **extra: Any) -> Any:
        if isinstance(expression.tree, ast.Constant):
            return expression.tree.value
        code = compile(ast.Expression(expression.tree), self.filename, "eval")
        return eval(code, self.names | extra if extra else self.names)

    def blame(self, error: Exception, genome: list[int] | None = None) -> BlockError:
        """The error to raise for one that escaped from the grammar's code."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.filename and line]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        excerpt = "".join(self.grammar.source.split("\n")[line - 1 : line]).strip()
        blamed = BlockError(f"{self.grammar.path}:{line}: {type(error).__name__}: {error}\n    {excerpt}")
        blamed.path, blamed.line, blamed.genome = self.grammar.path, line, genome
        return blamed.with_traceback(error.__traceback__)
