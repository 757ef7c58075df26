"""Runs the engine over the readings in a forest until one passes its guards.

The search backtracks over *decisions*: which production, where each symbol ends, what `choose` picks. A rule
that is handed no attributes passes or fails on its own text alone, so each such stretch has a search of its
own, whose survivors are found once. That keeps guards for precedence and the like polynomial.
"""

import math
from contextlib import suppress
from types import SimpleNamespace

from agdsl.engine.compiler import Program
from agdsl.engine.machine import Engine
from agdsl.engine.points import Choice, Count
from agdsl.engine.runtime import Guard, Invalid, Signal, Veto
from agdsl.engine.trace import ABOVE_ROOT, Step, Trace
from agdsl.errors import ParseError
from agdsl.parsing.decisions import Survivors, Visit
from agdsl.parsing.forest import Forest, Stretch
from agdsl.parsing.productions import Nonterminal, Production
from agdsl.parsing.terminals import Token

# Nodes that may be derived in vain: this many, and this many more a character.
WASTE, WASTE_PER_CHARACTER = 1_000_000, 20


class _Backtrack(Veto):
    """Unwinds the engine to the step whose decision has changed."""


class _Exhausted(Signal):
    """There is no other reading to try."""


class _Note:
    """What a step reads, and which of its visit's decisions are its own."""

    __slots__ = ("children", "first", "last", "stretch", "visit")

    def __init__(self, stretch: Stretch, visit: Visit) -> None:
        self.stretch, self.visit = stretch, visit
        self.first = self.last = visit.at
        self.children: dict[int, Stretch] = {}


def first_reading(engine: Engine, program: Program, forest: Forest) -> list[int]:
    """The codons of the first reading that passes. Raises ParseError where none does."""
    with suppress(_Exhausted):  # Most texts pass at once, and are spared the cost of keeping searches.
        return _Backtracker(engine, forest, searching=False).search(program)
    return _Backtracker(engine, forest, searching=True).search(program)


