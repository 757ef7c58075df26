"""The ways to make a child. An operator takes two parents, and gives a `Child` or, if it cannot, None.

A subtree is one slice of the genome and one of the text, so the tree operators only join slices.
"""

from collections.abc import Callable, Sequence
from random import Random

from agdsl.engine.derivation import Derivation
from agdsl.engine.flat import FlatTree, NormalGenome, Subtree
from agdsl.engine.points import ChoiceGraph
from agdsl.engine.values import Characters, Options, Reals, below, size_of

CODON_BITS = 30  # the most that CPython divides in one step
CODON_OPERATORS = ("codon_mutation", "two_point_crossover")

# A genome and its text. Without a text, or in a grammar that is not plain, the genome has to be mapped.
Child = tuple[NormalGenome, str] | tuple[Sequence[int], None]
Variation = Callable[[Derivation, Derivation], Child | None]


class Operators:
    """`donors` is a forest of random derivations, from which mutations take new material."""

    def __init__(self, graph: ChoiceGraph, rng: Random, donors: Callable[[], FlatTree]) -> None:
        self.rng, self.random, self.donors = rng, rng.random, donors
        self._plain = graph.plain

    def subtree_crossover(self, mother: Derivation, father: Derivation) -> Child | None:
        return self._replace(mother.flat, father.flat)

    def branch_crossover(self, mother: Derivation, father: Derivation) -> Child | None:
        """Subtree crossover at inner nodes of a recursion. On chains of adjunctions, it is one-point."""
        tree, donor, random = mother.flat, father.flat, self.random
        if not (tree.levels and donor.levels):
            return None
        graft = donor.levels[int(random() * len(donor.levels))][0]
        cut = tree.levels[int(random() * len(tree.levels))][0]
        if cut[0] != graft[0]:
            matches = tree.by_point.get(graft[0])
            if not matches:
                return None
            cut = matches[int(random() * len(matches))]
        return tree.grafted(cut, donor, graft)

    def subtree_mutation(self, mother: Derivation, father: Derivation) -> Child | None:
        return self._replace(mother.flat, self.donors())

    def duplicate(self, mother: Derivation, father: Derivation) -> Child | None:
        """Copy one of the mother's subtrees over another."""
        return self._replace(mother.flat, mother.flat)

    def wrap_crossover(self, mother: Derivation, father: Derivation) -> Child | None:
        """Adjoin one level of the father around a subtree of the mother."""
        return self._wrap(mother.flat, father.flat)

    def wrap_mutation(self, mother: Derivation, father: Derivation) -> Child | None:
        """Adjoin a random level, such as one more term or factor."""
        return self._wrap(mother.flat, self.donors())

    def reshape(self, mother: Derivation, father: Derivation) -> Child | None:
        """Put a new subtree around a part of the old one, as from cos(v/c) to sqrt(1 + v/c)."""
        tree = mother.flat
        at = int(self.random() * len(tree.subtrees))
        kept = tree.subtrees[at]
        ancestors = [subtree for subtree in tree.subtrees[at + 1 :] if subtree[1] <= kept[1]]
        if not ancestors:
            return None
        cut = ancestors[int(self.random() ** 2 * len(ancestors))]
        donor = self.donors()
        feet = donor.by_point.get(kept[0])
        foot = feet[int(self.random() * len(feet))] if feet else None
        top = foot and donor.enclosing(foot, cut[0])
        return _adjoined(tree, cut, kept, donor, top, foot) if top and foot else None

    def hoist(self, mother: Derivation, father: Derivation) -> Child | None:
        """Take one level out, which undoes an adjunction."""
        tree = mother.flat
        if not tree.levels:
            return None
        top, foot = tree.levels[int(self.random() * len(tree.levels))]
        return tree.grafted(top, tree, foot)

    def retouch(self, mother: Derivation, father: Derivation) -> Child | None:
        """Change the value of one range or `from`."""
        tree = mother.flat
        if not tree.values:
            return None
        at, options = tree.values[int(self.random() * len(tree.values))]
        if isinstance(options, list) and not self._plain:  # A block may have changed it since.
            return [*tree.genome[:at], self.rng.getrandbits(CODON_BITS), *tree.genome[at + 1 :]], None
        index = self.other_value(options, tree.genome[at])
        return tree.replaced(tree.leaf(at), type(tree.genome)([index]), str(options[index]))

    def other_value(self, options: Options, index: int) -> int:
        """A number or a character is as often moved a little as drawn again."""
        size = size_of(options)
        if not isinstance(options, Reals | Characters | range) or self.random() < 0.5:
            return below(self.rng, size)
        share = self.rng.gauss() * 10 ** (-1 - 3 * self.random())  # of the range
        if isinstance(options, Reals):
            return options.index(options[index] + share * options.high - share * options.low)
        numerator, denominator = share.as_integer_ratio()  # The size may be too large for a float.
        step = size * numerator // denominator or 1
        return min(max(index + step, 0), size - 1)

    def codon_mutation(self, mother: Derivation, father: Derivation) -> Child:
        return self.mutated(mother.genome), None

    def mutated(self, genome: Sequence[int]) -> list[int]:
        genome = list(genome)
        if genome:
            at = int(self.random() * len(genome))
            # A range too wide for an ordinary codon has left a wider one here.
            bits = genome[at].bit_length() + 1 if genome[at] >> CODON_BITS else CODON_BITS
            genome[at] = self.rng.getrandbits(bits)
        return genome

    def one_point_crossover(self, mother: Derivation, father: Derivation) -> Child:
        head, tail = mother.genome, father.genome
        return head[: 1 + int(self.random() * len(head))] + tail[int(self.random() * len(tail)) :], None

    def two_point_crossover(self, mother: Derivation, father: Derivation) -> Child:
        """It cuts both parents at the same places, for grammars in which position carries meaning."""
        own, other = mother.genome, father.genome
        shared = min(len(own), len(other)) + 1
        start, end = sorted((int(self.random() * shared), int(self.random() * shared)))
        return own[:start] + other[start:end] + own[end:], None

    def _replace(self, tree: FlatTree, donor: FlatTree) -> Child | None:
        cut = tree.subtrees[int(self.random() * len(tree.subtrees))]
        matches = donor.by_point.get(cut[0])
        return tree.grafted(cut, donor, matches[int(self.random() * len(matches))]) if matches else None

    def _wrap(self, tree: FlatTree, donor: FlatTree) -> Child | None:
        if not donor.levels:
            return None
        top, foot = donor.levels[int(self.random() * len(donor.levels))]
        matches = tree.by_point.get(top[0])
        if not matches:
            return None
        cut = matches[int(self.random() * len(matches))]
        return _adjoined(tree, cut, cut, donor, top, foot)


def _adjoined(
    tree: FlatTree, cut: Subtree, kept: Subtree, donor: FlatTree, top: Subtree, foot: Subtree
) -> Child:
    """In place of `cut`, the donor's subtree `top`, with `kept` in place of its `foot`."""
    _, start, end, left, right = top
    genome = donor.genome[start : foot[1]] + tree.genome[kept[1] : kept[2]] + donor.genome[foot[2] : end]
    text = f"{donor.text[left : foot[3]]}{tree.text[kept[3] : kept[4]]}{donor.text[foot[4] : right]}"
    return tree.replaced(cut, genome, text)
