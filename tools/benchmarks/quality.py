"""Every algorithm on every problem of the suite, beside random sampling and an earlier checkout."""

from statistics import mean, median

import agdsl
from benchmarks import suite
from benchmarks.measure import ROOT, in_parallel, table

SEEDS = 10


def run(options):
    columns = {"random": attempts(None, options.quick)}
    for name in suite.ALGORITHMS:
        columns[name] = attempts(name, options.quick)
        if options.baseline:
            columns[f"{name} before"] = attempts(name, options.quick, options.baseline)
    return f"{results(columns)}\n\n{sizes(columns)}"


def attempts(algorithm, quick, checkout=ROOT):
    """The runs on each problem, by its name. `algorithm` is as for `attempt`."""
    cases = [(name, algorithm, quick) for name in suite.PROBLEMS]
    return dict(zip(suite.PROBLEMS, in_parallel(attempt, cases, checkout=checkout), strict=True))


def attempt(name, algorithm, quick):
    """`algorithm` is the name of one to take with its defaults, or None for random sampling."""
    problem, seeds = suite.PROBLEMS[name], range(SEEDS)
    if quick:
        problem, seeds = problem._replace(evaluations=problem.evaluations // 5), range(1)
    if algorithm is None:
        return [suite.sampled(problem, seed) for seed in seeds]
    return [suite.searched(problem, getattr(agdsl, algorithm)(), seed) for seed in seeds]


def results(columns):
    """Where the median run of some column is a success, medians say little, and successes are counted."""
    rows = []
    for name, problem in suite.PROBLEMS.items():
        scores = [[run.fitness for run in column[name]] for column in columns.values()]
        medians = [float(median(seeds)) for seeds in scores]
        if problem.target in medians:
            rows.append([name, "runs solved ↑", *(seeds.count(problem.target) for seeds in scores)])
        else:
            rows.append([name, "median error ↓", *medians])
    return table(f"problem | measure | {' | '.join(columns)}", rows)


def sizes(columns):
    rows = []
    for name, problem in suite.PROBLEMS.items():
        failed = [
            [run.mean_size for run in column[name] if run.fitness != problem.target]
            for column in columns.values()
        ]
        rows.append([name, *(round(mean(seeds)) if seeds else "" for seeds in failed)])
    return table(f"size in runs that fail | {' | '.join(columns)}", rows)
