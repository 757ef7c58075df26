"""An undo log for changes to any objects.

Code tells the journal of each value that it reads. `touch` saves all that can be reached from the value, so
that anything may then be done to it. The other methods are shortcuts, which save less where the exact type
shows that less can change, and otherwise touch. What they return is not saved, and needs the same care.
"""

import operator
from array import array
from collections import deque
from collections.abc import Callable
from functools import partial
from types import MemberDescriptorType, MethodType
from typing import Any, NoReturn

from agdsl.objects import kinds
from agdsl.objects.inverses import inverse
from agdsl.objects.snapshot import Snapshot, Undo, refill
from agdsl.objects.watch import Watch

_COLLECTIONS = kinds.CONTAINERS | {tuple, frozenset}
_WITH_INVERSES = kinds.CONTAINERS | {tuple, array}
_SORTABLE = frozenset({int, float, str, bytes, tuple})

_ROOM = 10_000  # items
_ROOM_PER_UNDO = 200  # Replaying one node takes about as long as copying this many items.
_KEPT = 500_000  # items. Snapshots older than twice this many are forgotten.
_SHORT = 30  # items. A container this short is simply copied.
_LINK_LENGTH = 8  # Tuples up to this length are remembered, as they may be links of a long chain.


class Restart(BaseException):
    """The objects cannot be put back as they were, so the work must be done again from its start."""


class _Key:
    """Gives what stands between its brackets."""

    def __getitem__(self, key: Any) -> Any:
        return key


