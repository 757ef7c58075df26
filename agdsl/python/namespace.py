"""The globals of a grammar's code. They are computed once, at load, and no derivation may change them."""

import ast
import builtins
import hashlib
import linecache
import pickle
import traceback
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from agdsl import ir
from agdsl.analysis.names import Code, Globals
from agdsl.errors import BlockError, UsageError
from agdsl.objects import kinds, storing
from agdsl.python.loading import Loader


class Namespace:
    """`python { }`, the params, and the values of expressions that read only those.

    `saved` is what `computed` gave after an earlier load.
    """

    def __init__(
        self,
        grammar: ir.Definition,
        params: Mapping[str, Any],
        seed: int,
        saved: Mapping[str, Any] | None = None,
    ) -> None:
        declared = grammar.declared("param")
        for name in params:
            # PonyGE2 offers its dataset_* params to every grammar, wanted or not.
            if name not in declared and not name.startswith("dataset_"):
                known = f"its params are {', '.join(declared)}" if declared else "it declares none"
                raise UsageError(f"{grammar.path} has no param '{name}': {known}")
        self._open(grammar, seed)
        self.given = {name: params[name] for name in declared if name in params}
        self.names: dict[str, Any] = {"__name__": kinds.MODULE, "__builtins__": builtins, **self.given}
        self._constants: dict[str, Any] = {}
        self._saved_constants = saved["constants"] if saved else {}
        try:
            Loader(self.names, self.filename, seed, saved["names"] if saved else {}).load(grammar)
            self._evaluate_starts()
        except Exception as error:
            raise self.blame(error) from error

    def _open(self, grammar: ir.Definition, seed: int) -> None:
        self.grammar, self.seed = grammar, seed
        self.filename, self.lines = grammar.path, grammar.source.split("\n")
        self.globals = Globals(grammar)
        self.evaluated: list[tuple[ir.Expression, Any]] = []
        if grammar.path.startswith("<"):
            # Tracebacks find source that has no file in linecache alone, under a name of its own.
            self.filename = f"<grammar {zlib.crc32(grammar.source.encode(errors='replace')):08x}>"
            lines = [f"{line}\n" for line in self.lines]
            linecache.cache[self.filename] = (len(grammar.source), None, lines, self.filename)

    @property
    def params(self) -> dict[str, Any]:
        return {name: self.names[name] for name in self.grammar.declared("param")}

    def _own_names(self) -> dict[str, Any]:
        foreign = {"__name__", "__builtins__", *self.globals.imports}
        return {name: value for name, value in self.names.items() if name not in foreign}

    def evaluate(self, expression: ir.Expression) -> Any:
        """The value of an expression that reads only globals. It is computed once."""
        if isinstance(expression.tree, ast.Constant):
            return expression.tree.value
        key = f"{expression.span.line}:{expression.span.column} {expression.source}"
        if key in self._constants:
            value = self._constants[key]
        else:
            value = eval(compile(ast.Expression(expression.tree), self.filename, "eval"), self.names)
            if key in self._saved_constants:
                value = storing.restored(value, self._saved_constants[key])
            if not isinstance(expression.tree, ast.Name) and not isinstance(value, Iterator):
                self._constants[key] = value
        self.evaluated.append((expression, value))
        return value

    def blame(self, error: Exception, genome: list[int] | None = None) -> BlockError:
        """The error to raise for one that escaped from the grammar's code."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.filename and line]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        excerpt = "".join(self.lines[line - 1 : line]).strip()
        blamed = BlockError(f"{self.grammar.path}:{line}: {type(error).__name__}: {error}\n    {excerpt}")
        blamed.path, blamed.line, blamed.genome = self.grammar.path, line, genome
        return blamed.with_traceback(error.__traceback__)

    def _evaluate_starts(self) -> None:
        self.starts = {
            start.name: self.evaluate(start.value)
            for start in self.grammar.declarations
            if start.value and start.kind in ("shared", "inherited")
        }

    # A genome means the same everywhere: values travel, and are not computed again.

    def computed(self) -> dict[str, Any]:
        names = {name: value for name, value in self._own_names().items() if name not in self.given}
        return {
            "origin": self._origin,
            "names": storing.plain_values(names),
            "constants": storing.plain_values(self._constants),
        }

    @cached_property
    def _origin(self) -> str:
        """A digest of what the values were computed from."""
        given = sorted(self.given), storing.plain_values(self.given)
        return hashlib.sha256(ascii((self.grammar.source, self.seed, given)).encode()).hexdigest()

    def with_computed(self, saved: Mapping[str, Any]) -> "Namespace":
        if saved.get("origin") != self._origin or saved == self.computed():
            return self
        return Namespace(self.grammar, self.given, self.seed, saved)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._pickle is None:
            return Namespace, (self.grammar, self.given, self.seed, self.computed())
        return object.__new__, (Namespace,), (self.grammar, self.seed, self._pickle)

    @cached_property
    def _pickle(self) -> bytes | None:
        """None where the rules need something that cannot travel, such as a connection to a database."""
        rules = Code(
            code for rule in self.grammar.rules for option in rule.alternatives for code in ir.code(option)
        )
        values = Code(
            declaration.value.tree for declaration in self.grammar.declarations if declaration.value
        )
        needed = {name.id for name in rules.reads + values.reads} | self.grammar.declared("param").keys()
        # The unpickled functions share one dict of globals, and this one tells which.
        witness = eval("lambda: None", self.names)
        for kept in (self.names.keys() - {"__builtins__"}, needed):
            names = {name: value for name, value in self.names.items() if name in kept}
            with suppress(Exception):
                return storing.pickled((witness, names, self.given, self._constants))
        return None

    def __setstate__(self, state: tuple[ir.Definition, int, bytes]) -> None:
        grammar, seed, self._pickle = state
        self._open(grammar, seed)
        witness, names, self.given, self._constants = pickle.loads(self._pickle)
        self.names = witness.__globals__
        self.names |= names
        self._saved_constants = {}
        self._evaluate_starts()
