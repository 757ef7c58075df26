"""Start-up, memory, workers and checkpoints, each against a fixed limit."""

import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import agdsl
from benchmarks import inputs, problems
from benchmarks.measure import isolated, peak_megabytes, python, seconds, table, verdict
from benchmarks.peers.agdsl import load

START_UP = """
import sys, time
start = time.perf_counter()
import agdsl
agdsl.load("rules.agr").map([2, 0])
print(time.perf_counter() - start)
assert not {"numpy", "sympy"} & sys.modules.keys()
"""


def run(quick):
    scale = 20 if quick else 1
    rules, rows, evaluations = 5_000 // scale, 1_000_000 // scale, 5_000_000 // scale
    with ThreadPoolExecutor(2) as pool:  # Neither is timed.
        grown = pool.submit(isolated, growth, evaluations, timeout=600)
        megabytes = pool.submit(isolated, big_data, rows)
    share = isolated(saving, 10 / scale)
    at_most = {
        "`import agdsl`, load 30 rules and map, with no NumPy or SymPy: seconds": (isolated(start_up), 0.2),
        f"check {rules:,} rules: seconds": (isolated(checking, rules), 5),
        f"`agdsl run --data` on {rows:,} rows by 10 columns: peak MB": (megabytes.result(), 1000),
        f"peak memory after {evaluations:,} evaluations ÷ after a fifth of them": (grown.result(), 1.1),
        "saving checkpoints, with a fitness that costs nothing: % of the run": (share, 5),
    }
    found = [[work, value, f"≤ {most:,}", verdict(value <= most)] for work, (value, most) in at_most.items()]
    gain = isolated(two_workers, 3_000 // scale)
    found.append(
        ["two workers ÷ one, at 5 ms a candidate, start-up included", gain, "≥ 1.8", verdict(gain >= 1.8)]
    )
    return table("work | measured | target | result", found)


def start_up():
    Path("rules.agr").write_text(inputs.many_rules(29))
    return min(float(python("-c", START_UP)) for _ in range(7))


def checking(rules):
    Path("rules.agr").write_text(inputs.many_rules(rules - 1))
    start = time.perf_counter()
    findings = agdsl.check("rules.agr")
    assert not [each for each in findings if each.severity == "error"], findings
    return time.perf_counter() - start


def big_data(rows):
    from agdsl.cli import main

    try:
        main(["run", "--data", inputs.data_file(rows), "--evaluations", "2000", "--seed", "1"])
    except SystemExit as end:
        assert not end.code, f"exit status {end.code}"
    return peak_megabytes()


def noise(derivation):
    """A fitness that costs nothing, and on which a search never settles."""
    return float(zlib.crc32(derivation.text.encode()))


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
    from agdsl.evolve.checkpoint import Checkpoint

    save, times = Checkpoint.save, []
    Checkpoint.save = lambda *arguments: times.append(seconds(lambda: save(*arguments)))
    result = agdsl.search(
        load(problems.ARITHMETIC), noise, seconds=budget, seed=1, checkpoint="run.checkpoint"
    )
    assert times
    return 100 * sum(times) / result.seconds


def costly(derivation):
    end = time.process_time() + 0.005
    while time.process_time() < end:
        pass
    return noise(derivation)


def two_workers(evaluations):
    grammar = load(problems.ARITHMETIC)
    one, two = (agdsl.search(grammar, costly, evaluations=evaluations, seed=1, workers=n) for n in (1, 2))
    assert one.best.text == two.best.text
    return one.seconds / two.seconds
