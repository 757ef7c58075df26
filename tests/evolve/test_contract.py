"""What every algorithm promises, by default and with its paper's settings."""

import json
import math

import pytest

import agdsl
from agdsl.searching import budget

ALGORITHMS = {
    "GE": agdsl.GE(population=30),
    "GE.paper": agdsl.GE.paper(population=30, initial_depth=5),
    "AntTAG": agdsl.AntTAG(),
    "AntTAG.paper": agdsl.AntTAG.paper(ants=10, crossovers=10),
    "TAG3P": agdsl.TAG3P(population=30),
    "TAG3P.paper": agdsl.TAG3P.paper(population=30),
    "GGGP": agdsl.GGGP(population=30),
    "GGGP.paper": agdsl.GGGP.paper(population=30),
}
pytestmark = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=list(ALGORITHMS))

SUMS = agdsl.loads('<e> ::= "(" <e> ("+" | "-" | "*") <e> ")" | <n>  <n> ::= 1..9')
SHAPES = agdsl.loads("""
<v> ::= "[" <v>* sep "," "]" | <n>? ("a".."c")~0..2 <n>~2 | "(" <v>~1..2 ")"
<n> ::= 0..999 | -1.0..1.0 | from "pq"
""")
DIVISIONS = agdsl.loads("""
synthesized value
<e> ::= "(" a=<e> "-" b=<e> ")" { <e>.value = <a>.value - <b>.value }
      | "(" a=<e> "//" b=<e> ")" {
            require <b>.value != 0
            <e>.value = <a>.value // <b>.value
        }
      | n=0..3 weight 2 { <e>.value = <n>.value }
""")
KNAPSACK, PROGRAMS, TREES = (
    agdsl.load(agdsl.example_path(name)) for name in ("knapsack", "define_before_use", "quartic_trees")
)


def distance(derivation):
    return abs(eval(derivation.text) - 1234)


def watched(grammar, fitness, algorithm, **options):
    """The result, and every derivation that the fitness saw."""
    seen = []
    options = {"evaluations": 150, "generations": 60, "seed": 1} | options
    return agdsl.search(grammar, lambda d: seen.append(d) or fitness(d), algorithm, **options), seen


def test_fitness_never_sees_a_broken_veto(algorithm):
    _, seen = watched(DIVISIONS, lambda d: -d.attrs["value"], algorithm)
    assert any("//" in each.text for each in seen)
    assert all(eval(each.text) == each.attrs["value"] for each in seen)


def test_guards_and_cells_hold(algorithm):
    _, seen = watched(KNAPSACK, lambda d: d.attrs["value"], algorithm, maximize=True)
    items = KNAPSACK.params["items"]
    assert len(seen) > 30
    assert all(
        sum(items[name][0] for name in each.text.split()) == each.attrs["weight"] <= 300 for each in seen
    )


def test_choices_that_depend_on_attributes_hold(algorithm):
    for each in watched(PROGRAMS, lambda d: -len(d.text), algorithm)[1]:
        names = {}
        exec(each.text, {}, names)
        assert names.keys() == each.attrs["defined"]


@pytest.mark.parametrize(
    "grammar", [SUMS, SHAPES, DIVISIONS, TREES], ids=["plain", "shapes", "guarded", "trees"]
)
def test_genomes_map_back_and_nothing_is_scored_twice(algorithm, grammar):
    result, seen = watched(grammar, lambda d: len(d.text) % 11, algorithm)
    again = [grammar.map(each.genome) for each in seen]
    assert [(each.text, each.choices) for each in again] == [(each.text, each.choices) for each in seen]
    assert len({each.choices for each in again}) == len(seen) == result.evaluations


def test_budgets(algorithm):
    result, seen = watched(SUMS, distance, algorithm, evaluations=47)
    assert (len(seen), result.evaluations, result.stopped) == (47, 47, "evaluations")
    result, _ = watched(SUMS, distance, algorithm, evaluations=None, generations=3)
    assert (result.generations, result.stopped) == (3, "generations")
    result, seen = watched(SUMS, distance, algorithm, target=1230)
    assert result.stopped == "target"
    assert [distance(each) <= 1230 for each in seen].index(True) == len(seen) - 1


