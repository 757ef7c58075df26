"""A run that is killed and resumed ends as an unbroken one does."""

import errno
import os
import signal
import subprocess
import sys
from random import Random

import pytest

import agdsl

SOURCE = 'param top = 9\n<e> ::= "(" <e> ("+" | "*") <e> ")" | 1..top'
G = agdsl.loads(SOURCE)
ALGORITHMS = ["GE", "AntTAG", "TAG3P", "GGGP"]

# It sends itself a signal after so many calls, having saved at irregular moments.
VICTIM = f"""
import os, sys, agdsl, agdsl.searching.checkpoint.file as checkpoint
checkpoint.LEAST_INTERVAL, checkpoint.SHARE = 0.002, 0.5
name, path, number, calls = sys.argv[1], sys.argv[2], int(sys.argv[3]), [None] * int(sys.argv[4])
def fitness(d):
    calls.pop() if calls else os.kill(os.getpid(), number)
    return abs(eval(d.text) - 987654.5)
g = agdsl.loads({SOURCE!r})
agdsl.search(g, fitness, getattr(agdsl, name)(), evaluations=1500, seed=3, checkpoint=path)
"""


def run(algorithm=None, g=G, **options):
    result = agdsl.search(
        g, lambda d: abs(eval(d.text) - 987654.5), algorithm, **{"evaluations": 1500, "seed": 3} | options
    )
    return result.best.genome, result.fitness, result.evaluations, result.history, result.counts


@pytest.mark.parametrize("name", ALGORITHMS)
def test_real_kills(name, tmp_path):
    path = tmp_path / "run.ckpt"
    for number, calls in [(signal.SIGKILL, 333), (signal.SIGTERM, 271), (signal.SIGINT, 150)]:
        words = [sys.executable, "-c", VICTIM, name, path, str(int(number)), str(calls)]
        assert subprocess.run(words, capture_output=True).returncode != 0
        assert run(getattr(agdsl, name)(), checkpoint=path, evaluations=1)[2] > 1
    assert run(getattr(agdsl, name)(), checkpoint=path) == run(getattr(agdsl, name)())


@pytest.mark.parametrize("algorithm", [agdsl.GE(population=30, restart=2), agdsl.GE.paper(population=30)])
def test_a_larger_budget_continues_a_finished_run(algorithm, tmp_path):
    for budget in (7, 100, 100, 555):
        assert run(algorithm, checkpoint=tmp_path / "c", evaluations=budget) == run(
            algorithm, evaluations=budget
        )
    assert run(algorithm, checkpoint=tmp_path / "c", seed=None) == run(algorithm)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"g": agdsl.loads(SOURCE.replace("*", "-"))}, "another grammar"),
        ({"g": agdsl.loads(SOURCE, {"top": 5})}, "another set of params"),
        ({"algorithm": agdsl.GE(population=7)}, r"another population setting \(\d+ then, 7 now"),
        ({"algorithm": agdsl.GGGP()}, "another algorithm"),
        ({"seed": 4}, "another seed"),
        ({"maximize": True}, "another maximize"),
    ],
)
def test_another_search_is_refused(change, message, tmp_path):
    run(checkpoint=(path := tmp_path / "c"), evaluations=10)
    saved = path.read_bytes()
    with pytest.raises(agdsl.CheckpointError, match=message):
        run(checkpoint=path, **change)
    assert path.read_bytes() == saved


def test_another_fitness_is_refused(tmp_path):
    run(checkpoint=(path := tmp_path / "c"), evaluations=10)
    with pytest.raises(agdsl.CheckpointError, match="another fitness"):
        agdsl.search(G, lambda d: len(d.text), checkpoint=path)


