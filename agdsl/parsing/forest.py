"""Every context-free reading of a text, found by following all of the automaton's paths at once (GLR).

Lark's own drivers will not do: its LALR one drops a side of each conflict, and its Earley one takes quadratic
time on right recursion. Here a chain of right-recursive reductions is crossed in one jump, as in Leo (1991).
"""

from collections import defaultdict
from typing import Any, NamedTuple

from agdsl.errors import ParseError
from agdsl.parsing.automaton import Automaton, State
from agdsl.parsing.productions import Phrase, Production
from agdsl.parsing.terminals import Scanner, Token

# Ambiguous text can take cubic time, so the work has a limit: this much, and this much more a character.
WORK, WORK_PER_CHARACTER = 5_000_000, 200
_SHOWN = 12  # expected tokens in a message

_Reduction = tuple[Production, int, "_Stack"]  # with this many symbols still to pop from this stack


class Stretch(NamedTuple):
    phrase: Phrase
    start: int
    end: int


class _Stack:
    """All the stacks that have this state on top at this position."""

    __slots__ = ("at", "below", "jumps", "state")

    def __init__(self, state: State, at: int) -> None:
        self.state, self.at = state, at
        self.below: dict[_Stack, None] = {}
        self.jumps: dict[Phrase, tuple[_Stack, Phrase]] | None = None


class Forest:
    """Raises ParseError where there is no reading."""

    def __init__(self, automaton: Automaton, scanner: Scanner) -> None:
        self._automaton, self.scanner, size = automaton, scanner, len(scanner.text)
        # By end, then by (phrase, start) its productions, and by (production, symbol, start) that symbol's ends.
        self._found: dict[int, dict[tuple[Any, ...], list[Any]]] = defaultdict(lambda: defaultdict(list))
        self._jumped: dict[tuple[Phrase, int, int], list[tuple[_Stack, Phrase]]] = defaultdict(list)
        self._starting: dict[str, list[Token]] = {}
        self._allowance = WORK + WORK_PER_CHARACTER * size
        self.roots: list[Stretch] = []  # more than one only where ignored text at the end could be a token
        ahead = {0: {automaton.start: _Stack(automaton.start, 0)}}
        while ahead:
            tops = ahead.pop(at := min(ahead))
            skipped = scanner.skip(at)
            ends = self._tokens(at, skipped)
            self._reduce(tops, at, None if skipped == size else ends)
            if skipped == size and any(state.accepts for state in tops):
                self.roots.insert(0, Stretch(automaton.phrase, 0, at))
            for stack in tops.values():
                for token in ends.keys() & stack.state.shifts.keys():
                    for end in ends[token]:
                        _top(ahead.setdefault(end, {}), stack.state.shifts[token], end).below[stack] = None
        if not self.roots:
            self._reduce(tops, at, None)
            raise _unexpected(scanner.text, skipped, list(tops))

    def productions(self, stretch: Stretch) -> list[Production]:
        """Those that can give this text, in written order."""
        crossed = set()
        for link in self._jumped.pop(stretch, ()):
            while link not in crossed and (path := _chain(*link)):
                crossed.add(link)
                link = self._record(*path, stretch.end)
        found = self._found[stretch.end][stretch[:2]]
        return found if len(found) == 1 else sorted(set(found), key=lambda production: production.order)

    def ends(self, production: Production, number: int, start: int, end: int) -> list[int]:
        """Where a production's symbol can end if the rest is to reach `end`.

        A phrase is longest first. A token is shortest first, which keeps text that could be ignored.
        """
        if number == len(production.body) - 1:
            return [end]
        found = self._found[end][production, number, start]
        return found if len(found) == 1 else sorted(set(found), reverse=not production.body[number].is_term)

    def _tokens(self, at: int, skipped: int) -> dict[Token, set[int]]:
        """The tokens that come next, each with its ends."""
        ends = {}
        for character in set(self.scanner.text[at : skipped + 1]):
            if character not in self._starting:
                self._starting[character] = [t for t in self._automaton.tokens if t.starts_with(character)]
            for token in self._starting[character]:
                if found := self.scanner.matches(token, at, skipped):
                    ends[token] = {end for end, _ in found}
        return ends

    def _reduce(self, tops: dict[State, _Stack], at: int, coming: dict[Token, set[int]] | None) -> None:
        """Add the stacks that reductions lead to: those that a coming token can follow, or else all."""
        found, follow = self._found[at], self._automaton.follow
        pending: list[_Reduction] = []
        seen: set[_Reduction] = set()
        waiting: dict[_Stack, list[tuple[Production, int]]] = defaultdict(list)

        def begin(stack: _Stack) -> None:
            for production in stack.state.reductions:
                if coming is None or not follow[production.head].isdisjoint(coming):
                    pending.append((production, len(production.body), stack))

        def pop(production: Production, left: int, stack: _Stack, below: _Stack) -> None:
            if left < len(production.body):
                found[production, left - 1, below.at].append(stack.at)
            if (rest := (production, left - 1, below)) not in seen:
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
            found[(phrase := production.head), stack.at].append(production)
            if stack.state.gotos[phrase].tail and stack.at < at:
                link = stack, phrase
                stack, phrase = _jump(stack, phrase)
                self._jumped[phrase, stack.at, at].append(link)
            if (state := stack.state.gotos[phrase]) not in tops:
                begin(_top(tops, state, at))
            if stack not in (top := tops[state]).below:
                top.below[stack] = None
                for production, left in waiting.get(top, ()):
                    pop(production, left, top, stack)
                self._allowance -= 1
        if self._allowance < 0:
            problem = "the text up to here can be read in too many ways; make the grammar less ambiguous"
            raise ParseError(problem, self.scanner.text, at)

    def _record(self, production: Production, starts: list[_Stack], end: int) -> tuple[_Stack, Phrase]:
        """Fill in one reduction that was jumped over."""
        found = self._found[end]
        for number in range(len(starts) - 1):
            found[production, number, starts[number].at].append(starts[number + 1].at)
        found[production.head, starts[0].at].append(production)
        return starts[0], production.head


def _top(tops: dict[State, _Stack], state: State, at: int) -> _Stack:
    return tops.get(state) or tops.setdefault(state, _Stack(state, at))


def _chain(stack: _Stack, phrase: Phrase) -> tuple[Production, list[_Stack]] | None:
    """The one reduction that must follow this phrase on this stack, and where each of its symbols starts."""
    if not (production := stack.state.gotos[phrase].tail):
        return None
    starts = [stack]
    for _ in production.body[1:]:
        if len(starts[-1].below) != 1:
            return None
        starts += starts[-1].below
    return production, starts[::-1]


def _jump(stack: _Stack, phrase: Phrase) -> tuple[_Stack, Phrase]:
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
    expected = sorted({each for state in states for token in state.shifts for each in token.expected()})
    if len(expected) > _SHOWN:
        expected[_SHOWN - 1 :] = [f"one of {len(expected) - _SHOWN + 1} others"]
    expected += ["the end of the text"] * any(state.accepts for state in states)
    listed = (
        " or ".join(filter(None, [", ".join(expected[:-1]), *expected[-1:]])) or "nothing that can be read"
    )
    return ParseError(f"expected {listed}, found {repr(text[at]) if text[at:] else 'the end'}", text, at)