@pytest.mark.parametrize("maximize", [False, True])
def test_the_best_is_the_best_seen_and_improves(algorithm, maximize):
    def ones(derivation):
        count = derivation.text.count("+") - derivation.text.count("-") - 1000
        return count if maximize else -count

    result, seen = watched(SUMS, ones, algorithm, maximize=maximize, evaluations=300)
    best = max if maximize else min
    assert result.fitness == ones(result.best) == best(map(ones, seen)) != best(map(ones, seen[:10]))


def test_what_is_not_a_number_ranks_worst(algorithm):
    result, _ = watched(SUMS, lambda d: math.nan if "*" in d.text else distance(d), algorithm)
    assert "*" not in result.best.text
    assert watched(SUMS, lambda d: math.nan, algorithm)[0].counts.failed > 30


def test_a_seed_decides_the_run(algorithm):
    runs = [[d.text for d in watched(SUMS, distance, algorithm, seed=seed)[1]] for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_ask_and_tell_is_the_same_search(algorithm):
    run, asked = agdsl.Search(SUMS, algorithm, seed=1, evaluations=150, generations=60), []
    while batch := run.ask():
        asked += batch
        run.tell(map(distance, batch))
    assert [each.text for each in asked] == [each.text for each in watched(SUMS, distance, algorithm)[1]]


@pytest.mark.parametrize(
    ("grammar", "text"), [(SUMS, "((9*9)*((9+6)-1))"), (TREES, "((X+X)*(X+X))")], ids=["rules", "trees"]
)
def test_initial_solutions_come_first(algorithm, grammar, text):
    result, seen = watched(grammar, lambda d: d.text != text, algorithm, initial=[text])
    assert seen[0].text == result.best.text == text


@pytest.mark.parametrize("grammar", [SUMS, KNAPSACK, TREES], ids=["plain", "guarded", "trees"])
def test_a_restored_search_goes_on_exactly(algorithm, grammar):
    def start():
        return agdsl.Search(grammar, algorithm, seed=3, generations=16, evaluations=450)

    def run(breaks):
        search, texts = start(), []
        while batch := search.ask():
            for each in batch:
                texts.append(each.text)
                search.take([sum(map(ord, each.text)) % 97])
                if len(texts) % breaks == 0:
                    saved, search = json.dumps(search.save()), start()
                    search.restore(json.loads(saved))
                    break
        result = search.result()
        return texts, result.best.text, result.history, result.counts, result.learnt

    assert run(37) == run(10**6)


def test_a_finite_language_ends_the_search(algorithm, monkeypatch):
    monkeypatch.setattr(budget, "MOST_PATIENCE", 500)
    for source, size in [('<s> ::= <b> <b>? <b> ::= "0" | "1"', 6), ('<s> ::= "only"', 1)]:
        result, seen = watched(agdsl.loads(source), lambda d: len(d.text), algorithm, generations=None)
        assert (result.stopped, len(seen)) == ("exhausted", size)


def test_a_grammar_with_no_valid_derivation_is_an_error(algorithm, monkeypatch):
    monkeypatch.setattr(budget, "MOST_PATIENCE", 100)
    grammar = agdsl.loads("option retries = 1\n<s> ::= n=0..9 { require <n>.value > 9 }")
    with pytest.raises(agdsl.Error, match="vetoed"):
        watched(grammar, lambda d: 0, algorithm)


def test_several_objectives_give_a_front(algorithm):
    result, seen = watched(SUMS, lambda d: (distance(d), len(d.text)), algorithm)
    scores = {(distance(each), len(each.text)) for each in seen}
    unbeaten = {a for a in scores if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in scores)}
    assert {fitness for _, fitness in result.front} == unbeaten


def test_tuned_constants_are_what_the_result_holds(algorithm):
    grammar = agdsl.loads('<e> ::= "(" <e> ("+" | "*") <e> ")" | "x" | "(" -5.0..5.0 ")"')
    x = [n / 4 for n in range(12)]
    problem = agdsl.Regression(x, [each * (each + 1.37) for each in x], names=["x"])
    result = agdsl.search(grammar, problem, algorithm, evaluations=200, generations=30, seed=1)
    assert problem.score([grammar.map(result.best.genome)]) == [pytest.approx(result.fitness, abs=1e-12)]
    assert result.fitness < 0.01
