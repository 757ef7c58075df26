"""Tables 1 and 2 of the AntTAG paper, beside the published figures. Run: python tools/anttag_paper.py"""

import argparse
import statistics

from benchmarks.polynomials import Polynomial
from scipy import stats

import agdsl

EVALUATIONS = 15_000
# Success in percent, mean evaluations of the successes, and fitness of the failures.
PUBLISHED = {
    "AntTAG 10": (48, 4400, "0.61 ± 0.42"),
    "AntTAG 20": (66, 7720, "0.42 ± 0.31"),
    "AntTAG 30": (92, 6240, "0.35 ± 0.12"),
    "AntTAG 40": (56, 3000, "0.53 ± 0.35"),
    "AntTAG 50": (54, 5500, "0.63 ± 0.40"),
    "GGGP": (48, 7450, "1.12 ± 0.39"),
    "TAG3P": (86, 4440, "1.71 ± 1.24"),
}
HEAD = """\
| algorithm | success, paper | ours (95% interval) | evaluations, paper | ours (95% interval) \
| failures' fitness, paper | ours |
|---|---|---|---|---|---|---|"""


def row(name, algorithm, runs):
    grammar = agdsl.load(agdsl.example_path("quartic_trees"))
    # The paper counts every candidate as an evaluation, so there is no cache.
    results = [
        agdsl.search(
            grammar, Polynomial(seed), algorithm, evaluations=EVALUATIONS, target=0, seed=seed, cache=False
        )
        for seed in range(runs)
    ]
    costs = [result.evaluations for result in results if result.fitness == 0]
    misses = [result.fitness for result in results if result.fitness != 0]
    low, high = stats.binomtest(len(costs), runs).proportion_ci(method="wilson")
    success, cost, miss = f"{len(costs) / runs:.0%} ({low:.0%} to {high:.0%})", "-", "-"
    if len(costs) > 1:
        mean, margin = statistics.mean(costs), stats.t.ppf(0.975, len(costs) - 1) * stats.sem(costs)
        cost = f"{mean:,.0f} ({max(mean - margin, 0):,.0f} to {mean + margin:,.0f})"
    if len(misses) > 1:
        miss = f"{statistics.mean(misses):.2f} ± {statistics.stdev(misses):.2f}"
    percent, evaluations, fitness = PUBLISHED[name]
    return f"| {name} | {percent}% | {success} | {evaluations:,} | {cost} | {fitness} | {miss} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="3 data sets, not 50")
    runs = 3 if parser.parse_args().quick else 50
    print(f"Table 1, over {runs} data sets\n\n{HEAD}")
    colonies = {}
    for ants in range(10, 51, 10):
        colonies[ants] = row(f"AntTAG {ants}", agdsl.AntTAG.paper(ants=ants), runs)
        print(colonies[ants], flush=True)
    print(f"\nTable 2\n\n{HEAD}")
    print(row("GGGP", agdsl.GGGP.paper(), runs), flush=True)
    print(row("TAG3P", agdsl.TAG3P.paper(), runs))
    print(colonies[30])


if __name__ == "__main__":
    main()
