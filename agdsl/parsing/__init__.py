"""From text to a derivation: lark's automaton finds the readings, and the engine judges them."""

import copy
import re
from contextlib import suppress

from attrs import evolve

from agdsl.engine import modes
from agdsl.engine.compiler import Compiler, Program
from agdsl.engine.derivation import Derivation
from agdsl.engine.machine import Engine
from agdsl.errors import ParseError, UsageError
from agdsl.parsing.automaton import Automaton
from agdsl.parsing.forest import Forest
from agdsl.parsing.productions import Productions
from agdsl.parsing.readings import first_reading, too_long
from agdsl.parsing.terminals import InputText


class Parser:
    """It keeps nothing of a text, so one parser serves any number of threads."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._automaton = Automaton(Productions(engine))
        self._program = _compiled(engine)
        ignore = engine.grammar.option("ignore")
        self._ignore = re.compile(ignore) if ignore else None

    def parse(self, text: str) -> Derivation:
        if not isinstance(text, str):
            raise UsageError(f"parse takes a string, not {text!r:.80}")
        if self._ignore:
            with suppress(ParseError):  # This reading keeps the spaces in a quoted string.
                return self._derive(InputText(text, self._ignore, sparing=True))
        return self._derive(InputText(text, self._ignore, sparing=False))

    def _derive(self, scanner: InputText) -> Derivation:
        genome = first_reading(self._engine, self._program, Forest(self._automaton, scanner))
        derivation = self._engine.map(genome)
        if not derivation.valid:
            raise too_long(self._engine, scanner.text)
        return derivation


def _compiled(engine: Engine) -> Program:
    """The engine's tracing code, in the form that never meets Python's recursion limit."""
    graph = copy.copy(engine.graph)
    if any(point.weights is None for point in graph.rules.values()):
        # A text may call for an alternative that `when` forbids, so rules that never veto in `map` do here.
        graph.rules = {name: evolve(point, vetoes=True) for name, point in graph.rules.items()}
        graph.start = graph.rules[engine.grammar.start]
    return Compiler(engine.namespace, graph, engine.wiring, modes.Tracing, True).build(engine.watch)
