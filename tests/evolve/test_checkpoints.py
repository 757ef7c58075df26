"""A run that is killed and resumed ends as an unbroken one does."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import agdsl

SOURCE = 'param top = 9\n<e> ::= "(" <e> ("+" | "*") <e> ")" | 1..top'
G = agdsl.loads(SOURCE)
ALGORITHMS = ["GE", "AntTAG", "TAG3P", "GGGP"]

# It sends itself a signal after so many calls, having saved at irregular moments.
VICTIM = f"""
import os, sys, agdsl, agdsl.evolve.checkpoint as checkpoint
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


@pytest.mark.parametrize("name", ALGORITHMS)
def test_format_1_still_opens(name, tmp_path):
    """The samples hold 40 evaluations each. They are never written again."""
    path = shutil.copy(Path(__file__).parent / "format1" / f"{name}.ckpt", tmp_path)
    algorithm = getattr(agdsl, name)(**{"ants" if name == "AntTAG" else "population": 12})
    _, before, evaluations, *_ = run(algorithm, checkpoint=path, evaluations=1)
    _, after, *_ = run(algorithm, checkpoint=path, evaluations=400)
    assert evaluations == 40
    assert after < before