class _Backtracker(Trace):
    """A trace that answers each step from the forest, and backtracks after a veto."""

    def __init__(self, engine: Engine, forest: Forest, searching: bool) -> None:
        self._searching = searching
        self._engine, self._forest, self._text = engine, forest, forest.scanner.text
        nodes = engine.max_steps + WASTE + WASTE_PER_CHARACTER * len(self._text)
        super().__init__(SimpleNamespace(choose=self._answer), 0, nodes, math.inf)
        self._searches: dict[Stretch, Survivors] = {}
        self._top = self._visit = Visit(
            Survivors(single=True), None
        )  # `_visit` is the innermost unfinished one
        self._target = 0  # the index of the step to go back to
        self._failure: tuple[tuple[int, int], Stretch, Guard] | None = None  # the one that got furthest

    def search(self, program: Program) -> list[int]:
        try:
            return self._run(program)
        finally:
            del self._choose  # It leads back here, and would keep every step until the next collection.

    def _run(self, program: Program) -> list[int]:
        while True:
            match self._engine.run(program, (self, ABOVE_ROOT, 0), self.genome):
                case tuple():
                    return self.genome()
                case _Backtrack():
                    self._go_back(self.steps[self._target])
                    del self.steps[self._target + 1 :]
                case Veto(guard=guard):
                    raise ParseError(self._blame(guard), self._text, 0)
                case _Exhausted():
                    raise self._error("") if self._searching else _Exhausted
                case Invalid():
                    raise self._gave_up()
            self.rewind()
            if self.work > self._max_steps:
                raise self._gave_up()

    def _gave_up(self) -> ParseError:
        if self._failure:
            return self._error(", and the text has too many other readings to try them all")
        return too_long(self._engine, self._text)

    def retry(self, step: Step, veto: Veto) -> bool:
        if type(veto) is not _Backtrack:
            self._fail(step, veto.guard)
        if step.index > self._target:
            if type(veto) is _Backtrack:
                return False
            raise _Backtrack
        self.spend(1)
        self._go_back(step)
        self._cut(step.index + 1, step.mark)
        return True

    def curtail(self, step: Step, choice: int, at: int, mark: int, veto: Veto) -> None:
        """A repetition may not end early, as it does in `map`: that would drop some of the text."""
        if type(veto) is not _Backtrack:
            self._fail(step, veto.guard)
        raise _Backtrack

    def _go_back(self, step: Step) -> None:
        step.choice, step.picks = -1, 0
        self._visit, at = step.plan
        self._visit.at = at

    def _answer(self, step: Step) -> int:
        while True:
            choice = self._attempt(step)
            if choice is not None:
                return choice
            if step.index > self._target:
                raise _Backtrack
            self.spend(1)
            self._go_back(step)

    def _attempt(self, step: Step) -> int | None:
        """The choice that the current decisions make, or None once they have failed and been changed."""
        above: _Note | None = step.parent.note
        visit = self._finish_up_to(above.visit if above else self._top)
        step.plan = visit, visit.at
        if above and step.place < 0:
            step.note = _Note(above.stretch, visit)
            return visit.decide(step.size)
        stretch = above.children[step.place] if above else visit.among(self._forest.roots)
        point = step.point
        step.note = note = _Note(stretch, visit)
        around = _same_text(step)
        if stretch in around:
            self._fail(step, None)  # A rule that derives itself adds no text.
            return None
        if self._searching and point.name and not around and not self._engine.wiring.inputs[point.name]:
            search = self._searches.get(stretch)
            if search is None:
                search = self._searches[stretch] = Survivors(
                    single=not self._engine.wiring.outputs[point.name]
                )
            inner = visit.enter(search)
            if inner is None:
                self._fail(step, None, hopeless=not search.survivors)
                return None
            self._visit = inner
            step.note = note = _Note(stretch, inner)
        choice = self._read(step, note)
        note.last = note.visit.at
        if isinstance(point, Choice) and not step.options[choice]:
            alternative = point.options[choice].alternative
            parts = (("when", alternative.when), ("weight", alternative.weight))
            shown = " ".join(f"{word} {code.source}" for word, code in parts if code)
            self._fail(step, Guard(alternative.span, f"`{shown}`"))
            return None
        if choice < 0:
            self._fail(step, Guard(point.span, f"the count {step.options[0]}..{step.options[-1]}"))
            return None
        return choice

    def _read(self, step: Step, note: _Note) -> int:
        stretch, visit = note.stretch, note.visit
        production, note.children = self._split(stretch, visit)
        if type(step.point) is Choice:
            return production.choice
        if type(step.point) is Count:
            parts, note.children, count = note.children, {}, 0
            while production.choice:
                if 0 in parts:
                    note.children[count] = parts[0]
                count += 1
                if 1 not in parts:
                    break
                production, parts = self._split(parts[1], visit)
            return int(count - step.options[0]) if count in step.options else -1
        if not production.body:
            return production.choice
        token, scanner = production.body[0], self._forest.scanner
        assert isinstance(token, Token)
        found = (
            match for start in scanner.starts(stretch.start) for match in token.matches(scanner.text, start)
        )
        return visit.among([index for end, index in found if end == stretch.end])

    def _split(self, stretch: Stretch, visit: Visit) -> tuple[Production, dict[int, Stretch]]:
        production = visit.among(self._forest.productions(stretch))
        start, parts = stretch.start, {}
        for number, symbol in enumerate(production.body):
            end = visit.among(self._forest.ends(production, number, start, stretch.end))
            if type(symbol) is Nonterminal:
                parts[production.places[number]] = Stretch(symbol, start, end)
            start = end
        return production, parts

    def _finish_up_to(self, visit: Visit) -> Visit:
        """The engine has moved on to a step of this visit, so those inside it have passed."""
        while self._visit is not visit:
            self._visit = self._visit.finish()
        return visit

    def _fail(self, step: Step, guard: Guard | None, hopeless: bool = False) -> None:
        """Change the last decision that could help, and aim at the innermost step that holds it."""
        if not self._searching:
            raise _Exhausted
        if guard:
            progress = self.steps[-1].note.stretch.start, -step.depth
            if not self._failure or progress > self._failure[0]:
                self._failure = progress, step.note.stretch, guard
        visit = self._finish_up_to(step.note.visit)
        while True:
            if hopeless:
                # Only a decision that gave this stretch its bounds can help: none among the steps beside it.
                step = step.parent if step.index else step
                while step.index and step.note.first == step.note.last and step.parent.note.visit is visit:
                    step = step.parent
                if step.note.visit is visit:
                    del visit.decisions[step.note.last :]
            if visit.advance():
                break
            if visit.outer is None:
                raise _Exhausted
            while step.plan[0] is visit:
                step = step.parent
            hopeless, visit = not visit.search.survivors, visit.outer
        while step.plan[0] is visit and step.plan[1] >= len(visit.decisions):
            step = step.parent
        self._target = step.index

    def _blame(self, guard: Guard) -> str:
        return f"{guard.description} at {self._engine.grammar.path}:{guard.span.line}"

    def _error(self, more: str) -> ParseError:
        assert self._failure
        _, (_, start, end), guard = self._failure
        start = min(self._forest.scanner.starts(start)[-1], end)
        shown = self._text[start:end] if end - start <= 40 else f"{self._text[start : start + 37]}..."
        return ParseError(f"{shown!r} is vetoed by {self._blame(guard)}{more}", self._text, start)


def _same_text(step: Step) -> list[Stretch]:
    """What the steps above read, for as long as they are on this step's cycle and have no other text."""
    above, span, found = step.parent, step.note.stretch[1:], []
    while above.note and above.point.cycle == step.point.cycle > 0 and above.note.stretch[1:] == span:
        found.append(above.note.stretch)
        above = above.parent
    return found


def too_long(engine: Engine, text: str) -> ParseError:
    problem = f"the text has more than max_steps ({engine.max_steps}) nodes: raise `option max_steps`"
    return ParseError(f"{problem} in {engine.grammar.path}", text, 0)
