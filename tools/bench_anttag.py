"""How well and how fast the default AntTAG searches. Run: python tools/bench_anttag.py [GRAMMAR...]"""

import argparse
import math
import statistics
import time
import zlib
from pathlib import Path
from random import Random

import numpy as np
from benchmarks.polynomials import Polynomial

import agdsl

PRE = '"sin" | "cos" | "exp" | "log"'
QUARTICS = {
    "operator rules": agdsl.example_path("quartic").read_text(encoding="utf-8"),
    "one rule": """<e> ::= "(" <e> "+" <e> ")" | "(" <e> "-" <e> ")" | "(" <e> "*" <e> ")"
        | "pdiv(" <e> "," <e> ")" | "sin(" <e> ")" | "cos(" <e> ")"
        | "exp(" <e> ")" | "log(" <e> ")" | "X" """,
    "indirect": f"""<start> ::= <e>  <e> ::= <binary> | <unary> | "X"  <unary> ::= ({PRE}) "(" <e> ")"
        <binary> ::= "(" <e> <op> <e> ")" | "pdiv(" <e> "," <e> ")"  <op> ::= "+" | "-" | "*" """,
    "no brackets": f"""<e> ::= <e> <op> <e> | "(" <e> <op> <e> ")" | <pre> "(" <e> ")" | <var>
        <op> ::= "+" | "-" | "*" | "/"  <pre> ::= {PRE}  <var> ::= "X" """,
}
WORDS = """<text> ::= <letter> | <letter> <text>  <letter> ::= "a".."z" | " " """
FORMULAS = """<e> ::= "(" <e> ("+" | "-" | "*") <e> ")" | "sin(" <e> ")" | "x" | "y" | "(" -5.0..5.0 ")" """
PHRASE = "colonies of ants"


def others():
    """Name, grammar, and a fitness to minimise."""
    rng = Random(0)
    items = {f"item{n}": (rng.randint(5, 60), rng.randint(5, 100)) for n in range(40)}
    knapsack = agdsl.load(agdsl.example_path("knapsack"), {"items": items, "capacity": 400})
    yield "knapsack, 40 items (minus the value)", knapsack, lambda d: -d.attrs["value"]

    def misses(d):
        return sum(a != b for a, b in zip(d.text, PHRASE, strict=False)) + abs(len(d.text) - len(PHRASE))

    yield "string matching (wrong letters)", agdsl.loads(WORDS), misses
    x, y = np.random.default_rng(0).uniform(-2, 2, (2, 30))
    names, wanted = {"x": x, "y": y, "sin": np.sin}, 2.5 * x * y - 1.3 * y + 0.7

    def error(d):
        return math.sqrt(np.mean((eval(d.text, names) - wanted) ** 2))

    yield "2.5xy - 1.3y + 0.7 (RMSE)", agdsl.loads(FORMULAS), error


def polynomial_row(form, degree, runs):
    grammar = agdsl.loads(QUARTICS[form])
    results = [
        agdsl.search(
            grammar, Polynomial(seed, degree), agdsl.AntTAG(), evaluations=15_000, target=0, seed=seed
        )
        for seed in range(runs)
    ]
    costs = [each.evaluations for each in results if each.fitness == 0]
    return f"| {form} | {degree} | {len(costs)} of {runs} | {statistics.mean(costs or [math.nan]):,.0f} |"


def against_random_row(name, grammar, fitness, runs):
    ants = [
        agdsl.search(grammar, fitness, agdsl.AntTAG(), evaluations=3000, seed=n).fitness for n in range(runs)
    ]
    chance = [min(map(fitness, grammar.samples(3000, seed=n))) for n in range(runs)]
    cells = (f"{statistics.median(each):.4g} ({min(each):.4g} to {max(each):.4g})" for each in (ants, chance))
    return f"| {name} | {' | '.join(cells)} |"


def speed_rows(evaluations):
    grammar = agdsl.loads(QUARTICS["operator rules"])
    for name, fitness in {
        "a constant": lambda d: 0.0,
        "the text's length": lambda d: len(d.text),
        "a checksum": lambda d: zlib.crc32(d.text.encode()),
    }.items():
        started = time.process_time()
        result = agdsl.search(grammar, fitness, agdsl.AntTAG(), evaluations=evaluations, seed=1)
        seconds, scored = time.process_time() - started, result.evaluations + result.counts.cached
        yield f"| {name} | {result.evaluations / seconds:,.0f} | {scored / seconds:,.0f} |"


def trees_row(path):
    params = {
        name: 4
        for name in ("dataset_n_vars", "dataset_n_is", "dataset_n_os")
        if name.encode() in path.read_bytes()
    }
    grammar = agdsl.load(path, params, dialect="grape" if path.parent.name == "grape" else None)
    started = time.process_time()
    trees, seconds = len(grammar.tag.trees), time.process_time() - started
    result = agdsl.search(
        grammar, lambda d: zlib.crc32(d.text.encode()), agdsl.AntTAG(), evaluations=300, seed=1
    )
    return f"| {path.name} | {trees} | {seconds:.3f} | {result.evaluations} |"


def table(head, rows):
    print(f"| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for row in rows:
        print(row, flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "grammars", nargs="*", type=Path, help="only derive trees for these files, and search them"
    )
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    arguments = parser.parse_args()
    if arguments.grammars:
        return table(
            ["grammar", "trees", "seconds to derive", "evaluations"], map(trees_row, arguments.grammars)
        )
    runs = 5 if arguments.quick else 50
    cases = [*((form, 4) for form in QUARTICS), ("operator rules", 5), ("operator rules", 6)]
    table(
        ["grammar", "degree", "solved", "mean evaluations"], (polynomial_row(*each, runs) for each in cases)
    )
    table(
        ["problem", "AntTAG", "random sampling"], (against_random_row(*each, runs // 5) for each in others())
    )
    table(["fitness", "evaluations a second", "with cache hits"], speed_rows(runs * 1000))


if __name__ == "__main__":
    main()
