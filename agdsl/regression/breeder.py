"""The search that `discover` uses. It breeds from two groups: the most accurate formulas, and simple ones.

Error alone misleads a search for a law, since a long sum can come close to anything. So a simple formula
competes only with those of as many terms, few of any one shape are kept, and each retires once its
neighbours have been tried.
"""

import math
import re
from collections import Counter
from functools import lru_cache
from itertools import accumulate
from statistics import median
from typing import Any

from attrs import field, frozen

from agdsl.evolve.algorithm import Context, Individual, Serializer
from agdsl.evolve.population import within
from agdsl.formula import size_of
from agdsl.regression.tuning import layers
from agdsl.regression.variation import Variation

FOUNDERS, CHILDREN, IMMIGRANTS = 200, 100, 2  # the last two in each generation
SIMPLE, ACCURATE = 150, 8  # members of each group
# The accurate group's share of parents. Once it fits this closely the data has next to no noise, and a
# closer approximation is worth less than the chance of finding the law.
ACCURATE_SHARE, CLOSE_SHARE, CLOSE = 0.25, 0.04, math.log(2e-5)
SIMPLE_COMPLEXITY = 24
PER_SHAPE = 2
PRICE = 0.005  # the share by which a node must lower the error, among the accurate

_SHAPE = re.compile(r"/?[a-z]*\(|\)| [-+] ")
_MEMORY = 200_000  # genomes remembered


@frozen(kw_only=True)
class ParetoGE:
    """A search for formulas. `max_complexity` is about the most nodes that one may have."""

    max_complexity: int = field(default=120, validator=within(1))
    generations: int | None = field(default=None, validator=within(1))
    per_case = False

    def start(self, context: Context) -> "_Run":
        return _Run(self, context)


class _Member:
    def __init__(self, individual: Individual, children: int = 0) -> None:
        text = individual.derivation.text or ""
        self.individual, self.children = individual, children
        self.error = math.log(max(individual.loss, 1e-300))
        self.shape = "".join(_SHAPE.findall(text))  # its functions, brackets and sums
        self.terms, extra = _describe(self.shape)
        self.complexity = size_of(text) + extra - text.count("**") / 2


@lru_cache(maxsize=8192)
def _describe(shape: str) -> tuple[int, int]:
    """The number of terms, and what their factors and the transcendentals add to the complexity."""
    depths = accumulate((character == "(") - (character == ")") for character in shape)
    joints = sum(not depth and character in "+-" for character, depth in zip(shape, depths, strict=True))
    return joints + 1, 2 * joints + len(re.findall("exp|log|sin|cos|tan", shape))


class _Run:
    def __init__(self, settings: ParetoGE, context: Context) -> None:
        self.settings, self.context, self.random = settings, context, context.rng.random
        self.generation = 0
        self.variation = Variation(
            context.grammar.engine, context.rng, lambda: self._parent().individual.derivation
        )
        self.simple: list[_Member] = []  # both best first
        self.accurate: list[_Member] = []
        self.baseline = 0.0  # a typical error of a random formula
        self.tried: set[int] = set()  # hashes of genomes
        self.admitted: dict[int, float] = {}  # for each error, the least complexity that has had it

    def propose(self) -> list[Individual]:
        made = [] if self.generation else list(self.context.known)
        made += [self.variation.founder() for _ in range(IMMIGRANTS if self.accurate else FOUNDERS)]
        for _ in range(5 * CHILDREN):
            if len(made) >= CHILDREN:
                break
            parent = self._parent()
            parent.children += 1
            genome = self.variation.child(parent.individual.derivation)
            if genome is not None and (key := hash(tuple(genome))) not in self.tried:
                self.tried.add(key)
                made.append(self.context.grammar.map(genome))
        return [Individual(each) for each in made]

    def _parent(self) -> _Member:
        share = CLOSE_SHARE if self.accurate[0].error < self.baseline + CLOSE else ACCURATE_SHARE
        group = self.simple if self.simple and self.random() > share else self.accurate
        return group[int(min(self.random(), self.random()) * len(group))]

    def accept(self, scored: list[Individual]) -> None:
        self.generation += 1
        if len(self.tried) > _MEMORY:
            self.tried, self.admitted = set(), {}
        newcomers = []
        for member in (_Member(each) for each in scored if each.loss < math.inf):
            key = round(member.error * 1e4)  # formulas with the same error are most likely the same function
            if member.complexity < self.admitted.get(key, self.settings.max_complexity):
                self.admitted[key] = member.complexity
                newcomers.append(member)
        if newcomers and not self.accurate:
            self.baseline = median(member.error for member in newcomers)
        ranked = sorted(self.accurate + newcomers, key=lambda m: m.error + PRICE * m.complexity)
        # Adding a term is the easy way to improve, so formulas of one term have places of their own.
        single = [member for member in ranked if member.terms == 1][:2]
        self.accurate = list(dict.fromkeys(ranked[:2] + single + ranked[2:ACCURATE]))
        self.simple = self._ranked(self.simple + newcomers)[:SIMPLE]

    def _ranked(self, members: list[_Member]) -> list[_Member]:
        """The simple ones, by their Pareto front among those of one, two or more terms."""
        shapes: Counter[str] = Counter()
        niches: dict[int, list[_Member]] = {}
        for member in sorted(members, key=lambda member: member.error + member.complexity / 10):
            if member.complexity <= SIMPLE_COMPLEXITY and member.children < 10 * (5 + member.complexity):
                shapes[member.shape] += 1
                if shapes[member.shape] <= PER_SHAPE:
                    niches.setdefault(min(member.terms, 3), []).append(member)
        ranks = {
            member: layer + self.random()
            for niche in niches.values()
            for member, layer in zip(niche, layers([(m.complexity, m.error) for m in niche]), strict=True)
        }
        return sorted(ranks, key=ranks.__getitem__)

    def save(self, serializer: Serializer) -> Any:
        members = list(dict.fromkeys(self.simple + self.accurate))  # one may be in both
        return {
            "generation": self.generation,
            "baseline": self.baseline,
            "members": [[serializer.pack(member.individual), member.children] for member in members],
            "groups": [list(map(members.index, group)) for group in (self.simple, self.accurate)],
            "donors": list(self.variation.donors),
            "tried": sorted(self.tried),
            "admitted": list(self.admitted.items()),
        }

    def restore(self, saved: Any, serializer: Serializer) -> None:
        self.generation, self.tried, self.admitted = (
            saved["generation"],
            set(saved["tried"]),
            dict(saved["admitted"]),
        )
        self.baseline = saved["baseline"]
        members = [_Member(serializer.unpack(packed), children) for packed, children in saved["members"]]
        self.simple, self.accurate = ([members[index] for index in group] for group in saved["groups"])
        for genome in saved["donors"]:
            self.variation.take_apart(self.context.grammar.map(genome))

    def learnt(self) -> None:
        return None
