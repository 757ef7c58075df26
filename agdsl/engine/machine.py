"""Runs a compiled grammar. It keeps nothing of a derivation, so one engine serves any number of threads."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from random import Random
from typing import Any

from agdsl import ir
from agdsl.engine import modes, tree
from agdsl.engine.choosers import Codons
from agdsl.engine.compiler import Compiler
from agdsl.engine.derivation import Derivation
from agdsl.engine.flat import Flattening, FlatTree, NormalGenome, Normalizing
from agdsl.engine.namespace import Namespace
from agdsl.engine.points import ChoiceGraph, nodes_per_codon
from agdsl.engine.reading import Dice, Reading
from agdsl.engine.runtime import END, VETOED, Invalid, Restart, Veto
from agdsl.engine.trace import ABOVE_ROOT, Chooser, Step, Trace, codon_of
from agdsl.engine.wiring import Wiring
from agdsl.errors import BlockError, UsageError, whole_number

_NOTHING = iter(())


class Engine:
    def __init__(self, grammar: ir.Grammar, params: Mapping[str, Any], seed: int) -> None:
        self.grammar, self.overrides, self.seed = grammar, dict(params), seed
        self.retries: int = grammar.option("retries")
        self.max_steps: int = grammar.option("max_steps")
        self.namespace = Namespace(grammar, params, seed)
        self.graph = ChoiceGraph(grammar, self.namespace)
        self.wiring = Wiring(grammar)
        self._compiled: dict[tuple[type[modes.Mode], bool], Callable[..., None]] = {}
        self._vetoes = self.graph.start.vetoes
        self._mode = modes.Undoing if self._vetoes else modes.Mode
        self._fast = self._function(self._mode, deep=False)
        # With fewer codons and vetoes than this, a derivation cannot pass max_steps, and need not count.
        self.safe_length = int(self.max_steps / nodes_per_codon(self.graph))

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.grammar, self.overrides, self.seed)

    def _function(self, mode: type[modes.Mode], deep: bool) -> Callable[..., None]:
        if (mode, deep) not in self._compiled:
            compiler = Compiler(self.namespace, self.graph, self.wiring, mode, deep)
            self._compiled[mode, deep] = compiler.build()
        return self._compiled[mode, deep]

    def map(self, genome: Iterable[int], wraps: int = 0, max_depth: int | None = None) -> Derivation:
        """The derivation that these codons choose.

        When they run out, reading starts again at the first, at most `wraps` times.
        """
        try:
            codons = [*genome, END]
            whole = type(sum(codons)) is int
        except TypeError:
            raise UsageError(f"a genome is a sequence of whole numbers, not {genome!r:.80}") from None
        if wraps or max_depth is not None or not whole or len(codons) > self.safe_length:
            return self._map_with_limits(codons[:-1] if whole else _integers(codons[:-1]), wraps, max_depth)
        return self.read(codons)

    def _map_with_limits(self, genome: list[int], wraps: int, max_depth: int | None) -> Derivation:
        wraps, max_depth = whole_number("wraps", wraps or 0, 0), whole_number("max_depth", max_depth)
        if max_depth is None and len(genome) * (wraps + 1) < self.safe_length:
            return self.read([*genome * (wraps + 1), END])
        return self.derive_with(Codons(genome, wraps), max_depth)[0]

    def read(self, codons: list[int], deep: bool = False) -> Derivation:
        """Map a list of ints that ends with END, and that nobody else holds."""
        unread = iter(codons)
        result = Derivation(self, codons, unread)
        root = self._function(self._mode, deep) if deep else self._fast
        try:
            if self._vetoes:
                result._reading = reading = Reading()
                reading.allowance = self.safe_length - len(codons)
                root(unread, reading, result)
                reading.clear()
            else:
                root(unread, result)
        except (Invalid, Veto) as signal:
            result.reason = self._reason(signal)
        except Restart:
            return self.derive_with(Codons(codons[:-1]))[0]
        except Exception as error:
            if isinstance(error, RecursionError) and not deep:
                return self.read(codons, deep=True)
            raise self.namespace.blame(error, result.genome) from error
        return result

    def draw(self, rng: Random) -> Derivation | None:
        """One attempt at a random derivation on the fast path, if it is valid and needed no steering."""
        limit = self.safe_length // 2 + 1
        dice, reading, result = Dice(rng, limit), Reading(), Derivation(self, [], _NOTHING)
        reading.allowance = limit - 2
        try:
            self._fast(repeat(dice, limit), *[reading] * self._vetoes, result)
        except (Invalid, Veto, Restart, RecursionError):
            return None
        except Exception as error:
            raise self.namespace.blame(error, dice.codons) from error
        result.genome = reading.survivors(dice.codons, limit) if reading.cuts else dice.codons
        result.used = len(result.genome)
        return result

    def map_exactly(self, genome: list[int]) -> Derivation:
        """Map a genome that should meet no veto and leave no codon unread; otherwise it is not valid."""
        result = self.map(genome)
        if result.valid and result.genome != genome:
            return self.restore(genome, result.used, f"{VETOED} a guard")
        return result

    def restore(self, genome: list[int], used: int, reason: str | None) -> Derivation:
        result = Derivation(self, genome, _NOTHING) if reason else self.map(genome)
        result.genome, result.used, result.reason = genome, used, reason or result.reason
        return result

    def derive_with(self, chooser: Chooser, max_depth: int | None = None) -> tuple[Derivation, Trace]:
        """The derivation that a chooser makes, and its steps."""
        trace = Trace(chooser, self.retries, self.max_steps, math.inf if max_depth is None else max_depth)
        result, deep, again = Derivation(self, [], _NOTHING), False, False
        while result.text is None and result.reason is None:
            try:
                if again:
                    trace.rewind()
                again = True
                self._function(modes.Tracing, deep)(trace, ABOVE_ROOT, 0, result)
            except Restart:
                pass
            except (Invalid, Veto) as signal:
                if isinstance(signal, Veto):
                    trace.tally(signal)
                result.reason = self._reason(signal)
            except Exception as error:
                if deep or not isinstance(error, RecursionError):
                    raise self.namespace.blame(error, _genome(trace.steps)) from error
                deep = True
        result.genome = _genome(trace.steps)
        result.choices = tuple([step.choice for step in trace.steps if step.point.reads])
        result.used = chooser.used if isinstance(chooser, Codons) else len(result.genome)
        return result, trace

    def steps(self, derivation: Derivation) -> list[Step]:
        return self.derive_with(Codons(derivation.genome))[1].steps

    def normal_genome(self, genome: list[int]) -> NormalGenome:
        normal: list[int] = []
        self._again(Normalizing, genome, lambda: (_emptied(normal), FlatTree()))
        return self.graph.pack(normal)

    def flat_tree(self, genome: list[int]) -> FlatTree:
        flat, normal = FlatTree(), list[int]()
        flat.text = self._again(
            Flattening, genome, lambda: (_emptied(normal), flat, _emptied(flat.subtrees), 0)
        )
        flat.genome = self.graph.pack(normal)
        return flat

    def tree(self, genome: list[int]) -> tree.Node:
        return tree.finished(self._again(modes.TreeBuilding, genome, tuple), self.wiring.cells)

    def _again(self, mode: type[modes.Mode], genome: list[int], records: Any, deep: bool = False) -> Any:
        """Derive a valid genome once more, to fill the mode's lists. Gives the text."""
        result = Derivation(self, genome, _NOTHING)
        try:
            self._function(mode, deep)(iter([*genome, END]), *records(), result)
        except (Invalid, Veto):
            raise BlockError(
                f"{self.grammar.path}: the same codons gave another derivation the second time; "
                "a block must take its randomness from `choose`, and change nothing outside the derivation"
            ) from None
        except Exception as error:
            if deep or not isinstance(error, RecursionError):
                raise self.namespace.blame(error, genome) from error
            return self._again(mode, genome, records, deep=True)
        return result.text

    def _reason(self, signal: Invalid | Veto) -> str:
        if isinstance(signal, Invalid):
            return str(signal)
        return f"{VETOED} {signal.guard.description} at {self.grammar.path}:{signal.guard.span.line}"


def _emptied(record: list[Any]) -> list[Any]:
    record.clear()
    return record


def _integers(genome: list[Any]) -> list[int]:
    try:
        return [operator.index(codon) for codon in genome]
    except TypeError as error:
        raise UsageError(f"codons are whole numbers: {error}") from None


def _genome(steps: list[Step]) -> list[int]:
    return [codon_of(step) for step in steps if step.point.reads and step.choice >= 0]
