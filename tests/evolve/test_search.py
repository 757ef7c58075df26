"""The search core: scores, the cache, budgets, selection and first populations."""

import csv
import json
import math
import pickle
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agdsl
from agdsl.evolve import pareto, selection
from agdsl.evolve.algorithm import Individual
from agdsl.searching import cache

DIGITS = agdsl.loads("<s> ::= (0..9)~6")
SUMS = agdsl.loads("""
    synthesized n
    <e> ::= "(" a=<e> "+" b=<e> ")" { <e>.n = <a>.n + <b>.n; require <e>.n % 7 } | <d>
    <d> ::= v=1..9 { <d>.n = <v>.value }
""")


def number(d):
    return int(d.text)


def individual(*losses):
    made = Individual(DIGITS.map([0] * 6))
    made.loss, made.losses, made.size = losses[0], losses, 6
    return made


@pytest.mark.parametrize("mutation", [None, 0.5])
@pytest.mark.parametrize("replacement", ["generational", "steady-state"])
def test_every_kind_of_ge_reaches_a_target(mutation, replacement):
    algorithm = agdsl.GE(population=60, replacement=replacement, mutation=mutation)
    result = agdsl.search(SUMS, lambda d: abs(d.attrs["n"] - 150), algorithm, target=0, seed=1)
    assert (eval(result.best.text), result.stopped) == (150, "target")


def test_the_budget_counts_calls_and_repeats_are_free():
    seen = []
    result = agdsl.search(DIGITS, lambda d: seen.append(d.text) or number(d), evaluations=1234, seed=1)
    assert len(seen) == len(set(seen)) == result.evaluations == 1234
    assert result.counts.cached > 0
    assert [each.best for each in result.history] == sorted(
        (each.best for each in result.history), reverse=True
    )
    assert result.history[-1].best == result.fitness == min(map(int, seen))


def test_equal_texts_share_a_score_only_if_the_fitness_reads_nothing_else():
    g = agdsl.loads("<s> ::= 'x' { <s>.n = choose(range(20)) }")

    def fitness(d):
        return d.attrs["n"]

    result = agdsl.search(g, fitness, seed=1)
    assert (result.evaluations, result.fitness, result.stopped) == (20, 0, "exhausted")
    fitness.text_only = True
    assert agdsl.search(g, fitness, seed=1).evaluations == 1
    assert agdsl.search(g, fitness, seed=1, cache=False, evaluations=99).evaluations == 99


def test_the_cache_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 1000)
    known = cache.Cache(by_text=True)
    first, forgotten, recent = (Individual(DIGITS.parse(f"{n:06}")) for n in (0, 1, 199))
    for n in range(200):
        known.put([f"{n:06}"], [n])
        assert not known.unknown([first])
        known.trim()
    assert known.unknown([forgotten, recent]) == [forgotten]
    assert known.get(["000199"]) == [199]


@pytest.mark.parametrize("maximize", [False, True])
def test_nan_ranks_worst_and_is_counted(maximize):
    result = agdsl.search(
        DIGITS, lambda d: number(d) if number(d) % 2 else math.nan, maximize=maximize, seed=1, evaluations=900
    )
    assert result.fitness % 2 == 1
    assert result.counts.failed > 0


def test_candidates_that_give_no_score_are_counted_apart():
    g = agdsl.loads("option retries = 1\n<s> ::= t=(0..9)+ { require sum(<t>.value) % 2 }")
    counts = agdsl.search(g, lambda d: -len(d.text), agdsl.GE(max_codons=30), evaluations=2000, seed=1).counts
    assert (counts.vetoed > 0, counts.unmapped > 0, counts.failed) == (True, True, 0)


def test_a_failing_fitness_is_reported_with_its_phenotype():
    with pytest.raises(agdsl.FitnessError, match=r"ZeroDivisionError(.|\n)*phenotype: \d{5}0") as raised:
        agdsl.search(DIGITS, lambda d: 1 / (number(d) % 10), seed=1)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    for wrong in (None, "1", {}, ()):
        with pytest.raises(agdsl.FitnessError, match=r"the fitness of '\d{6}' is"):
            agdsl.search(DIGITS, lambda d: wrong, seed=1)  # noqa: B023


def test_an_error_in_a_block_keeps_the_best_so_far():
    g = agdsl.loads("<s> ::= t=(0..9)~6 { <s>.n = 1 / int(<t>.text) }")
    with pytest.raises(agdsl.BlockError) as raised:
        agdsl.search(g, number, seed=1)
    assert 0 < raised.value.result.fitness < 1000


def test_genomes_grow_as_long_as_the_fitness_wants():
    g = agdsl.loads('<s> ::= "x" | "x" <s>')
    assert agdsl.search(g, lambda d: abs(len(d.text) - 700), target=0, seed=1).fitness == 0


def test_stalling_and_callbacks_stop_a_search():
    assert agdsl.search(SUMS, lambda d: 1, stall=3, seed=1).stopped == "stall"
    result = agdsl.search(SUMS, lambda d: 1, callback=lambda so_far: so_far.generations == 2, seed=1)
    assert (result.stopped, result.generations) == ("callback", 2)


