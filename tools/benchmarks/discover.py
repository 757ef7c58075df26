"""The speed of `discover`, and its error after as many evaluations, against an earlier checkout."""

import time

import numpy as np

from agdsl.regression import discover
from benchmarks.measure import ROOT, at_least, in_parallel, table
from benchmarks.peers.agdsl import regression, warm_up
from benchmarks.textbook import FUNCTIONS, unexplained

TARGET = 3


def run(options):
    laws, seeds, evaluations = (FUNCTIONS[:2], 1, 2_000) if options.quick else (FUNCTIONS, 3, 8_000)
    cases = [(law, evaluations, seed) for law in laws for seed in range(seeds)]
    now, before = (in_parallel(attempt, cases, checkout=checkout) for checkout in (ROOT, options.baseline))
    (rate, error), (old_rate, old_error) = (np.exp(np.log(runs).mean(axis=0)) for runs in (now, before))
    verdict = at_least(rate / old_rate, TARGET, error <= old_error)
    row = [f"{len(laws)} functions, {evaluations:,} evaluations", rate, old_rate, error, old_error, *verdict]
    rates, errors = "evaluations/s | evaluations/s before", "test error | test error before"
    return table(f"work | {rates} | {errors} | speed-up | target | result", [row])


def attempt(law, evaluations, seed):
    training, test = law.noisy(500, 0.01, seed)
    problem = regression(*training)
    warm_up()
    start = time.process_time()
    found = discover(problem, evaluations=evaluations, seed=seed)
    return found.result.evaluations / (time.process_time() - start), unexplained(found.model.predict, *test)
