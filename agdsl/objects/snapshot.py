"""Saves all that can be reached from an object, so that it can be put back in place."""

import gc
from array import array
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain, compress
from random import Random
from types import BuiltinFunctionType, CellType, FunctionType, MappingProxyType, MethodType, SimpleNamespace
from typing import Any

from agdsl.objects import kinds

Undo = tuple[Any, ...]  # a function, and the arguments with which it reverses a change

_REFILLABLE = frozenset({list, dict, set, deque, bytearray, array, defaultdict, OrderedDict})
_FIELDS_ONLY = frozenset({object, SimpleNamespace, int, float, str, bytes})
# These never change, but what they refer to may.
_VIEWS = frozenset(
    {
        MethodType,
        MappingProxyType,
        partial,
        slice,
        super,
        type({}.keys()),
        type({}.values()),
        type({}.items()),
    }
)
_OBJECT_COST = 50  # Saving an object takes about as long as copying this many items.


class Snapshot:
    """`complete` is false where it met an object with hidden state, or more than `room` items.

    Objects whose ids pass `is_fixed` are left out, with all that only they lead to.
    """

    def __init__(self, value: Any, room: float, is_fixed: Callable[[int], bool]) -> None:
        self.undos: list[Undo] = []
        self.sets: list[set[Any]] = []  # their members can be put back, but not their order
        self.size = 0
        self.complete = True
        self._room = room
        self._pending = [value]
        seen = {}  # It holds the objects too, so that no id is used twice.
        while self._pending and self.complete:
            value = self._pending.pop()
            if id(value) in seen or is_fixed(id(value)):
                continue
            seen[id(value)] = value
            may_change = type(value) is tuple or not kinds.is_immutable(value)
            if may_change and self._spend(_OBJECT_COST):
                self._save(value)

    def _save(self, value: Any) -> None:
        kind = type(value)
        base = kinds.native_base(kind)
        if base in _REFILLABLE:
            self._save_items(value, base)
        elif base is tuple or base is frozenset:
            if self._spend(base.__len__(value)):
                self._follow(kinds.contents(value))
        elif kind is FunctionType:
            self._follow([*(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__])
        elif kind is CellType:
            held = gc.get_referents(value)
            self.undos.append((_refill_cell, value, held))
            self._follow(held)
        elif kind is BuiltinFunctionType:
            self._follow([value.__self__])
        elif kind in _VIEWS:
            self._follow(gc.get_referents(value))
        elif kinds.is_array(value):
            if value.flags.writeable and self._spend(value.size // 10):
                self.undos.append((_refill_array, value, value.copy()))
        elif kind is Random:
            self.undos.append((value.setstate, value.getstate()))
        elif base not in _FIELDS_ONLY:
            self.complete = False
        if kind not in kinds.CONTAINERS:
            self._save_fields(value)

    def _save_items(self, container: Any, base: Any) -> None:
        if self._spend(base.__len__(container)):
            self.undos.append((refill, container, _items_of(container)))
            self._follow(kinds.contents(container))
            if base is set:
                self.sets.append(container)

    def _save_fields(self, instance: Any) -> None:
        if kinds.is_local_class(type(instance)):
            self.complete = False
        if kinds.slots(type(instance)):
            values = kinds.slot_values(instance)
            self.undos.append((_refill_slots, instance, values))
            self._follow(values.values())
        fields = kinds.instance_dict(instance)
        if fields is not None:
            self.undos.append((_reattach, instance, fields))
            self._pending.append(fields)

    def _follow(self, values: Any) -> None:
        others = set(map(type, values)) - kinds.ATOMS
        if others == {tuple}:  # Long lists of rows are common, and this passes them without a Python loop.
            rows = compress(values, map(tuple.__instancecheck__, values))
            if kinds.ATOMS.issuperset(map(type, chain.from_iterable(rows))):
                return
        if others:
            self._pending += values

    def _spend(self, items: int) -> bool:
        self.size += items
        if self.size > self._room:
            self.complete = False
        return self.complete


def _items_of(container: Any) -> Any:
    """What `refill` needs. Neither calls a method of a subclass."""
    base = kinds.native_base(type(container))
    if base is OrderedDict:
        return list(OrderedDict.items(container))
    if type(container) is dict or base is set:
        return base.copy(container)
    return list(dict.items(container) if isinstance(container, dict) else base.__iter__(container))


def refill(container: Any, items: Any) -> None:
    base = kinds.native_base(type(container))
    if base is array:
        array.__delitem__(container, slice(None))
    else:
        base.clear(container)
    if base is OrderedDict:
        for key, value in items:
            OrderedDict.__setitem__(container, key, value)
    elif isinstance(container, (dict, set)):
        base.update(container, items)
    else:
        base.extend(container, items)


def _refill_cell(cell: CellType, held: list[Any]) -> None:
    if held:
        cell.cell_contents = held[0]
    else:
        del cell.cell_contents


def _refill_array(target: Any, saved: Any) -> None:
    if target.shape != saved.shape:
        target.resize(saved.shape, refcheck=False)
    target[...] = saved


def _refill_slots(instance: Any, values: dict[Any, Any]) -> None:
    for slot in kinds.slots(type(instance)):
        if slot in values:
            slot.__set__(instance, values[slot])
        else:
            with suppress(AttributeError):
                slot.__delete__(instance)


def _reattach(instance: Any, fields: dict[str, Any]) -> None:
    if kinds.instance_dict(instance) is not fields:
        object.__setattr__(instance, "__dict__", fields)
