"""Undo for a vetoed attempt.

Writes to cells, and changes to built-in containers and small plain objects, are logged and reversed in place.
Where anything else may have changed, the log says only that; the derivation is then replayed from the root.
"""

from collections import Counter, defaultdict, deque
from enum import Enum
from fractions import Fraction
from operator import attrgetter
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any

_ATOMS = frozenset({int, float, str, bool, NoneType, bytes, complex, range, Fraction})
_MAPS = frozenset({dict, Counter, defaultdict})
_CONTAINERS = _MAPS | {list, set, deque, bytearray}
_READERS = frozenset(
    """get keys values items copy count index most_common total union intersection difference
    symmetric_difference issubset issuperset isdisjoint hex decode""".split()  # noqa: SIM905
)
_WORTH_COPYING = 1000  # items; something larger that is handed to a function is not copied at each call


def is_immutable(value: Any) -> bool:
    kind = type(value)
    if kind in _ATOMS or kind.__module__.startswith("agdsl.lib") or isinstance(value, (Enum, type)):
        return True
    if isinstance(value, (tuple, frozenset)) and not hasattr(value, "__dict__"):
        return _ATOMS.issuperset(map(type, value)) or all(map(_is_shallow_and_immutable, value))
    if kind is BuiltinFunctionType:  # `items.append` is one too, and changes what it is bound to
        return is_immutable(value.__self__)
    return kind is ModuleType or (kind is FunctionType and not value.__closure__ and not value.__defaults__)


def _is_shallow_and_immutable(item: Any) -> bool:
    """Looks one level further and no more, since tuples nest as deep as derivations do."""
    return _ATOMS.issuperset(map(type, item)) if type(item) is tuple else is_immutable(item)


def is_flat(value: Any) -> bool:
    """Whether it is a built-in container whose shallow copy shares nothing that can change."""
    kind = type(value)
    return kind in _CONTAINERS and all(
        map(is_immutable, [*value, *value.values()] if kind in _MAPS else value)
    )


class Journal(list[tuple[Any, ...] | None]):
    """Each entry is a function and its arguments, which reverse one change, or None where nothing can."""

    def undo(self, mark: int) -> bool:
        """Reverse all since `mark`, and say whether that could be done."""
        while len(self) > mark:
            if (entry := self.pop()) is None:
                return False
            entry[0](*entry[1:])
        return True

    def touch(self, value: Any) -> Any:
        """Note a value that is about to be handed to code which may do anything to it."""
        if type(value) not in _ATOMS:
            self += _snapshot(value)
        return value

    def call(self, target: Any, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        self.expect(target, method, *arguments, *keywords.values())
        return getattr(target, method)(*arguments, **keywords)

    def expect(self, target: Any, method: str, *arguments: Any) -> None:
        """Note that a method is about to be called."""
        kind = type(target)
        if kind not in _CONTAINERS:
            if kind not in _ATOMS:
                for value in (target, *arguments):
                    self.touch(value)
        elif method not in _READERS and (method != "__getitem__" or kind is defaultdict):
            self.append(_inverse(target, method, arguments))


def _inverse(target: Any, method: str, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The usual changes have inverses of a fixed size, so that a long list is not copied at each item."""
    match target, method, arguments:
        case list() | bytearray(), "append" | "extend" | "__iadd__", _:
            return target.__delitem__, slice(len(target), None)
        case set(), "add" | "discard" | "remove", [item]:
            return target.add if item in target else target.discard, item
        case dict(), "__setitem__" | "__getitem__" | "setdefault", [key, *_]:
            return (target.__setitem__, key, target[key]) if key in target else (target.pop, key, None)
        case list(), "__setitem__", [int(at), _] if -len(target) <= at < len(target):
            return target.__setitem__, at, target[at]
        case list(), "pop", [] if target:
            return target.append, target[-1]
        case list(), "remove", [item] if item in target:
            return target.insert, (at := target.index(item)), target[at]
    return _restore, target, target.copy()


def _snapshot(value: Any) -> list[tuple[Any, ...] | None]:
    """Entries that restore all that can be reached from the value, unless that is opaque or large."""
    entries: list[tuple[Any, ...] | None] = []
    pending, seen, room = [value], set(), _WORTH_COPYING
    while pending:
        if id(each := pending.pop()) in seen or (type(each) is not tuple and is_immutable(each)):
            continue
        seen.add(id(each))
        if type(each) not in _CONTAINERS and type(each) is not tuple:
            if not _is_plain(type(each)):
                return [None]
            each = vars(each)
        if (room := room - len(each) - 1) < 0:
            return [None]
        if type(each) is not tuple:
            entries.append((_restore, each, each.copy()))
        inside = [*each, *each.values()] if type(each) in _MAPS else each
        if not _ATOMS.issuperset(map(type, inside)):
            pending += inside
    return entries


def _is_plain(kind: type) -> bool:
    """Whether all of an instance's state is in its `__dict__`, as for a bare `class` statement."""
    layout = attrgetter("__basicsize__", "__itemsize__", "__dictoffset__", "__weakrefoffset__")
    return kind is SimpleNamespace or layout(kind) == layout(_Plain)


class _Plain:
    pass


def _restore(target: Any, saved: Any) -> None:
    target.clear()
    (target.update if isinstance(target, (set, dict)) else target.extend)(saved)


class Subscripted:
    """Stands in for `x` in `x[key] = …`, `x[key] += …` and `del x[key]`."""

    def __init__(self, journal: Journal, target: Any) -> None:
        self.journal, self.target = journal, target

    def __getitem__(self, key: Any) -> Any:
        return self.journal.touch(self.journal.call(self.target, "__getitem__", key))

    def __setitem__(self, key: Any, value: Any) -> None:
        self.journal.call(self.target, "__setitem__", key, value)

    def __delitem__(self, key: Any) -> None:
        self.journal.call(self.target, "__delitem__", key)