class Journal(list[Undo | None]):
    """Each entry reverses one change, or is None where nothing can. A mark is the journal's length.

    Members can be put back into a set, but their order cannot. Such a set is `shuffled`. Looking at its order
    raises Restart, and as a look may go unseen, work that has shuffled a set must be confirmed at its end.
    """

    open = True
    key = _Key()
    log: Callable[..., None] = list.append  # of one entry, until the journal is closed
    watch = Watch()  # What it watches needs no undo, since a change to that is an error.
    # For a function, a copy that tells the journal `_run_` what it does to its arguments.
    journaled: Callable[[Any], Any] = staticmethod(lambda function: None)

    shuffled: Any = ()  # the ids of sets

    _undos = _saved = _forgotten = _older = 0
    _unchanging: dict[int, Any] | None = None  # by id
    _uncopyable: Any = None  # the last value of which no snapshot could be made

    def undo(self, mark: int) -> None:
        """Reverse all since `mark`, or raise Restart."""
        self._undos += 1
        if self.watch.caches and any(len(cache) > size for cache, size in self.watch.caches):
            raise Restart
        while len(self) > mark:
            entry = self.pop()
            if entry is None:
                raise Restart
            entry[0](*entry[1:])

    def restart(self) -> NoReturn:
        raise Restart

    def reset(self) -> None:
        """Forget all, for another run from the start."""
        self.clear()
        self._saved = self._forgotten = self._older = 0
        self._uncopyable = self._unchanging = None
        self.shuffled = set()

    def close(self) -> None:
        """Functions that outlive the work may still call the journal. It ignores them."""
        self.open, self.log = False, _ignore
        self.clear()

    def touch(self, value: Any) -> Any:
        """Anything may be done to the value."""
        if _is_constant(value):
            return value
        if not self.open or id(value) in self.watch.objects or kinds.is_immutable(value):
            return value
        if type(value) in (list, dict) and len(value) < _SHORT and kinds.is_flat(value):
            self.append((refill, value, value.copy()))
            return value
        snapshot = Snapshot(value, 0 if value is self._uncopyable else self.room(), self._is_fixed)
        if any(id(members) in self.shuffled for members in snapshot.sets):
            raise Restart
        if not snapshot.complete:
            self._uncopyable = value
        if snapshot.sets or not snapshot.complete:
            self.append(None)
        elif snapshot.undos:
            self._forget_old_snapshots(snapshot.size)
            self += snapshot.undos
        elif type(value) is tuple and len(value) <= _LINK_LENGTH:
            self._unchanging = self._unchanging or {}
            self._unchanging[id(value)] = value
        return value

    def _is_fixed(self, identity: int) -> bool:
        return identity in self.watch.objects or identity in (self._unchanging or ())

    def room(self) -> int:
        """The most items that are worth copying. The more often it undoes, the more a restart would cost."""
        return _ROOM + _ROOM_PER_UNDO * self._undos

    def _forget_old_snapshots(self, size: int) -> None:
        """Bounds the memory. A veto that reaches back so far is rare, and can restart."""
        self._saved += size
        if self._saved > _KEPT:
            end = min(self._older, len(self))
            self[self._forgotten : end] = [None] * (end - self._forgotten)
            self._saved, self._forgotten, self._older = 0, end, len(self)

    def peek(self, value: Any) -> Any:
        """Only its truth is asked for."""
        return value if type(value) in _COLLECTIONS else self.touch(value)

    def look(self, value: Any, in_order: bool = True) -> Any:
        """Python itself goes through its items, and hands on nothing but those."""
        if _is_constant(value):
            return value
        if not self.open or not kinds.is_flat(value):
            return self.touch(value)
        if id(value) in self.shuffled and (in_order or not _SORTABLE.issuperset(map(type, value))):
            raise Restart
        return value

    def offer(self, value: Any) -> Any:
        """One of its items is to be chosen, and that one will be touched. A set is sorted first."""
        return self.look(value, in_order=False) if type(value) in (set, frozenset) else self.peek(value)

    def field(self, target: Any, name: str) -> Any:
        """`target.name`"""
        if type(target) in kinds.ATOMS or _is_plain_field(target, name):
            return getattr(target, name)
        getter = self._accessor(target, name, "fget")
        return getter() if getter else getattr(target, name)

    def set_field(self, target: Any, name: str, value: Any) -> None:
        """`target.name = value`"""
        setter = None
        if _is_plain_field(target, name):
            self.log((setattr, target, name, getattr(target, name)))
        else:
            setter = self._accessor(target, name, "fset")
        if setter:
            setter(value)
        else:
            setattr(target, name, value)

    def call(self, target: Any, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        """`target.method(*arguments, **keywords)`"""
        # The first two are by far the most common, and worth a quicker way than `_expect`.
        if type(target) is list and method == "append":
            self.log((target.__delitem__, slice(len(target), None)))
        elif type(target) is set and method == "add" and arguments and type(arguments[0]) in kinds.ATOMS:
            if arguments[0] not in target:
                self.log((self._undo_in_set, set.discard, target, arguments[0]))
        else:
            function = self._delegate(target, method) if keywords else self._expect(target, method, arguments)
            if function:
                return function(*arguments, **keywords)
        return getattr(target, method)(*arguments, **keywords)

    def item(self, target: Any, key: Any) -> Any:
        """`target[key]`"""
        if type(target) in (list, tuple) or (type(target) is dict and type(key) in kinds.ATOMS):
            return target[key]
        function = self._expect(target, "__getitem__", (key,))
        return function(key) if function else target[key]

    def contains(self, item: Any, target: Any) -> bool:
        """`item in target`"""
        if type(target) in (set, dict) and type(item) in kinds.ATOMS:
            return item in target
        if type(target) in (list, tuple, deque):
            return item in self.look(target)
        function = self._expect(target, "__contains__", (item,))
        return bool(function(item)) if function else item in target

    def length(self, target: Any) -> int:
        """`len(target)`"""
        function = None if type(target) in _COLLECTIONS else self._expect(target, "__len__", ())
        return operator.index(function()) if function else len(target)

    def invoke(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """`function(*arguments, **keywords)`, where the keywords' values are touched already."""
        if all(map(_is_constant, arguments)):
            return function(*arguments, **keywords)
        journaled = self.journaled(function) if self.open else None
        if journaled:
            return journaled(*arguments, **keywords, _run_=self)
        return function(*map(self.touch, arguments), **keywords)

    def operand(self, target: Any, method: str, operand: Any) -> Any:
        """`target += operand` comes next, or another such statement. Gives the operand."""
        if self._expect(target, method, (operand,)):
            self.touch(target)
        return operand

    def target(self, target: Any, method: str = "") -> Any:
        """Stands for `target` in `target[key] = …` and `target.name = …`. `method` is that of `+=` or so."""
        return _Target(self, target, method)

    def _expect(self, target: Any, method: str, arguments: tuple[Any, ...]) -> Any:
        """Prepare for the call of a method. Give its journaled copy, if that is to be called in its place."""
        kind = type(target)
        if kind in kinds.ATOMS or not self.open:
            return None
        base = kind if kind in (list, set, dict, tuple) else kinds.native_base(kind)
        is_built_in = kind in _WITH_INVERSES or kinds.is_array(target) or _inherits_method(target, method)
        undo = inverse(base, target, method, arguments) if is_built_in else None
        if undo is None:
            return self._delegate(target, method, *arguments[:1])
        if undo:
            self.append((self._undo_in_set, *undo) if base is set else undo)
        return None

    def _delegate(self, target: Any, method: str, key: Any = None) -> Any:
        if type(target) is super:
            inherited = getattr(target, method, None)
            if type(inherited) is MethodType:
                return self._bound(inherited.__func__, inherited.__self__)
        member = _member(target, method)
        if member is dict.__getitem__ and kinds.is_immutable(key):
            member = _member(target, "__missing__")  # A key that is present does not get here.
        return self._bound(member, target)

    def _accessor(self, target: Any, name: str, role: str) -> Any:
        member = _member(target, name)
        return self._bound(getattr(member, role) if type(member) is property else None, target)

    def _bound(self, function: Any, target: Any) -> Any:
        """The journaled copy of a function, as a method of the target. Where there is none, it is touched."""
        journaled = self.journaled(function) if self.open else None
        if journaled:
            return partial(journaled, target, _run_=self)
        self.touch(target)
        return None

    def _undo_in_set(self, function: Any, members: Any, argument: Any) -> None:
        function(members, argument)
        self.shuffled = self.shuffled or set()
        self.shuffled.add(id(members))


class _Target:
    """Passes assignments on to an object, and logs them."""

    __slots__ = ("_state",)

    def __init__(self, journal: Journal, target: Any, method: str) -> None:
        _TARGET_STATE.__set__(self, (journal, target, method))

    def __getitem__(self, key: Any) -> Any:
        journal, target, method = _TARGET_STATE.__get__(self)
        held = journal.item(target, key)
        journal.operand(held, method, None)
        return held

    def __setitem__(self, key: Any, value: Any) -> None:
        journal, target, _ = _TARGET_STATE.__get__(self)
        function = journal._expect(target, "__setitem__", (key, value))
        if function:
            function(key, value)
        else:
            target[key] = value

    def __delitem__(self, key: Any) -> None:
        journal, target, _ = _TARGET_STATE.__get__(self)
        journal.operand(target, "__delitem__", key)
        del target[key]

    def __getattribute__(self, name: str) -> Any:
        journal, target, method = _TARGET_STATE.__get__(self)
        held = journal.field(target, name)
        journal.operand(held, method, None)
        return held

    def __setattr__(self, name: str, value: Any) -> None:
        journal, target, _ = _TARGET_STATE.__get__(self)
        journal.set_field(target, name, value)

    def __delattr__(self, name: str) -> None:
        journal, target, _ = _TARGET_STATE.__get__(self)
        delattr(journal.touch(target), name)


_TARGET_STATE = vars(_Target)["_state"]


def _is_constant(value: Any) -> bool:
    """A quick test for the commonest values that cannot change."""
    if type(value) is tuple:
        return len(value) < _SHORT and kinds.ATOMS.issuperset(map(type, value))
    return type(value) in kinds.ATOMS


def _member(target: Any, name: str) -> Any:
    """What its class defines under the name, if that is surely what `target.name` leads to."""
    is_sure = kinds.has_plain_access(type(target)) and name not in (kinds.instance_dict(target) or ())
    return kinds.class_member(type(target), name) if is_sure else None


def _inherits_method(target: Any, method: str) -> bool:
    """Whether it is of a subclass of a built-in container, and leaves this method to its base."""
    base = kinds.native_base(type(target))
    if base not in (list, dict, set, deque) or not hasattr(base, method):
        return False
    return _member(target, method) is kinds.class_member(base, method)


def _is_plain_field(target: Any, name: str) -> bool:
    """Whether the field is set, and getting or setting it runs no code."""
    if not kinds.has_plain_access(type(target)):
        return False
    member = kinds.class_member(type(target), name)
    if type(member) is MemberDescriptorType:
        return member in kinds.slot_values(target)
    return not hasattr(type(member), "__set__") and name in (kinds.instance_dict(target) or ())


def _ignore(entry: Undo | None) -> None:
    pass
