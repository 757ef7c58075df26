"""What a second core gains, in elapsed time."""

import time

import agdsl
from benchmarks import problems
from benchmarks.measure import at_least, isolated, table
from benchmarks.peers.agdsl import load

TARGET = 1.8


def run(options):
    scale = 20 if options.quick else 1
    cases = {
        "a fitness of 5 ms": (costly, 3_000 // scale, {}),
        "two islands, and a fitness that costs nothing": (problems.noise, 1_000_000 // scale, {"islands": 2}),
    }
    rows = []
    for name, (fitness, evaluations, settings) in cases.items():
        one, two = isolated(timed, fitness, evaluations, settings)
        rows.append([name, evaluations, one, two, *at_least(one / two, TARGET)])
    return table("work | evaluations | one worker, s | two workers, s | speed-up | target | result", rows)


def costly(derivation):
    end = time.process_time() + 0.005
    while time.process_time() < end:
        pass
    return problems.noise(derivation)


def timed(fitness, evaluations, settings):
    grammar, times, bests = load(problems.ARITHMETIC), [], set()
    for workers in (1, 2):
        start = time.perf_counter()
        result = agdsl.search(grammar, fitness, evaluations=evaluations, seed=1, workers=workers, **settings)
        times.append(time.perf_counter() - start)
        bests.add(result.best.text)
    assert len(bests) == 1, "the number of workers changed the result"
    return times
