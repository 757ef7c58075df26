"""map, sample, run and examples."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from agdsl.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("g.agr").write_text(
        "param top = 9\n<s> ::= a=<d> b=<d> { <s>.n = int(<a>.text + <b>.text) }\n<d> ::= 0..top"
    )


def agdsl(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def test_map():
    assert agdsl("map g.agr 13 4") == agdsl("map g.agr [13, 4]") == "34\n"
    assert agdsl("map g.agr 7 --wraps 1 -D top=4") == "22\n"
    record = json.loads(agdsl("map g.agr 1 2 --json --tree"))
    assert (record["text"], record["attrs"]) == ("12", {"n": 12})
    assert [(node["text"], node["children"]) for node in record["tree"]] == [
        ("12", [1, 2]),
        ("1", []),
        ("2", []),
    ]


def test_sample_is_repeatable_and_its_genomes_map_back():
    records = [json.loads(line) for line in agdsl("sample g.agr -n 5 --seed 1 --json").splitlines()]
    assert [each["text"] for each in records] == agdsl("sample g.agr -n 5 --seed 1").split()
    assert agdsl(f"map g.agr {records[0]['genome']}").strip() == records[0]["text"]


def test_run_on_attributes_functions_and_programs():
    Path("fit.py").write_text("def near(d):\n    print('noise')\n    return abs(d.attrs['n'] - 42)")
    assert agdsl("run g.agr --maximize n").startswith("99\nn: 99\nstopped: found nothing new")
    assert json.loads(agdsl("run g.agr --fitness fit.py:near --stop-at 0 --json"))["text"] == "42"
    assert json.loads(agdsl("run g.agr --fitness fit.py:near --maximize --json"))["fitness"] == 57
    assert json.loads(agdsl("run g.agr --command cat -D top=2 --json"))["fitness"] == 0
    front = json.loads(agdsl("run knapsack --minimize weight --maximize value --evaluations 500 --json"))[
        "front"
    ]
    assert [each["fitness"] for each in front] == sorted(each["fitness"] for each in front) != []


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("map g.agr 1", 1, "the codons ran out"),
        ("map g.agr one", 2, "whole number"),
        ("map absent.agr 1", 1, "absent.agr"),
        ("sample g.agr -D tip=1", 1, "no param 'tip'"),
        ("sample g.agr -D top=[a]", 2, "need quotes"),
        ("sample g.agr -D top=nine", 1, "g.agr:3"),
        ("run g.agr", 2, "give one of"),
        ("run g.agr --minimize size", 1, "no attribute 'size'; it has n"),
        ("run g.agr --minimize n --target 0", 2, "--stop-at"),
        ("run g.agr --fitness absent.py:f", 2, "no file absent.py"),
        ("run g.agr --minimize n --history h.txt", 1, ".csv or a .jsonl"),
        ("examples absent", 1, "knapsack"),
    ],
)
def test_bad_input_gets_a_message(line, status, message):
    assert message in agdsl(line, status)


def test_examples_are_copied_but_never_over_a_file():
    assert "knapsack" in agdsl("examples")
    assert agdsl("examples knapsack") == "knapsack.agr\n"
    assert agdsl("sample knapsack.agr --seed 1") == agdsl("sample knapsack --seed 1")
    assert "File exists" in agdsl("examples knapsack", 1)


def test_a_terminal_shows_progress_and_ctrl_c_prints_the_best():
    ours, theirs = pty.openpty()
    words = [
        sys.executable,
        "-m",
        "agdsl",
        "run",
        "g.agr",
        "--maximize",
        "n",
        "--seconds",
        "60",
        "--no-cache",
        "--json",
    ]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        while b"evaluations  n 99" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        record = json.loads(process.communicate()[0])
    os.close(ours)
    assert (process.returncode, record["text"], record["stopped"]) == (130, "99", "interrupted")