def test_another_data_set_is_refused(tmp_path):
    g, path = agdsl.loads('<e> ::= "x" | <e> "*x"'), tmp_path / "c"
    agdsl.search(g, agdsl.Regression([[1], [2], [3]], [1, 4, 9], ["x"]), evaluations=3, checkpoint=path)
    with pytest.raises(agdsl.CheckpointError, match="another data set"):
        agdsl.search(g, agdsl.Regression([[1], [2], [3]], [1, 4, 8], ["x"]), evaluations=3, checkpoint=path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-50], "damaged"),
        (lambda data: data.replace(b'"evaluations":10', b'"evaluations":11'), "damaged"),
        (lambda data: b"", "not an agdsl checkpoint"),
        (lambda data: b"\xff\x00notes", "not an agdsl checkpoint"),
        (lambda data: data.replace(b'"format": 2', b'"format": 99'), "format 99"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    run(checkpoint=(path := tmp_path / "c"), evaluations=10)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(agdsl.CheckpointError, match=message):
        run(checkpoint=path)
    assert path.read_bytes() == damaged


def test_a_full_disk_leaves_the_last_good_checkpoint(tmp_path, monkeypatch):
    run(checkpoint=(path := tmp_path / "c"), evaluations=10)
    saved = path.read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(agdsl.CheckpointError, match="No space left") as raised:
        run(checkpoint=path)
    assert raised.value.result.evaluations > 10
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [saved]


NUMBERS = agdsl.loads("<s> ::= 0..99")


def test_a_fitness_under_which_only_the_best_scores_alike_is_refused(tmp_path):
    scale = [1]
    fitness = lambda d: scale[0] * int(d.text)  # noqa: E731
    assert agdsl.search(NUMBERS, fitness, seed=1, checkpoint=tmp_path / "c").fitness == 0
    scale[0] = -1
    with pytest.raises(agdsl.CheckpointError, match="another fitness"):
        agdsl.search(NUMBERS, fitness, checkpoint=tmp_path / "c")


def test_old_scores_in_the_cache_do_not_hide_a_change(tmp_path):
    g, seen = agdsl.loads("<s> ::= 0..299"), []
    options = {"algorithm": agdsl.GE(population=10, restart=1), "seed": 1, "checkpoint": tmp_path / "c"}
    agdsl.search(g, lambda d: seen.append(d.text) or int(d.text), evaluations=100, **options)
    forgotten = max(seen[10:50], key=int)  # so poor that only the cache still knows it
    result = agdsl.search(g, lambda d: -1 if d.text == forgotten else int(d.text), **options)
    assert (result.best.text, result.fitness) == (forgotten, -1)


def test_resuming_scores_only_a_few_again(tmp_path):
    calls = []

    def count(d):
        calls.append(d.text)
        return abs(eval(d.text) - 987654.5)

    agdsl.search(G, count, evaluations=500, seed=1, checkpoint=tmp_path / "c")
    calls.clear()
    assert agdsl.search(G, count, evaluations=600, checkpoint=tmp_path / "c").evaluations == 600
    assert 102 < len(calls) < 118


@pytest.mark.parametrize("cache", [True, False])
def test_a_noisy_search_resumes_with_new_scores(cache, tmp_path):
    rng, given = Random(1), set()

    def noisy(d):
        score = int(d.text) + rng.random()
        given.add((d.text, score))
        return score

    for _ in range(2):
        given.clear()
        result = agdsl.search(NUMBERS, noisy, evaluations=50, cache=cache, seed=1, checkpoint=tmp_path / "c")
    assert (result.best.text, result.fitness) in given


def test_a_genome_that_now_gives_another_text_is_refused(tmp_path, monkeypatch):
    g = agdsl.loads("python { import os }\n<s> ::= 0..99 f\"{os.environ['UNIT']}\"")
    monkeypatch.setenv("UNIT", "m")
    agdsl.search(g, lambda d: len(d.text), evaluations=20, checkpoint=tmp_path / "c")
    monkeypatch.setenv("UNIT", "s")
    with pytest.raises(agdsl.CheckpointError, match=r"gave '\d+m' gives '\d+s'"):
        agdsl.search(g, lambda d: len(d.text), checkpoint=tmp_path / "c")


def test_surrogates_come_back_as_they_were(tmp_path):
    g = agdsl.loads("<s> ::= (from [chr(0xD83D), chr(0xDE00)])~5")

    def fitness(d):
        return sum(map(ord, d.text))

    fitness.text_only = True
    for budget in (10, 100):
        result = agdsl.search(g, fitness, evaluations=budget, seed=1, checkpoint=tmp_path / "c")
    assert (result.evaluations, result.best.text) == (32, chr(0xD83D) * 5)


def test_what_the_grammar_computed_comes_back(tmp_path):
    source = "python { import random; WORDS = random.sample(range(10**6), 50) }\n<s> ::= from WORDS"
    first, second = agdsl.loads(source), agdsl.loads(source)
    agdsl.search(first, lambda d: int(d.text), evaluations=20, seed=1, checkpoint=tmp_path / "c")
    resumed = agdsl.search(second, lambda d: int(d.text), checkpoint=tmp_path / "c")
    assert resumed.fitness == min(int(first.map([codon]).text) for codon in range(50))


def test_doubted_scores_leave_a_tuning_search_as_it_was(tmp_path, monkeypatch):
    g = agdsl.loads('<e> ::= "(" <e> ("+" | "*") <e> ")" | "x" | "(" -5.0..5.0 ")"')
    problem = agdsl.Regression([n / 4 for n in range(12)], [n**2.5 % 7 for n in range(12)], ["x"])
    options = {"algorithm": agdsl.GE(population=20), "seed": 1}
    agdsl.search(g, problem, generations=4, checkpoint=tmp_path / "c", **options)
    monkeypatch.setattr("agdsl.searching.checkpoint.identity.fitness_digest", lambda _: "changed")
    resumed = agdsl.search(g, problem, generations=12, checkpoint=tmp_path / "c", **options)
    assert resumed.history == agdsl.search(g, problem, generations=12, **options).history
