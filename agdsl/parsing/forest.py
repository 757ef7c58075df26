"""Every context-free reading of a text, found by following all of the automaton's paths at once (GLR).

Lark's own drivers will not do: its LALR one drops a side of each conflict, and its Earley one takes quadratic
time on right recursion. Here a chain of right-recursive reductions is crossed in one jump, as in Leo (1991).
"""

from collections import defaultdict
from typing import NamedTuple

from agdsl.errors import ParseError
from agdsl.parsing.automaton import Automaton, State
from agdsl.parsing.productions import Nonterminal, Production
from agdsl.parsing.terminals import InputText, Token

# Ambiguous text can take cubic time, so the work has a limit: this much, and this much more a character.
WORK, WORK_PER_CHARACTER = 5_000_000, 200
_SHOWN = 12  # expected tokens in a message

_Tops = dict[State, "_Stack"]
_Reduction = tuple[Production, int, "_Stack"]  # with this many symbols still to pop from this stack


class Stretch(NamedTuple):
    """A slice of the text, and the phrase that it is read as."""

    phrase: Nonterminal
    start: int
    end: int


class _Stack:
    """All the stacks that have this state on top at this position."""

    __slots__ = ("at", "below", "jumps", "state")

    def __init__(self, state: State, at: int) -> None:
        self.state, self.at = state, at
        self.below: dict[_Stack, None] = {}
        self.jumps: dict[Nonterminal, tuple[_Stack, Nonterminal]] | None = None


class _Findings:
    """Sets of numbers by slot, start and end: a phrase's productions, or where a production's symbol ends.

    They are held as plain ints, since an object for each would keep the garbage collector busy on long texts.
    """

    def __init__(self, size: int) -> None:
        self._base = size + 1
        self._first: dict[int, int] = {}
        self._others: dict[int, set[int]] = {}

    def add(self, slot: int, start: int, end: int, number: int) -> None:
        key = (slot * self._base + start) * self._base + end
        if self._first.setdefault(key, number) != number:
            self._others.setdefault(key, set()).add(number)

    def get(self, slot: int, start: int, end: int) -> list[int]:
        key = (slot * self._base + start) * self._base + end
        return sorted([self._first[key], *self._others.get(key, ())])


