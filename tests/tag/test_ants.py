"""AntTAG's pheromone, as printed and by default."""

import pickle

import pytest

import agdsl
from agdsl.evolve.paper import deposit

NESTING = """
<s> ::= "x" | "(" <s> ")"
initial leaf ::= <s>["x"]
auxiliary wrap ::= <s>[ "(" <s>!* ")" ]
"""


@pytest.mark.parametrize(
    ("objective", "laid"), [(4, 0.25), (1, 1), (0.25, 0.8), (0, 1), (-3, 1), (float("inf"), 0)]
)
def test_equation_5(objective, laid):
    assert deposit(objective) == laid


@pytest.mark.parametrize("seed", range(4))
def test_one_iteration_of_the_paper_by_hand(seed):
    settings = agdsl.AntTAG.paper(ants=1, rho=0.5, mu=0.1, max_length=2)
    run = agdsl.Search(agdsl.loads(NESTING), settings, seed=seed)
    [ant] = run.ask()
    run.tell([4.0])
    taken, other = 0.5 * 1.1 * 0.5 + 1 / 4, 0.5 * 0.5
    learnt = run.result().learnt
    assert learnt["leaf"][()]["stop" if ant.text == "x" else "wrap"] == pytest.approx(taken / (taken + other))
    assert learnt["wrap"] == {(): {"wrap": 0.5, "stop": 0.5}}


def test_each_crossover_of_the_paper_scores_two_children():
    settings = agdsl.AntTAG.paper(ants=5, crossovers=7, generations=3)
    assert (
        agdsl.search(agdsl.loads(NESTING), lambda d: len(d.text), settings, cache=False).evaluations == 3 * 19
    )


def sines(derivation):
    return min(derivation.text.count("sin"), 8) - len(derivation.text) / 100


@pytest.mark.parametrize(("name", "sine"), [("quartic", "beta9"), ("quartic_trees", "sin")])
def test_the_pheromone_shows_what_paid(name, sine):
    grammar = agdsl.load(agdsl.example_path(name))
    result = agdsl.search(grammar, sines, agdsl.AntTAG(restart=None), maximize=True, evaluations=1000, seed=1)
    learnt = pickle.loads(pickle.dumps(result.learnt))
    assert max(row[sine] for row in learnt[sine].values()) > 4 / 13  # of 13 choices
    assert all(sum(row.values()) == pytest.approx(1) for tree in learnt.values() for row in tree.values())


def test_sign_and_scale_change_nothing():
    grammar = agdsl.load(agdsl.example_path("quartic"))
    fitnesses = [(sines, True), (lambda d: -sines(d) * 2.0**-80, False), (lambda d: sines(d) * 2.0**80, True)]
    results = [
        agdsl.search(grammar, f, agdsl.AntTAG(), maximize=up, evaluations=400, seed=1) for f, up in fitnesses
    ]
    assert len({(each.best.text, each.counts.cached) for each in results}) == 1


def test_the_picture_keeps_text_as_text(tmp_path):
    grammar = agdsl.loads(r'<s> ::= "$\\frac{$" | "$x$" | "a" <s>')
    learnt = agdsl.search(
        grammar, lambda d: len(d.text), agdsl.AntTAG(), evaluations=20, generations=3, seed=1
    ).learnt
    learnt.save(tmp_path / "trails.PNG")
    assert (tmp_path / "trails.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(agdsl.UsageError, match="png"):
        learnt.save(tmp_path / "trails.txt")


def test_the_defaults_find_the_quartic():
    points = [n / 5 for n in range(-5, 6)]
    grammar = agdsl.loads('<e> ::= "(" <e> ("+" | "-" | "*") <e> ")" | "abs(" <e> ")" | "x"')

    def error(derivation):
        formula = eval(f"lambda x: {derivation.text}")
        return sum(abs(formula(x) - x - x**2 - x**3 - x**4) for x in points)

    assert (
        agdsl.search(grammar, error, agdsl.AntTAG(), target=1e-9, evaluations=10_000, seed=1).stopped
        == "target"
    )


def test_a_colony_on_a_plateau_does_not_bloat():
    grammar = agdsl.loads('<s> ::= "a".."z" | "a".."z" <s>')
    result = agdsl.search(
        grammar, lambda d: len(d.text) < 5, agdsl.AntTAG(restart=None), generations=150, seed=1
    )
    assert result.history[-1].mean_size < 25


def test_a_search_that_ends_at_once_shows_the_first_odds():
    grammar = agdsl.load(agdsl.example_path("quartic_trees"))
    learnt = agdsl.search(grammar, sines, agdsl.AntTAG(), evaluations=1, seed=1).learnt
    assert sum(learnt["sin"][()].values()) == pytest.approx(1)
