"""An order for the members of any set, which depends on neither their hashes nor their addresses."""

from collections.abc import Collection
from contextlib import suppress
from enum import Enum
from itertools import pairwise
from numbers import Real
from typing import Any

from agdsl.objects import kinds

_DEEPEST = 10  # Objects may refer to each other.


def sorted_set(members: Collection[Any]) -> list[Any]:
    with suppress(TypeError):
        ordered = sorted(members)
        # Sets compare by inclusion, so `sorted` may leave them as it found them.
        if not ordered or type(ordered[0]) in (int, str) or all(a < b for a, b in pairwise(ordered)):
            return ordered
    return sorted(members, key=_key)


def _key(value: Any, depth: int = 0) -> tuple[str, Any]:
    """Values of one kind stay together, and are compared by what they hold."""
    kind = type(value).__qualname__
    if isinstance(value, Real) and value == value:
        return "", value
    if isinstance(value, str | bytes):
        return kind, value
    if isinstance(value, Enum):
        return kind, value.name
    if depth > _DEEPEST:
        return "...", ""
    if isinstance(value, set | frozenset):
        return kind, sorted(_key(member, depth + 1) for member in value)
    if isinstance(value, tuple | list | dict):
        items = value.items() if isinstance(value, dict) else value
        return kind, [_key(item, depth + 1) for item in items]
    if hasattr(value, "__qualname__"):
        line = value.__code__.co_firstlineno if hasattr(value, "__code__") else 0
        return kind, (value.__qualname__, line)
    if type(value) not in kinds.ATOMS and kinds.native_base(type(value)) is object:
        fields = [*kinds.slot_values(value).values(), *(kinds.instance_dict(value) or {}).values()]
        return kind, [_key(field, depth + 1) for field in fields]
    return kind, repr(value)