class Forest:
    """Raises ParseError where there is no reading."""

    def __init__(self, automaton: Automaton, scanner: InputText) -> None:
        self._automaton, self.scanner, size = automaton, scanner, len(scanner.text)
        self._found = _Findings(size)
        self._jumped: dict[tuple[Nonterminal, int, int], list[tuple[_Stack, Nonterminal]]] = defaultdict(list)
        self._starting: dict[str, list[Token]] = {}
        self._allowance = WORK + WORK_PER_CHARACTER * size
        self.roots: list[Stretch] = []  # more than one only where ignored text at the end could be a token
        ahead = {0: {automaton.start: _Stack(automaton.start, 0)}}
        while ahead:
            at = min(ahead)
            tops = ahead.pop(at)
            starts = scanner.starts(at)
            coming = self._tokens(starts)
            self._reduce(tops, at, None if starts[-1] == size else {token for token, _, _ in coming})
            if starts[-1] == size and any(state.accepts for state in tops):
                self.roots.insert(0, Stretch(automaton.phrase, 0, at))
            self._shift(tops, coming, ahead)
        if not self.roots:
            self._reduce(tops, at, None)
            raise _unexpected(scanner.text, starts[-1], list(tops))

    def productions(self, stretch: Stretch) -> list[Production]:
        """Those that can give this text, in written order."""
        crossed = set()
        for link in self._jumped.pop(stretch, ()):
            while link not in crossed and (path := _chain(*link)):
                crossed.add(link)
                link = self._record(*path, stretch.end)
        orders = self._found.get(stretch.phrase.slot, stretch.start, stretch.end)
        return [self._automaton.productions[order] for order in orders]

    def ends(self, production: Production, number: int, start: int, end: int) -> list[int]:
        """Where a production's symbol can end if the rest is to reach `end`, longest first."""
        if number == len(production.body) - 1:
            return [end]
        return self._found.get(production.slots[number], start, end)[::-1]

    def _tokens(self, starts: list[int]) -> list[tuple[Token, int, int]]:
        """The tokens that can come next, each with its start and end."""
        text, found = self.scanner.text, []
        for start in starts[: -1 if starts[-1] == len(text) else None]:
            character = text[start]
            if character not in self._starting:
                self._starting[character] = [t for t in self._automaton.tokens if t.starts_with(character)]
            for token in self._starting[character]:
                found += [(token, start, end) for end, _ in token.matches(text, start)]
        self._allowance -= len(starts)
        return found

    def _shift(self, tops: _Tops, coming: list[tuple[Token, int, int]], ahead: dict[int, _Tops]) -> None:
        last = len(self.scanner.text)
        for token, start, end in coming:
            for stack in tops.values():
                if start <= last and (state := stack.state.shifts.get(token)):
                    _top(ahead.setdefault(end, {}), state, end).below[stack] = None
                    last = start if self.scanner.sparing else last

    def _reduce(self, tops: _Tops, at: int, coming: set[Token] | None) -> None:
        """Add the stacks that reductions lead to: those that a coming token can follow, or else all."""
        found, follow = self._found, self._automaton.follow
        pending: list[_Reduction] = []
        seen: set[_Reduction] = set()
        waiting: dict[_Stack, list[tuple[Production, int]]] = defaultdict(list)

        def begin(stack: _Stack) -> None:
            for production in stack.state.reductions:
                if coming is None or not follow[production.head].isdisjoint(coming):
                    pending.append((production, len(production.body), stack))

        def pop(production: Production, left: int, stack: _Stack, below: _Stack) -> None:
            if left < len(production.body):
                found.add(production.slots[left - 1], below.at, at, stack.at)
            rest = (production, left - 1, below)
            if rest not in seen:
                seen.add(rest)
                pending.append(rest)

        for stack in tops.values():
            begin(stack)
        while pending:
            production, left, stack = pending.pop()
            if left:
                if stack.at == at:  # It may yet get more below it.
                    waiting[stack].append((production, left))
                self._allowance -= len(stack.below)
                for below in stack.below:
                    pop(production, left, stack, below)
                continue
            phrase = production.head
            found.add(phrase.slot, stack.at, at, production.order)
            if stack.state.gotos[phrase].tail and stack.at < at:
                link = stack, phrase
                stack, phrase = _jump(stack, phrase)
                self._jumped[phrase, stack.at, at].append(link)
            state = stack.state.gotos[phrase]
            if state not in tops:
                begin(_top(tops, state, at))
            top = tops[state]
            if stack not in top.below:
                top.below[stack] = None
                for production, left in waiting.get(top, ()):
                    pop(production, left, top, stack)
                self._allowance -= 1
        if self._allowance < 0:
            problem = "the text up to here can be read in too many ways; make the grammar less ambiguous"
            raise ParseError(problem, self.scanner.text, at)

    def _record(self, production: Production, starts: list[_Stack], end: int) -> tuple[_Stack, Nonterminal]:
        """Fill in one reduction that was jumped over."""
        for number in range(len(starts) - 1):
            self._found.add(production.slots[number], starts[number].at, end, starts[number + 1].at)
        self._found.add(production.head.slot, starts[0].at, end, production.order)
        return starts[0], production.head


def _top(tops: _Tops, state: State, at: int) -> _Stack:
    return tops.get(state) or tops.setdefault(state, _Stack(state, at))


def _chain(stack: _Stack, phrase: Nonterminal) -> tuple[Production, list[_Stack]] | None:
    """The one reduction that must follow this phrase on this stack, and where each of its symbols starts."""
    production = stack.state.gotos[phrase].tail
    if not production:
        return None
    starts = [stack]
    for _ in production.body[1:]:
        if len(starts[-1].below) != 1:
            return None
        starts += starts[-1].below
    return production, starts[::-1]


def _jump(stack: _Stack, phrase: Nonterminal) -> tuple[_Stack, Nonterminal]:
    """The end of a chain of reductions. Each stack on the way remembers it."""
    crossed = []
    while not (stack.jumps and phrase in stack.jumps) and (path := _chain(stack, phrase)):
        crossed.append((stack, phrase))
        stack, phrase = path[1][0], path[0].head
    last = (stack.jumps or {}).get(phrase, (stack, phrase))
    for stack, phrase in crossed:
        stack.jumps = (stack.jumps or {}) | {phrase: last}
    return last


def _unexpected(text: str, at: int, states: list[State]) -> ParseError:
    expected = sorted({wanted for state in states for token in state.shifts for wanted in token.expected()})
    if len(expected) > _SHOWN:
        expected[_SHOWN - 1 :] = [f"one of {len(expected) - _SHOWN + 1} others"]
    expected += ["the end of the text"] * any(state.accepts for state in states)
    listed = (
        " or ".join(filter(None, [", ".join(expected[:-1]), *expected[-1:]])) or "nothing that can be read"
    )
    return ParseError(f"expected {listed}, found {repr(text[at]) if text[at:] else 'the end'}", text, at)
