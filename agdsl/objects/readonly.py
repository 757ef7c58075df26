"""Copies of plain data, and copies that refuse to be changed."""

import copy
from collections.abc import Callable
from typing import Any, NoReturn

from agdsl.objects import kinds


def _refuse(self: Any, *arguments: Any, **keywords: Any) -> NoReturn:
    raise TypeError(
        "this belongs to a param or a global, and a change would outlive the derivation; change a copy"
    )


def _read_only(base: Any, mutators: str) -> Any:
    """A subclass that prints as its base does, and whose copies and pickles are of the base."""

    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        if base is set:
            return set, (list(self),)
        return (dict, (), None, None, iter(self.items())) if base is dict else (list, (), None, iter(self))

    methods = {"__slots__": (), "__reduce_ex__": reduce, "__repr__": lambda self: repr(base(self))}
    return type(base.__name__, (base,), methods | dict.fromkeys(mutators.split(), _refuse))


_READ_ONLY_FORM: dict[type, Any] = {
    list: _read_only(
        list, "append clear extend insert pop remove reverse sort __setitem__ __delitem__ __iadd__ __imul__"
    ),
    dict: _read_only(dict, "clear pop popitem setdefault update __setitem__ __delitem__ __ior__"),
    set: _read_only(
        set,
        "add clear discard pop remove update difference_update intersection_update "
        "symmetric_difference_update __ior__ __iand__ __isub__ __ixor__",
    ),
}
READ_ONLY = frozenset(_READ_ONLY_FORM.values())
_PLAIN = frozenset({list, dict, set, tuple})


class PlainCopier:
    """Copies lists, dicts, sets and tuples, keeping what they share. Other objects are not copied."""

    def __init__(self, read_only: bool) -> None:
        self._read_only = read_only
        self._copies: dict[int, tuple[Any, Any]] = {}  # by id: the original, kept alive, and its copy

    def has_copied(self, value: Any) -> bool:
        return id(value) in self._copies

    def copy(self, value: Any) -> Any:
        try:
            return self._copy(value)
        except RecursionError:  # It holds itself, or nests very deep.
            return value

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        if kind in kinds.ATOMS:
            return value
        if id(value) in self._copies:
            return self._copies[id(value)][1]
        if kind in _PLAIN:
            form = _READ_ONLY_FORM.get(kind, kind) if self._read_only else kind
            made = form(self._items(value))
        elif self._read_only and kinds.is_array(value):
            made = value.view()
            made.flags.writeable = False
        else:
            return value
        self._copies[id(value)] = value, made
        return made

    def _items(self, value: Any) -> Any:
        if type(value) is set or kinds.ATOMS.issuperset(map(type, kinds.contents(value))):
            return value
        if type(value) is dict:
            return {key: self._copy(item) for key, item in value.items()}
        return [self._copy(item) for item in value]


def is_larger(value: Any, size: int) -> bool:
    """Whether plain data holds more than this many items in all."""
    pending = [value]
    while pending and size >= 0:
        value = pending.pop()
        if kinds.is_array(value):
            size -= value.size
        elif type(value) in _PLAIN:
            size -= len(value)
            if size >= 0:
                pending += value.values() if type(value) is dict else value
    return size < 0


def copier(value: Any) -> Callable[[], Any]:
    """A function that gives a deep copy of the value, as cheaply as the value allows."""
    if type(value) in READ_ONLY:
        value = value.copy()
    if kinds.is_immutable(value):
        return lambda: value
    return value.copy if kinds.is_flat(value) else lambda: copy.deepcopy(value)
