"""The result of mapping, sampling or parsing."""

from collections.abc import Callable, Iterable, Iterator
from operator import length_hint
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, overload

from agdsl import display
from agdsl.engine import tree
from agdsl.engine.flat import FlatTree, NormalGenome
from agdsl.engine.reading import Reading
from agdsl.engine.runtime import VETOED
from agdsl.engine.values import Reals
from agdsl.errors import UsageError

if TYPE_CHECKING:
    from agdsl.engine.machine import Engine

Value = TypeVar("Value")


class _Lazy(Generic[Value]):
    """functools.cached_property without the lock that Python 3.11 shares among all instances."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    @overload
    def __get__(self, owner: None, kind: type) -> "_Lazy[Value]": ...
    @overload
    def __get__(self, owner: "Derivation", kind: type) -> Value: ...
    def __get__(self, owner: "Derivation | None", kind: type) -> "Value | _Lazy[Value]":
        if owner is None:
            return self
        setattr(owner, self._name, value := self._compute(owner))
        return value


class Real(NamedTuple):
    """A number that came from a real range."""

    value: float
    low: float
    high: float


class Derivation:
    """`text` is None, and `reason` says why, when it is not valid. The rest is worked out on demand."""

    text: str | None = None
    reason: str | None = None
    _held: tuple[Any, ...] = ()
    _reading: Reading | None = None

    def __init__(self, engine: "Engine", codons: list[int], unread: Iterator[int]) -> None:
        self._engine = engine
        self._codons = codons
        self._unread = unread

    @property
    def valid(self) -> bool:
        return self.text is not None

    @property
    def vetoed(self) -> bool:
        """Whether it is not valid because a veto reached the root."""
        return self.reason is not None and self.reason.startswith(VETOED)

    @_Lazy
    def used(self) -> int:
        """How many codons were read, vetoed and wrapped ones included."""
        return len(self._codons) - (length_hint(self._unread) or 1)

    @_Lazy
    def genome(self) -> list[int]:
        """The codons that survived. They map to the same derivation, with no veto and no wrapping."""
        if self._reading is not None and self._reading.cuts and self.text is not None:
            return self._reading.survivors(self._codons[: self.used], len(self._codons))
        return self._codons[: self.used]

    @_Lazy
    def attrs(self) -> dict[str, Any]:
        """The root's attributes, shared ones included."""
        wiring = self._engine.wiring
        return tree.attributes(zip(wiring.root, self._held, strict=False), wiring.cells)

    @_Lazy
    def tree(self) -> tree.Node | None:
        return None if self.text is None else self._engine.tree(self.genome)

    @_Lazy
    def flat(self) -> FlatTree:
        return FlatTree() if self.text is None else self._engine.flat_tree(self.genome)

    @_Lazy
    def normal_genome(self) -> NormalGenome:
        """Equal for two valid derivations exactly when they are the same, so a search caches by it."""
        return self._engine.normal_genome(self.genome)

    @_Lazy
    def choices(self) -> tuple[int, ...]:
        """What each codon chose: equal for two genomes exactly when they give the same derivation."""
        return self.flat.choices

    @property
    def reals(self) -> list[Real]:
        """The numbers from real ranges, in derivation order."""
        genome = self.flat.genome
        return [Real(grid[genome[at]], grid.low, grid.high) for grid, at in self._real_codons()]

    def with_reals(self, values: Iterable[float]) -> "Derivation":
        """This derivation with other numbers, each moved into its range; not valid if a guard objects."""
        genome, codons, values = list(self.genome), self._real_codons(), list(values)
        if len(values) != len(codons):
            raise UsageError(f"this derivation has {len(codons)} real numbers, not {len(values)}")
        for (grid, at), value in zip(codons, values, strict=True):
            genome[at] = grid.index(float(value))
        return self._engine.map_exactly(genome)

    def _real_codons(self) -> list[tuple[Reals, int]]:
        return [(grid, subtree[1]) for subtree, grid in self.flat.values if type(grid) is Reals]

    def __reduce__(self) -> tuple[Any, ...]:
        # Attributes may be of classes from `python { }`, which do not pickle, so they are derived again.
        return self._engine.restore, (self.genome, self.used, self.reason)

    def _repr_html_(self) -> str:
        return display.derivation_html(self)

    def __repr__(self) -> str:
        return f"Derivation({self.text!r})" if self.valid else f"Derivation(invalid: {self.reason})"


class Spliced(Derivation):
    """A derivation of a plain grammar that was put together from slices of others, and never mapped."""

    def __init__(self, engine: "Engine", normal_genome: NormalGenome, text: str) -> None:
        self._engine = engine
        self.normal_genome = normal_genome
        self.text = text

    @_Lazy
    def used(self) -> int:
        return len(self.normal_genome)

    @_Lazy
    def genome(self) -> list[int]:
        return list(self.normal_genome)
