"""What can be told of an object from its exact type."""

import sys
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from re import Pattern
from types import (
    BuiltinFunctionType,
    EllipsisType,
    MemberDescriptorType,
    ModuleType,
    NoneType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any, TypeVar

from agdsl.lib import Interval, Unit

# Where a grammar's functions and classes say they are from. `dataclass` looks it up, so it is a real module.
MODULE = "agdsl"

ATOMS = frozenset(
    {int, float, str, bool, NoneType, bytes, complex, range, EllipsisType}
    | {Fraction, Decimal, Pattern, Interval, Unit}
)
MAPPINGS = frozenset({dict, Counter, defaultdict, OrderedDict})
CONTAINERS = MAPPINGS | {list, set, deque, bytearray}

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9  # in a class's __flags__

_Query = TypeVar("_Query")


def _per_class(query: _Query) -> _Query:
    return lru_cache(1024)(query)  # type: ignore[arg-type, return-value]


def is_immutable(value: Any) -> bool:
    """Whether it surely cannot change. Tuples nest as deep as derivations do, so it looks two levels in."""
    kind = type(value)
    if kind in ATOMS:
        return True
    if kind is tuple or kind is frozenset:
        return ATOMS.issuperset(map(type, value)) or all(map(_is_atom_or_row, value))
    if kind is slice:
        return is_immutable((value.start, value.stop, value.step))
    if kind is BuiltinFunctionType:  # `items.append` is one too, and changes what it is bound to
        return is_immutable(value.__self__)
    if isinstance(value, type):
        return not is_local_class(value)
    if kind.__module__ == "numpy":
        return isinstance(value, (sys.modules["numpy"].number, sys.modules["numpy"].bool_))
    return isinstance(value, (Enum, ModuleType))


def _is_atom_or_row(item: Any) -> bool:
    return ATOMS.issuperset(map(type, item)) if type(item) is tuple else is_immutable(item)


def is_flat(value: Any) -> bool:
    """Whether it is a built-in container whose shallow copy shares nothing that can change."""
    if type(value) not in CONTAINERS:
        return False
    inside = contents(value) if type(value) in MAPPINGS else value
    return ATOMS.issuperset(map(type, inside)) or all(map(is_immutable, inside))


def contents(container: Any) -> Any:
    """All that a built-in container holds. No method of a subclass is called."""
    if not isinstance(container, dict):
        return (
            container
            if type(container) in CONTAINERS
            else [*native_base(type(container)).__iter__(container)]
        )
    if type(container) is dict:
        return [*container, *container.values()]
    factory = [container.default_factory] if isinstance(container, defaultdict) else []
    return [*dict.keys(container), *dict.values(container), *factory]


def is_array(value: Any) -> bool:
    """Whether it is a NumPy array that holds no Python objects."""
    kind = type(value)
    return kind.__name__ == "ndarray" and kind.__module__ == "numpy" and not value.dtype.hasobject


def is_local_class(kind: type) -> bool:
    """Whether a grammar's code made it inside a function, so that it may close over anything."""
    return kind.__module__ == MODULE and "<locals>" in kind.__qualname__


@_per_class
def native_base(kind: type) -> Any:
    """The first base that is written in C. What an instance holds beyond that base's state is in fields."""
    return next(base for base in kind.__mro__ if not _is_written_in_python(base))


def _is_written_in_python(kind: type) -> bool:
    own_allocator = isinstance(vars(kind).get("__new__"), BuiltinFunctionType)
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE and not own_allocator


@_per_class
def slots(kind: type) -> list[MemberDescriptorType]:
    members = (member for base in kind.__mro__ if "__slots__" in vars(base) for member in vars(base).values())
    return [member for member in members if isinstance(member, MemberDescriptorType)]


@_per_class
def class_member(kind: type, name: str) -> Any:
    """What the class or a base defines under the name, with no descriptor run."""
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


@_per_class
def has_plain_access(kind: type) -> bool:
    """Whether getting and setting an instance's fields works as for a bare `class` statement."""
    hooks = (class_member(kind, name) for name in ("__getattribute__", "__setattr__"))
    is_usual = native_base(kind) in (object, SimpleNamespace, list, dict, set, deque)
    return (
        is_usual and all(type(hook) is WrapperDescriptorType for hook in hooks) and not is_local_class(kind)
    )


def slot_values(instance: Any) -> dict[MemberDescriptorType, Any]:
    """The slots that are set."""
    values = {}
    for slot in slots(type(instance)):
        with suppress(AttributeError):
            values[slot] = slot.__get__(instance)
    return values


def instance_dict(instance: Any) -> dict[str, Any] | None:
    """Unlike `vars`, it runs no `__getattribute__` of the instance's class."""
    if not type(instance).__dictoffset__:
        return None
    fields: dict[str, Any] = object.__getattribute__(instance, "__dict__")
    return fields
