"""How the kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba.core.caching
import numba.core.cgutils
import numba.extending
import numpy as np

from agdsl.formula import operators
from agdsl.regression import scaling

# Numba's type hints cover only part of these.
cgutils: Any = numba.core.cgutils
FunctionCache: Any = numba.core.caching.FunctionCache
types: Any = numba.types
intrinsic: Callable[[Callable[..., Any]], Any] = numba.extending.intrinsic

F = TypeVar("F", bound=Callable[..., Any])

# Numba notices only changes to a function's own file, so the cache's name covers the others.
_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(operators.__file__), Path(scaling.__file__)]
_VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]
# Compiled code allocates nothing, so it can do without reference counts, which are slow.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache first imports all that its compiler knows, SciPy included, which takes half a second.

    Machine code that allocates nothing needs none of that, and the compiler imports it when it has to run.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self.flush()
            return None


def cached(signature: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compiles at once, which is outside any search's time budget, or loads what an earlier process left."""

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_VERSION}"
        compiled: Any = numba.njit(**_OPTIONS, **options)(function)
        with suppress(RuntimeError):  # no folder for a cache can be written
            compiled._cache = _Cache(function)
        compiled.compile(signature)
        compiled.disable_compile()
        return compiled

    return decorate


def address_of(compiled: Any) -> int:
    """Where a `cached` function can be called as a C function."""
    [signature] = compiled.nopython_signatures
    return int(types.CompileResultWAP(compiled.get_compile_result(signature)).address)


def array_of(dtype: Any, dimensions: int = 1, readonly: bool = False) -> Any:
    """Numba's type of a contiguous array."""
    return types.Array(cast(Any, numba).from_dtype(np.dtype(dtype)), dimensions, "C", readonly=readonly)


def helper(function: F) -> F:
    """For a function that only compiled code calls."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(**options)(function))
