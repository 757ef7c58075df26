"""Backtracking, as a list of decisions that is stepped like an odometer."""

from collections.abc import Sequence
from typing import TypeVar

_Candidate = TypeVar("_Candidate")

# What was taken, and out of how many options or out of which search's survivors.
Decision = tuple[int, "int | Survivors"]


class Survivors:
    """The readings of one stretch of text by one rule. `single` where all its readings look alike."""

    __slots__ = ("decisions", "done", "single", "survivors")

    def __init__(self, single: bool) -> None:
        self.single, self.done = single, False
        self.survivors: list[list[Decision]] = []
        self.decisions: list[Decision] = []  # how the next reading to try begins

    def has(self, number: int) -> bool:
        """Whether there is such a survivor, or may yet be."""
        return number < len(self.survivors) + (not self.done)


class Visit:
    """One pass over a stretch: repeating a survivor, or trying the search's next reading."""

    __slots__ = ("at", "decisions", "outer", "search")

    def __init__(self, search: Survivors, outer: "Visit | None", number: int = 0) -> None:
        self.search, self.outer, self.at = search, outer, 0
        self.decisions = search.survivors[number] if number < len(search.survivors) else search.decisions

    def decide(self, options: int | Survivors) -> int:
        if self.at == len(self.decisions):
            self.decisions.append((0, options))
        self.at += 1
        return self.decisions[self.at - 1][0]

    def among(self, options: Sequence[_Candidate]) -> _Candidate:
        return options[self.decide(len(options)) if len(options) > 1 else 0]

    def enter(self, search: Survivors) -> "Visit | None":
        """A visit to a stretch inside this one, unless it has no more readings."""
        number = self.decide(search)
        return Visit(search, self, number) if search.has(number) else None

    def finish(self) -> "Visit":
        """Keep a reading that has passed, and give the visit around it."""
        assert self.outer
        search = self.search
        if self.decisions is search.decisions:
            search.survivors.append(list(self.decisions))
            search.done = search.single or not self.advance()
        return self.outer

    def advance(self) -> bool:
        """Move on to the next reading, if there is one."""
        while self.decisions:
            taken, options = self.decisions.pop()
            if options.has(taken + 1) if isinstance(options, Survivors) else taken + 1 < options:
                self.decisions.append((taken + 1, options))
                return True
        self.search.done = True
        return False
