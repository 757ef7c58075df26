"""Start-up, memory and checkpoints, each against a fixed limit."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import agdsl
from benchmarks import inputs, problems
from benchmarks.measure import at_most, isolated, peak_megabytes, python, seconds, table
from benchmarks.peers.agdsl import load
from benchmarks.problems import noise

START_UP = """
import sys, time
start = time.perf_counter()
import agdsl
agdsl.load("rules.agr").map([2, 0])
print(time.perf_counter() - start)
assert not {"numpy", "sympy"} & sys.modules.keys()
"""


def run(options):
    scale = 20 if options.quick else 1
    rules, rows, evaluations = 5_000 // scale, 1_000_000 // scale, 5_000_000 // scale
    with ThreadPoolExecutor(2) as pool:  # Neither is timed.
        grown = pool.submit(isolated, growth, evaluations)
        megabytes = pool.submit(isolated, big_data, rows)
    share = isolated(saving, 10 / scale)
    limits = {
        "`import agdsl`, load 30 rules and map, with no NumPy or SymPy: seconds": (isolated(start_up), 0.2),
        f"check {rules:,} rules: seconds": (isolated(checking, rules), 5),
        f"`agdsl run --data` on {rows:,} rows by 10 columns: peak MB": (megabytes.result(), 1000),
        f"peak memory after {evaluations:,} evaluations ÷ after a fifth of them": (grown.result(), 1.1),
        "saving checkpoints, with a fitness that costs nothing: % of the run": (share, 5),
    }
    found = [[work, *at_most(value, most)] for work, (value, most) in limits.items()]
    return table("work | measured | target | result", found)


def start_up():
    Path("rules.agr").write_text(inputs.many_rules(29))
    return min(float(python("-c", START_UP)) for _ in range(7))


def checking(rules):
    Path("rules.agr").write_text(inputs.many_rules(rules - 1))
    start = time.perf_counter()
    findings = agdsl.check("rules.agr")
    assert all(finding.severity != "error" for finding in findings), findings
    return time.perf_counter() - start


def big_data(rows):
    from agdsl.cli import main

    try:
        main(["run", "--data", inputs.data_file(rows), "--evaluations", "2000", "--seed", "1"])
    except SystemExit as end:
        assert not end.code, f"exit status {end.code}"
    return peak_megabytes()


def growth(evaluations):
    early = []

    def watch(result):
        if not early and result.evaluations >= evaluations / 5:
            early.append(peak_megabytes())

    grammar = agdsl.loads('<point> ::= (0..99)~6 sep ","')
    result = agdsl.search(grammar, noise, evaluations=evaluations, seed=1, callback=watch)
    assert result.evaluations == evaluations, result.reason
    return peak_megabytes() / early[0]


def saving(budget):
    """The saves are timed, since two whole runs differ by more than the limit from noise alone."""
    from agdsl.searching.checkpoint.file import Checkpoint

    save, times = Checkpoint.save, []
    Checkpoint.save = lambda *arguments: times.append(seconds(lambda: save(*arguments)))
    result = agdsl.search(
        load(problems.ARITHMETIC), noise, seconds=budget, seed=1, checkpoint="run.checkpoint"
    )
    assert times
    return 100 * sum(times) / result.seconds
