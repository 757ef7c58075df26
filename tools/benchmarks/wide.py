"""Every feature at a usual size and at ten times that. A case takes a size, and gives the work to time."""

import traceback
from collections import deque
from functools import partial
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import agdsl
from benchmarks import inputs, problems
from benchmarks.measure import at_most, isolated, python, seconds, table
from benchmarks.peers.agdsl import load
from benchmarks.problems import noise
from benchmarks.suite import ALGORITHMS

MOST_GROWTH = 20  # Ten is linear, and a hundred quadratic.
PATIENCE = 30
# Three items in ten are vetoed, after they have changed what the whole derivation shares.
VETOING = """
python {{
    class Tally:
        def __init__(self):
            self.count = 0
        def add(self, number):
            self.count += number
}}
shared state = {start}
<list> ::= <item>~{items}
<item> ::= n=0..9 after {{ {change}; require <n>.value >= 3 }}
"""
STATES = {
    "a counter": ("0", "<item>.state += <n>.value"),
    "a list changed in place": ("[]", "<item>.state.append(<n>.value)"),
    "the user's own object": ("Tally()", "<item>.state.add(<n>.value)"),
}
SUMS = """
<sum>  ::= <term> | <sum> "+" <term>
<term> ::= 0..9 | "(" <sum> ")"
"""


def rules_file(rules):
    Path("rules.agr").write_text(inputs.many_rules(rules))
    return "rules.agr"


def loading(rules):
    path = rules_file(rules)
    return lambda: agdsl.load(path).sample(seed=1)


def checking(rules):
    return partial(agdsl.check, rules_file(rules))


def mapping(source, genome):
    grammar = agdsl.loads(source)
    assert grammar.map(genome).valid
    return partial(grammar.map, genome)


def recursive_list(items):
    return mapping('<list> ::= "x" | "x," <list>', [1] * items + [0])


def repeated_list(items):
    return mapping('<list> ::= "x"*', [1] * items + [0])


def tree(items):
    derive = recursive_list(items)
    return lambda: derive().tree


def vetoing(state, items):
    start, change = STATES[state]
    return mapping(
        VETOING.format(start=start, change=change, items=items), list(Random(1).randbytes(3 * items))
    )


def sampling(source, count):
    grammar = agdsl.loads(source)
    grammar.sample(seed=1)
    return lambda: deque(grammar.samples(count, seed=1), 0)


def sampling_rules(rules):
    return sampling(inputs.many_rules(rules), 1000)


def sampling_vetoes(items):
    start, change = STATES["a list changed in place"]
    return sampling(VETOING.format(start=start, change=change, items=items), 10)


def parsing(characters):
    return partial(agdsl.loads(SUMS).parse, "+".join(["(1+2)+3"] * (characters // 8)))


def searching(algorithm, evaluations):
    grammar, settings = load(problems.ARITHMETIC), getattr(agdsl, algorithm)()

    def work():
        result = agdsl.search(grammar, noise, settings, evaluations=evaluations, seed=1)
        assert result.evaluations == evaluations, result.reason

    return work


def searching_rules(algorithm, rules):
    grammar = agdsl.loads(inputs.many_rules(rules))
    return partial(agdsl.search, grammar, noise, getattr(agdsl, algorithm)(), evaluations=2000, seed=1)


def simplifying(terms):
    text = " + ".join(f"(x + {n})*(x - {n})*sin(y)/{n}" for n in range(1, terms + 1))
    agdsl.symbolic.simplify("x + x")
    return partial(agdsl.symbolic.simplify, text)


def sample_command(rules):
    return partial(python, "-m", "agdsl", "sample", rules_file(rules))


def run_command(rows):
    return partial(
        python, "-m", "agdsl", "run", "--data", inputs.data_file(rows), "--evaluations", 2000, "--seed", 1
    )


def first_run(rows):
    command = run_command(rows)
    return lambda: command(NUMBA_CACHE_DIR=mkdtemp(dir=Path.cwd()))


CASES = [
    ("load, and sample once", "rules", 100, loading),
    ("check", "rules", 100, checking),
    ("map a recursive list", "items", 2_000, recursive_list),
    ("map a repetition", "items", 2_000, repeated_list),
    ("map, and build the tree", "items", 2_000, tree),
    *((f"map with 30% vetoed: {state}", "items", 250, partial(vetoing, state)) for state in STATES),
    ("sample", "samples", 1_000, partial(sampling, inputs.many_rules(30))),
    ("sample 1,000 times", "rules", 100, sampling_rules),
    ("sample 10 times with 30% vetoed", "items", 250, sampling_vetoes),
    ("parse", "characters", 2_000, parsing),
    *((name, "evaluations", 2_500, partial(searching, name)) for name in ALGORITHMS),
    *((f"{name}, 2,000 evaluations", "rules", 30, partial(searching_rules, name)) for name in ALGORITHMS),
    ("simplify", "terms", 3, simplifying),
    ("`agdsl sample`, whole command", "rules", 30, sample_command),
    ("`agdsl run --data`, whole command", "rows", 20_000, run_command),
    ("the same with an empty Numba cache", "rows", 20_000, first_run),
]


def run(options):
    rows = []
    for name, unit, usual, case in CASES:
        size = max(usual // 5, 1) if options.quick else usual
        try:
            small, large = (isolated(timed, case, scale * size, timeout=PATIENCE) for scale in (1, 10))
            figures = [1000 * small, 1000 * large, *at_most(large / small, MOST_GROWTH)]
        except Exception as error:  # A case that fails or hangs is a finding, and the rest still count.
            traceback.print_exc()
            figures = ["", "", type(error).__name__, "", "missed"]
        rows.append([name, f"{size:,} {unit}", *figures])
    return table("work | usual size | ms | ms at ten times | growth | target | result", rows)


def timed(case, size):
    """Work of under two seconds is done again, since a first use pays for imports and for compiling."""
    work = case(size)
    times = [seconds(work)]
    while times[0] < 2 and sum(times[1:]) < 0.2:
        times.append(seconds(work))
    return min(times)
