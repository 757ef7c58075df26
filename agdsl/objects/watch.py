"""Notices when objects that should never change have changed."""

import gc
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from io import IOBase
from operator import length_hint
from random import Random
from threading import RLock
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, MethodWrapperType
from typing import Any

from agdsl.objects import kinds
from agdsl.objects.readonly import READ_ONLY
from agdsl.objects.snapshot import items_of, refill

Label = tuple[str, int]  # an object's name, and the line that defines it

ALWAYS_COMPARED = 2000  # items, at each check
_COMPARED_LATER = 100  # items of the rest, for each check
_FULL_CHECKS = 20  # The first checks compare all.
_PROBE_COST = 20  # in items


class _Probe:
    """Stands for an object that has no useful `==`. It equals the state that the object is in now."""

    def __init__(self, read: Callable[[Any], Any], subject: Any) -> None:
        self.state = partial(read, subject)

    def __eq__(self, saved: object) -> bool:
        return bool(self.state() == saved)


class _Batch:
    """Objects beside their saved states, so that one comparison of two lists checks them all."""

    def __init__(self) -> None:
        self.live: list[Any] = []
        self.saved: list[Any] = []
        self.labels: list[Label] = []
        self.size = 0
        self.owners: dict[int, Any] = {}  # for the id of a dict of fields, the instance

    @property
    def period(self) -> int:
        return self.size // _COMPARED_LATER + 1

    def changed(self) -> Label | None:
        """The label of an object that has changed. Containers are put back as they were."""
        if _same(self.live, self.saved):
            return None
        found = None
        for live, saved, label in zip(self.live, self.saved, self.labels, strict=True):
            if _same(live, saved):
                continue
            owner = self.owners.get(id(live))
            if owner is not None and _same(_lasting(owner, live), _lasting(owner, saved)):
                refill(saved, live)
            else:
                found = found or label
                if type(live) is not _Probe:
                    refill(live, items_of(saved))
        return found


class Watch:
    """Objects under watch. It follows only a grammar's own functions and classes."""

    def __init__(self) -> None:
        self.caches: list[
            tuple[dict[Any, Any], int]
        ] = []  # dicts that may grow for a while, with their sizes
        self.lock = RLock()
        self._first, self._rest = _Batch(), _Batch()
        self._checks = 0
        self.objects: dict[int, Any] = {}  # by id

    def __bool__(self) -> bool:
        return bool(self._first.live or self._rest.live)

    def add(self, value: Any, label: Label, is_cache: bool = False) -> None:
        """Watch all that can be reached from the value."""
        if is_cache:
            self.caches.append((value, len(value)))
        pending = [value]
        while pending:
            value = pending.pop()
            if type(value) not in kinds.ATOMS and id(value) not in self.objects:
                self.objects[id(value)] = value
                pending += self._add_one(value, label)

    def add_entry(self, names: dict[str, Any], name: str, label: Label) -> None:
        """Watch which object a name stands for."""
        self._probe(lambda name: [names.get(name)], name, label)

    def changed(self) -> Label | None:
        """Drop what caches have gained, and give the label of anything else that has changed."""
        for cache, size in self.caches:
            while len(cache) > size:
                cache.popitem()
        self._checks += 1
        if self._rest.live and (self._checks <= _FULL_CHECKS or self._checks % self._rest.period == 0):
            return self._first.changed() or self._rest.changed()
        return self._first.changed()

    def _add_one(self, value: Any, label: Label) -> list[Any]:
        """Watch the object's own state, and give the objects that it refers to."""
        kind = type(value)
        if kind in kinds.CONTAINERS or kind in READ_ONLY:
            if kind is defaultdict:  # Reading one adds entries.
                self.caches.append((value, len(value)))
            if kind not in READ_ONLY:
                self._keep(value, value.copy(), len(value), label)
            return list(kinds.contents(value))
        if kind is FunctionType:
            parts = [*(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__, vars(value)]
            return parts if value.__module__ == kinds.MODULE else []
        if kind in (BuiltinFunctionType, MethodWrapperType):
            return [value.__self__]
        if kind in (tuple, frozenset, MethodType, partial, staticmethod, classmethod, property):
            return gc.get_referents(value)
        if isinstance(value, type):
            if value.__module__ != kinds.MODULE:
                return []
            self._probe(_class_data, value, label)
            return [member for name, member in vars(value).items() if not name.startswith("__")]
        if kinds.is_array(value):
            if value.flags.writeable:
                self._probe(kind.tobytes, value, label, value.size // 10)
            return []
        if kind is array:
            self._probe(array.tobytes, value, label, len(value) // 10)
        elif kind is Random:
            self._probe(Random.getstate, value, label)
        elif kind is CellType:
            return list(self._probe(gc.get_referents, value, label))
        elif self._shows_its_state(kind) and not kinds.is_immutable(value):
            return [kind, *self._add_instance(value, label)]
        elif isinstance(value, Iterator) and not isinstance(value, IOBase):
            return list(self._probe(_position, value, label))
        return []

    def _shows_its_state(self, kind: type) -> bool:
        """Objects of the standard library, such as loggers, keep changing for reasons of their own."""
        package = str(kind.__module__).partition(".")[0]
        return package in ("types", "collections") or package not in sys.stdlib_module_names

    def _add_instance(self, instance: Any, label: Label) -> list[Any]:
        held: list[Any] = []
        fields = kinds.instance_dict(instance)
        if fields is not None:
            self._keep(fields, fields.copy(), len(fields), label).owners[id(fields)] = instance
            held += _lasting(instance, fields).values()
        if kinds.slots(type(instance)):
            held += self._probe(_slot_state, instance, label)
        if kinds.native_base(type(instance)) in (*kinds.CONTAINERS, tuple):
            held += self._probe(kinds.contents, instance, label, len(kinds.contents(instance)))
        return held

    def _probe(self, read: Callable[[Any], Any], subject: Any, label: Label, size: int = 0) -> Any:
        state = read(subject)
        self._keep(_Probe(read, subject), state, _PROBE_COST + size, label)
        return state

    def _keep(self, live: Any, saved: Any, size: int, label: Label) -> _Batch:
        batch = self._first if self._first.size + size < ALWAYS_COMPARED else self._rest
        batch.live.append(live)
        batch.saved.append(saved)
        batch.labels.append(label)
        batch.size += size + 1
        return batch


def _same(live: Any, saved: Any) -> bool:
    try:
        return bool(live == saved)
    except Exception:  # Items are compared by identity first, so one that raises has been replaced.
        return False


def _lasting(instance: Any, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields, without those in which the instance may only be caching."""
    kind = type(instance)
    is_foreign = kind.__module__ != kinds.MODULE
    return {
        name: value
        for name, value in fields.items()
        if not (is_foreign and name.startswith("_"))
        and type(kinds.class_member(kind, name)) is not cached_property
    }


def _slot_state(instance: Any) -> list[Any]:
    fields = _lasting(instance, {slot.__name__: value for slot, value in kinds.slot_values(instance).items()})
    return [*fields, *fields.values()]


def _class_data(kind: type) -> list[Any]:
    """Unpickling a class again renews its methods, so those are left out."""
    members = (member for name, member in vars(kind).items() if not name.startswith("__"))
    return [member for member in members if not hasattr(member, "__get__")]


def _position(iterator: Iterator[Any]) -> list[Any]:
    return [repr(iterator), length_hint(iterator), *gc.get_referents(iterator)]
