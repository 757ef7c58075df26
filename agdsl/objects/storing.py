"""Values that leave the process: anything as a pickle, and plain data as JSON, from which no code can run."""

import io
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from agdsl.objects import kinds

CachedFunction = type(lru_cache(len))

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, set, frozenset)}


def pickled(value: Any) -> bytes:
    """A pickle that holds the functions and classes which cannot be imported, cached functions included."""
    import cloudpickle  # Most uses of a grammar never pickle it.

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        """The standard pickler stores a cached function by its name alone."""

        def reducer_override(self, value: Any) -> Any:
            if type(value) is CachedFunction and value.__module__ == kinds.MODULE:
                return _cached, (value.__wrapped__, value.cache_parameters())
            if type(value) is cached_property:  # It holds a lock, in Python 3.11.
                return cached_property, (value.func,), {"attrname": value.attrname}
            return super().reducer_override(value)

    stream = io.BytesIO()
    Pickler(stream).dump(value)
    return stream.getvalue()


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def to_json(value: Any) -> Any:
    """Plain data in a form that strict JSON holds exactly. Anything else raises TypeError."""
    kind = type(value)
    if kind is int and value.bit_length() > 64:
        return {"int": hex(value)}
    if kind is float and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return [to_json(item) for item in value]
    if kind is dict:
        return {"dict": [[to_json(key), to_json(item)] for key, item in value.items()]}
    if kind is tuple:
        return {"tuple": [to_json(item) for item in value]}
    if kind is set or kind is frozenset:
        return {kind.__name__: sorted(map(to_json, value), key=repr)}
    if kind is bytes:
        return {"bytes": value.hex()}
    if kinds.is_array(value) and value.dtype.kind in "biufU":
        return {"array": [value.dtype.str, list(value.shape), value.tobytes().hex()]}
    raise TypeError(f"{type(value).__name__} is not plain data")


def from_json(data: Any) -> Any:
    if isinstance(data, list):
        return [from_json(item) for item in data]
    if not isinstance(data, dict):
        return data
    [(tag, content)] = data.items()
    match tag:
        case "int":
            return int(content, 16)
        case "float":
            return float(content)
        case "bytes":
            return bytes.fromhex(content)
        case "dict":
            return dict(from_json(content))
        case "array":
            import numpy as np  # Importing agdsl must not bring it in.

            dtype, shape, digits = content
            return np.frombuffer(bytearray.fromhex(digits), dtype).reshape(shape)
    return _COLLECTIONS[tag](from_json(content))


def plain_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are plain data, as JSON."""
    found = {}
    for name, value in values.items():
        with suppress(TypeError, RecursionError):
            found[name] = to_json(value)
    return found


def restored(value: Any, data: Any) -> Any:
    """The value that was saved as `data`. It is the object given, if that is the same already."""
    return value if plain_values({"": value}) == {"": data} else from_json(data)
