"""From text to a derivation: lark's automaton finds the readings, and the engine judges them."""

import re
from contextlib import suppress

from agdsl.engine.derivation import Derivation
from agdsl.engine.machine import Engine
from agdsl.errors import ParseError, UsageError
from agdsl.parsing.automaton import Automaton
from agdsl.parsing.forest import Forest
from agdsl.parsing.productions import Productions
from agdsl.parsing.readings import first_reading, too_long
from agdsl.parsing.terminals import Scanner


class Parser:
    """It keeps nothing of a text, so one parser serves any number of threads."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._automaton = Automaton(Productions(engine))
        ignore = engine.grammar.option("ignore")
        self._ignore = re.compile(ignore) if ignore else None

    def parse(self, text: str) -> Derivation:
        if not isinstance(text, str):
            raise UsageError(f"parse takes a string, not {text!r:.80}")
        if self._ignore:
            with suppress(ParseError):  # This reading keeps the spaces in a quoted string.
                return self._derive(Scanner(text, self._ignore, sparing=True))
        return self._derive(Scanner(text, self._ignore, sparing=False))

    def _derive(self, scanner: Scanner) -> Derivation:
        derivation = self._engine.map(first_reading(self._engine, Forest(self._automaton, scanner)))
        if not derivation.valid:
            raise too_long(self._engine, scanner.text)
        return derivation
