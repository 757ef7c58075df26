"""The test error of `discover` at equal time, against pyoperon and linear regression."""

from statistics import geometric_mean

import numpy as np

from benchmarks.measure import in_parallel, table
from benchmarks.peers import adapter
from benchmarks.textbook import FUNCTIONS, HALVES, unexplained

FILES = {"Dow": "dow-{}.csv", "Vladislavleva-4": "vladislavleva4-{}.txt"}


def run(options):
    seconds, seeds = (1, 1) if options.quick else (2, 3)
    splits = {}  # by name, the training and test sets of each seed
    for law in FUNCTIONS[:1] if options.quick else FUNCTIONS:
        splits[law.name] = [law.noisy(500, 0.01, seed) for seed in range(seeds)]
    laws = HALVES["held out"][:1] if options.quick else HALVES["held out"][::5]
    splits[f"{len(laws)} held-out laws, 10% noise"] = [law.noisy(200, 0.1, 0) for law in laws]
    if options.data:
        for name, pattern in FILES.items():
            files = [
                np.loadtxt(options.data / pattern.format(part), skiprows=1) for part in ("train", "test")
            ]
            splits[name] = [[(file[:, :-1], file[:, -1]) for file in files]] * seeds
    cases = [(*split, seconds, seed) for name in splits for seed, split in enumerate(splits[name])]
    outcomes = iter(in_parallel(errors, cases))
    means = {name: column_means([next(outcomes) for _ in splits[name]]) for name in splits}
    means["geometric mean"] = column_means(means.values())
    rows = [[name, *(f"{error:.1e}" for error in row)] for name, row in means.items()]
    return table("data | agdsl | pyoperon | linear regression", rows)


def column_means(rows):
    return [geometric_mean(column) for column in zip(*rows, strict=True)]


def errors(training, test, seconds, seed):
    adapter("agdsl").warm_up()
    # Vladislavleva-4's test rows lie beyond its training rows.
    ranges = {f"x{index}": (column.min(), column.max()) for index, column in enumerate(test[0].T)}
    predictors = [
        adapter("agdsl").fit(*training, seconds, seed, ranges),
        adapter("pyoperon").fit(*training, seconds, seed),
        linear_fit(*training),
    ]
    return [unexplained(predict, *test) for predict in predictors]


def linear_fit(X, y):
    mean, spread = X.mean(axis=0), X.std(axis=0) + 1e-300
    slopes = np.linalg.lstsq((X - mean) / spread, y - y.mean())[0]
    return lambda X: (X - mean) / spread @ slopes + y.mean()