def test_ctrl_c_keeps_the_best_so_far():
    seen = []

    def fitness(d):
        if len(seen) == 50:
            raise KeyboardInterrupt
        seen.append(number(d))
        return seen[-1]

    with pytest.raises(agdsl.Interrupted) as raised:
        agdsl.search(DIGITS, fitness, seed=1)
    assert (raised.value.result.fitness, raised.value.result.stopped) == (min(seen), "interrupted")


def test_misuse_of_ask_and_tell_is_refused_and_loses_nothing():
    run = agdsl.Search(DIGITS, seed=1)
    scores = [number(d) for d in run.ask()]
    for misuse, message in [
        (run.result, "no candidate"),
        (lambda: run.tell(scores[1:]), f"needs {len(scores)} scores"),
        (lambda: run.tell([*scores[1:], None]), "not a number"),
        (run.ask, "still need tell"),
    ]:
        with pytest.raises(agdsl.Error, match=message):
            misuse()
    run.tell(scores)
    with pytest.raises(agdsl.Error, match="no batch waiting"):
        run.tell(scores)
    assert pickle.loads(pickle.dumps(run.result())).fitness == min(scores)


@pytest.mark.parametrize(
    "setting", [{"population": 1}, {"population": 2.5}, {"crossover": 2}, {"selection": "best"}]
)
def test_wrong_settings_are_refused_by_name(setting):
    with pytest.raises(agdsl.UsageError, match=next(iter(setting))):
        agdsl.GE(**setting)


def test_the_pareto_front_is_the_one_found_by_brute_force():
    def objectives(text):
        return sum(map(int, text)), int(text) % 97

    points = {objectives(f"{n:03}") for n in range(1000)}
    expected = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)}
    result = agdsl.search(
        agdsl.loads("<s> ::= (0..9)~3"), lambda d: objectives(d.text), maximize=(False, True), seed=1
    )
    assert {fitness for _, fitness in result.front} == expected


@given(
    st.integers(2, 4).flatmap(lambda n: st.sets(st.tuples(*[st.integers(0, 5)] * n), min_size=1, max_size=30))
)
def test_fronts_are_peeled_in_order(points):
    for front in pareto.fronts([individual(*point) for point in points]):
        unbeaten = {p for p in points if not any(q != p and all(map(int.__le__, q, p)) for q in points)}
        assert {each.losses for each in front} == unbeaten
        points = points - unbeaten


def test_a_tournament_is_the_best_of_uniform_draws():
    counts = Counter(selection.tournament(Random(0), range(4), 16_000, 2))
    assert [counts[place] / 1000 for place in range(4)] == pytest.approx([7, 5, 3, 1], abs=0.25)


def test_lexicase_favours_specialists_and_epsilon_admits_near_misses():
    population = [individual(0, 9), individual(9, 0), individual(1, 1)]
    assert {each.losses for each in selection.lexicase(Random(0), population, 50, False)} == {(0, 9), (9, 0)}
    assert {each.losses for each in selection.lexicase(Random(0), population, 50, True)} == {(1, 1)}


def test_history_files(tmp_path):
    result = agdsl.search(DIGITS, number, generations=3, seed=1)
    result.write_history(tmp_path / "h.csv")
    result.write_history(tmp_path / "h.jsonl")
    rows = list(csv.DictReader((tmp_path / "h.csv").read_text().splitlines()))
    lines = list(map(json.loads, (tmp_path / "h.jsonl").read_text().splitlines()))
    assert (
        [int(row["best"]) for row in rows]
        == [line["best"] for line in lines]
        == [g.best for g in result.history]
    )
    assert len(rows) == 3


def test_with_no_cache_the_best_is_scored_again():
    goal = [10]
    result = agdsl.search(
        agdsl.loads("<s> ::= 0..99"),
        lambda d: abs(number(d) - goal[0]),
        cache=False,
        generations=5,
        seed=1,
        callback=lambda _: goal.insert(0, 90),
    )
    assert result.fitness == abs(number(result.best) - 90) < 10


def test_a_list_holds_errors_on_cases():
    result = agdsl.search(DIGITS, lambda d: [int(digit) for digit in d.text], target=0, seed=1)
    assert (result.best.text, result.stopped, result.front) == ("000000", "target", [])


@pytest.mark.parametrize("maximize", [False, True])
def test_a_single_infinity_among_objectives_is_a_failure(maximize):
    g = agdsl.loads("<s> ::= 0..99")
    result = agdsl.search(
        g, lambda d: math.inf if number(d) % 2 else (number(d), 1), maximize=maximize, seed=1
    )
    assert (result.counts.failed, result.best.text) == (50, "98" if maximize else "0")


def test_the_callback_sees_generations_that_the_cache_answers():
    seen = []
    g = agdsl.loads("<s> ::= 0..19")
    agdsl.search(g, number, generations=12, seed=1, callback=lambda result: seen.append(result.generations))
    assert seen == list(range(1, 13))
