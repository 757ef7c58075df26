from random import Random

from agdsl.evolve.algorithm import Individual
from agdsl.evolve.survival import Survival


def survivors(places, scored):
    """Of these pairs of loss and size."""
    newcomers = [Individual(None, size=size) for _, size in scored]
    for newcomer, (loss, _) in zip(newcomers, scored, strict=True):
        newcomer.loss, newcomer.losses = loss, ()
    survival = Survival(Random(0), places)
    survival.admit(newcomers)
    return [(member.loss, member.size) for member in survival.members]


def test_a_repeated_loss_and_a_bloated_candidate_lose_their_places():
    scored = [(1.0, 9), (1.0, 7), (2.0, 50), (3.0, 3), (4.0, 1)]
    assert survivors(3, scored) == [(1.0, 7), (3.0, 3), (4.0, 1)]


def test_the_ties_of_a_coarse_fitness_stay():
    scored = [(loss, size) for size in (5, 4, 3, 2) for loss in (1, 2)]
    assert survivors(6, scored) == [(1, 2), (1, 3), (1, 4), (1, 5), (2, 2), (2, 3)]
