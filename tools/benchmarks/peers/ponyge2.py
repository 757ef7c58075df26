"""PonyGE2's own regression example, as it ships. It is no package, so it runs from a checkout."""

import re
from contextlib import chdir
from pathlib import Path

from benchmarks.measure import python

GRAMMAR = "grammars/supervised_learning/Vladislavleva4.bnf"
TRAINING = "datasets/Vladislavleva4/Train.txt"
TEST = "datasets/Vladislavleva4/Test.txt"
GENERATIONS = 51  # its 50, and the first population


def solve(checkout, seed):
    """The training error. It reads and writes beside its working folder, so links keep the checkout clean."""
    for name in ("grammars", "datasets", "parameters"):
        Path(name).symlink_to(checkout / name)
    Path("src").mkdir()
    with chdir("src"):
        arguments = "--parameters", "regression.txt", "--random_seed", seed
        output = python(checkout / "src/ponyge.py", *arguments, interpreter=checkout / ".venv/bin/python")
    return float(re.search(r"Training fitness:\s*(\S+)", output)[1])
