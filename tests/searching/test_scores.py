"""Scores that change, scores that are skipped, and the infinity that may be a failure."""

import itertools
import math

import pytest

import agdsl

NUMBERS, DIGITS = agdsl.loads("<s> ::= 0..99"), agdsl.loads("<s> ::= (0..9)~6")
PAPERS = [agdsl.GE.paper(population=30), agdsl.TAG3P.paper(population=30), agdsl.AntTAG.paper(ants=5)]


@pytest.mark.parametrize("islands", [1, 2])
def test_with_no_cache_the_whole_front_is_current(islands):
    shift = [0]

    def fitness(d):
        return int(d.text) + shift[0], -int(d.text)

    def drift(_):
        shift[0] += 1

    result = agdsl.search(
        NUMBERS, fitness, cache=False, generations=6, callback=drift, islands=islands, seed=1
    )
    assert len(result.front) > 50
    assert [score for _, score in result.front] == [fitness(d) for d, _ in result.front]


def test_scoring_again_is_cheap_and_leaves_the_run_alone():
    algorithm, calls, asked = agdsl.AntTAG.paper(ants=5, crossovers=7), [], []
    result = agdsl.search(
        DIGITS, lambda d: calls.append(d.text) or int(d.text), algorithm, cache=False, generations=20, seed=1
    )
    assert result.evaluations == 20 * 19 < len(calls) <= 1.1 * result.evaluations + 1
    run = agdsl.Search(DIGITS, algorithm, cache=False, generations=20, seed=1)
    while batch := run.ask():
        run.tell([int(d.text) for d in batch])
        asked += batch
    assert run.result().history == result.history


def test_a_host_with_no_cache_is_asked_about_the_best_again():
    run = agdsl.Search(NUMBERS, cache=False, seed=1)
    for goal in (10, 90, 90):
        run.tell([abs(int(d.text) - goal) for d in run.ask()])
    assert run.result().fitness == abs(int(run.result().best.text) - 90) < 10


def test_the_best_infinity_wins_only_among_single_numbers():
    def search(score):
        calls = itertools.count()
        return agdsl.search(NUMBERS, lambda d: score if next(calls) else math.inf, maximize=True, target=5)

    single, several = search(1), search((1, 1))
    assert (single.fitness, single.stopped) == (math.inf, "target")
    assert (several.fitness, several.stopped, several.counts.failed) == ((1, 1), "exhausted", 1)


class Picky:
    """Finds only even numbers worth a score."""

    def __init__(self):
        self.scored = []

    def shortlist(self, batch):
        return [index for index, d in enumerate(batch) if int(d.text) % 2 == 0]

    def score(self, batch):
        self.scored += [int(d.text) for d in batch]
        return [int(d.text) for d in batch]


@pytest.mark.parametrize("algorithm", [agdsl.GE(), agdsl.GGGP(), agdsl.TAG3P(), agdsl.AntTAG()])
def test_only_the_shortlist_is_scored(algorithm, tmp_path):
    problem = Picky()
    result = agdsl.search(DIGITS, problem, algorithm, evaluations=300, seed=1)
    assert [number % 2 for number in problem.scored] == [0] * 300
    assert (result.fitness, result.counts.failed) == (min(problem.scored), 0)
    assert result.counts.dropped > 30
    for budget in (130, 300):
        resumed = agdsl.search(
            DIGITS, Picky(), algorithm, evaluations=budget, seed=1, checkpoint=tmp_path / "c"
        )
    assert (resumed.history, resumed.counts) == (result.history, result.counts)


def test_initial_solutions_and_the_papers_forms_have_no_shortlist():
    assert agdsl.search(DIGITS, Picky(), initial=["000001"], generations=1, seed=1).fitness == 1
    for algorithm in PAPERS:
        assert agdsl.search(DIGITS, Picky(), algorithm, evaluations=100, seed=1).counts.dropped == 0


@pytest.mark.parametrize("member", ["refine", "size"])
def test_an_error_in_a_problem_loses_no_score(member):
    problem = Picky()
    setattr(problem, member, lambda *_: 1 / 0)
    with pytest.raises(agdsl.FitnessError, match="ZeroDivisionError") as raised:
        agdsl.search(DIGITS, problem, seed=1)
    assert (raised.value.result.fitness, raised.value.result.evaluations) == (
        min(problem.scored),
        len(problem.scored),
    )


@pytest.mark.parametrize("change", [lambda n: math.nan if n < 100 else n, lambda n: -n if n > 500_000 else n])
def test_a_change_in_a_file_that_the_fitness_reads_is_seen(change, tmp_path):
    def fitness(d):
        return change(int(d.text)) if (tmp_path / "changed").exists() else int(d.text)

    assert agdsl.search(DIGITS, fitness, evaluations=2000, seed=1, checkpoint=tmp_path / "c").fitness < 100
    (tmp_path / "changed").touch()
    with pytest.raises(agdsl.CheckpointError, match="another fitness"):
        agdsl.search(DIGITS, fitness, checkpoint=tmp_path / "c")


@pytest.mark.parametrize("option", [{"evaluations": "5"}, {"target": "0"}, {"maximize": []}])
def test_wrong_arguments_are_refused_by_name(option):
    with pytest.raises(agdsl.UsageError, match=next(iter(option))):
        agdsl.search(NUMBERS, lambda d: 0, **option)
