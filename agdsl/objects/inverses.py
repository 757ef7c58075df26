"""How to reverse the usual changes to built-in containers, without copying them."""

from collections import OrderedDict, deque
from typing import Any

from agdsl.objects import kinds
from agdsl.objects.snapshot import Undo

UNCHANGED: Undo = ()


def inverse(base: Any, target: Any, method: str, arguments: tuple[Any, ...]) -> Undo | None:
    """What reverses a method of the built-in type `base` that is about to be called, or None if not known.

    It is known only where the method runs no code of what the container holds.
    """
    if method == "__len__":
        return UNCHANGED
    if base is set:
        return _of_set(target, method, arguments)
    if kinds.is_array(target):
        return _of_array(target, method, arguments)
    if issubclass(base, dict):
        return _of_dict(base, target, method, arguments)
    return _of_sequence(base, target, method, arguments)


def _of_sequence(base: Any, target: Any, method: str, arguments: tuple[Any, ...]) -> Undo | None:
    size = base.__len__(target)
    if method == "__getitem__":
        return UNCHANGED
    if base is tuple:
        return None
    match method, arguments:
        case "append", [_] if base is deque and 0 < size == target.maxlen:  # It drops one from the other end.
            return deque.appendleft, target, deque.__getitem__(target, 0)
        case "appendleft", [_] if base is deque and 0 < size == target.maxlen:
            return deque.append, target, deque.__getitem__(target, -1)
        case "extend" | "extendleft" | "__iadd__", _ if base is deque and target.maxlen is not None:
            return None
        case "append" | "extend" | "__iadd__", _:
            return _shorten, base.__len__, base.pop, target, size
        case "appendleft" | "extendleft", _ if base is deque:
            return _shorten, deque.__len__, deque.popleft, target, size
        case "rotate", [int(steps)] if base is deque:
            return deque.rotate, target, -steps
        case "pop", [] if size:
            return base.append, target, base.__getitem__(target, -1)
        case "popleft", [] if size:
            return deque.appendleft, target, deque.__getitem__(target, 0)
        case "pop" | "__delitem__", [int(at)] if base is list and -size <= at < size:
            return list.insert, target, at % size, list.__getitem__(target, at)
        case "insert", [int(at), _] if base is list and 0 <= at <= size:
            return list.__delitem__, target, at
        case "__setitem__", [int(at), _] if -size <= at < size:
            return base.__setitem__, target, at, base.__getitem__(target, at)
    return None


def _shorten(length: Any, pop: Any, target: Any, size: int) -> None:
    for _ in range(length(target) - size):
        pop(target)


def _of_dict(base: Any, target: Any, method: str, arguments: tuple[Any, ...]) -> Undo | None:
    if method in ("keys", "values", "items", "copy"):
        return UNCHANGED
    match method, arguments:
        case "update" | "__ior__", [entries] if type(target) is dict and type(entries) is dict:
            if all(map(_is_inert, entries)):
                replaced = {key: target[key] for key in entries if key in target}
                return _restore_entries, target, list(entries), replaced
    if not arguments or not _is_inert(arguments[0]):
        return None
    key = arguments[0]
    present = dict.__contains__(target, key)
    match method:
        case "get" | "__contains__":
            return UNCHANGED
        case "__getitem__" | "setdefault" if present:
            return UNCHANGED
        case "__setitem__" if present:
            return base.__setitem__, target, key, dict.__getitem__(target, key)
        case "__setitem__" | "setdefault":
            return base.pop, target, key, None
        case "__getitem__" if type(target) in kinds.MAPPINGS:
            makes_entry_itself = kinds.is_immutable(getattr(target, "default_factory", None))
            return (base.pop, target, key, None) if makes_entry_itself else None
        case "pop" if not present:
            return UNCHANGED
        case "pop" | "__delitem__" if base is not OrderedDict and present and _is_last(target, key):
            return dict.__setitem__, target, *next(reversed(dict.items(target)))
    return None


def _restore_entries(target: dict[Any, Any], keys: list[Any], old: dict[Any, Any]) -> None:
    for key in keys:
        if key not in old:
            target.pop(key, None)
    target.update(old)


def _is_last(target: dict[Any, Any], key: Any) -> bool:
    last = next(dict.__reversed__(target))
    return kinds.is_immutable(last) and bool(last == key)


def _of_set(target: Any, method: str, arguments: tuple[Any, ...]) -> Undo | None:
    """These put the members back, but not always their order."""
    match method, arguments:
        case "__contains__", [item] if _is_inert(item):
            return UNCHANGED
        case "add", [item] if _is_inert(item):
            return UNCHANGED if set.__contains__(target, item) else (set.discard, target, item)
        case "discard" | "remove", [item] if _is_inert(item):
            return (set.add, target, item) if set.__contains__(target, item) else UNCHANGED
        case "update" | "__ior__", [items] if type(items) in (set, list, tuple):
            if all(map(_is_inert, items)):
                added = [item for item in items if not set.__contains__(target, item)]
                return set.difference_update, target, added
    return None


def _of_array(target: Any, method: str, arguments: tuple[Any, ...]) -> Undo | None:
    if method == "__getitem__":
        return UNCHANGED
    if method == "__setitem__" and target.flags.writeable and kinds.is_immutable(arguments[0]):
        return target.__setitem__, arguments[0], target[arguments[0]].copy()
    return None


def _is_inert(key: Any) -> bool:
    """Whether hashing and comparing it changes nothing."""
    kind: Any = type(key)
    return kinds.is_immutable(key) or (kind.__eq__ is object.__eq__ and kind.__hash__ is object.__hash__)
