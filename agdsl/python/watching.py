"""Nothing leaks between derivations: the globals that a derivation could change are put under watch."""

from collections import defaultdict
from collections.abc import Callable
from functools import update_wrapper
from operator import getitem
from types import FunctionType
from typing import Any

from agdsl.analysis.global_uses import GlobalUses
from agdsl.objects import kinds
from agdsl.objects.storing import CachedFunction
from agdsl.objects.watch import Watch, Watched
from agdsl.python.namespace import Namespace

_MOST_RESULTS = 10_000  # items. What a cache has dropped is kept alive by the watch.


def watch_globals(namespace: Namespace) -> Watch:
    """Call this once the constants are evaluated."""
    lines, imports = namespace.globals.lines, namespace.globals.imports
    # An imported function, such as `random.choice`, leads to a library's own state.
    values = {
        name: value for name, value in namespace.names.items() if name not in imports or not callable(value)
    }
    del values["__builtins__"]
    constants = [(expression, value) for expression, value in namespace.evaluated if not kinds.is_flat(value)]
    if kinds.ATOMS.issuperset(map(type, [*values.values(), *(value for _, value in constants)])):
        return Watch()
    uses = GlobalUses(namespace.grammar)
    watch = Watch(uses.fields)
    for name, value in values.items():
        line = lines.get(name, 1)
        if _keeps_results(value, uses):
            namespace.names[name] = _WatchedResults(value, Watched(watch, name, line), watch)
        elif name in uses.handed_on or (name in uses.used and not _is_safe_to_read(value)):
            watch.add(value, name, line)
    for expression, value in constants:
        watch.add(value, expression.source, expression.span.line)
    for name in sorted(uses.assigned):
        binding = Watched(watch, name, lines.get(name, 1))
        binding.probe(lambda name: [namespace.names.get(name)], name)
        watch.values.append(binding)
    return watch


def _is_safe_to_read(value: Any) -> bool:
    return kinds.is_flat(value) and type(value) is not defaultdict


def _keeps_results(function: Any, uses: GlobalUses) -> bool:
    if type(function) not in (FunctionType, CachedFunction) or function.__module__ != kinds.MODULE:
        return False
    if type(function) is CachedFunction:
        return True
    return (function.__code__.co_firstlineno, function.__code__.co_name) in uses.memoized


class _WatchedResults:
    """Stands for a function with a cache. The cache may grow, but what it holds outlives the derivation."""

    def __init__(self, function: Callable[..., Any], results: Watched, watch: Watch) -> None:
        update_wrapper(self, function)
        self._function, self._results, self._watch = function, results, watch
        watch.values.append(results)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        result = self._function(*arguments, **keywords)
        is_new = id(result) not in self._watch.objects and not kinds.is_immutable(result)
        if is_new and self._results.size < _MOST_RESULTS:
            with self._watch.lock:
                self._results.add(result)
        return result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as the function itself."""
        return getitem, ([self._function], 0)
