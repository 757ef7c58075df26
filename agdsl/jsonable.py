"""Any value, in a form that strict JSON can hold."""

import math
from numbers import Integral, Real
from typing import Any

_DEEPEST = 50


def jsonable(value: Any, depth: int = 0) -> Any:
    """What is not finite becomes null, and other objects their repr."""
    if isinstance(value, (str, bool)) or value is None:
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value) if math.isfinite(value) else None
    if depth > _DEEPEST:
        return "..."
    if isinstance(value, dict):
        return {str(key): jsonable(each, depth + 1) for key, each in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        items = [jsonable(each, depth + 1) for each in value]
        return items if isinstance(value, (list, tuple)) else sorted(items, key=str)
    return repr(value)
