"""A spread of problems on which to judge a search. Every fitness is cheap, and is minimised."""

import math
from collections import deque
from collections.abc import Callable
from itertools import pairwise
from random import Random
from statistics import mean
from typing import NamedTuple

import numpy as np

import agdsl
from benchmarks import ant
from benchmarks.polynomials import Polynomial
from benchmarks.problems import wrong_letters


class Problem(NamedTuple):
    """`fitness(seed)` gives a function of a derivation. A run that reaches `target` has solved it."""

    grammar: str
    fitness: Callable
    target: float | None
    evaluations: int
    dialect: str | None = None

    def load(self):
        return agdsl.loads(self.grammar, dialect=self.dialect)


FUNCTION = '"sin" | "cos" | "exp" | "log"'
OPERATOR_RULES = agdsl.example_path("quartic").read_text(encoding="utf-8")
ONE_RULE = """
<e> ::= "(" <e> "+" <e> ")" | "(" <e> "-" <e> ")" | "(" <e> "*" <e> ")" | "pdiv(" <e> "," <e> ")"
      | "sin(" <e> ")" | "cos(" <e> ")" | "exp(" <e> ")" | "log(" <e> ")" | "X"
"""
INDIRECT = f"""
<start> ::= <e>
<e> ::= <binary> | <unary> | "X"
<unary> ::= ({FUNCTION}) "(" <e> ")"
<binary> ::= "(" <e> <op> <e> ")" | "pdiv(" <e> "," <e> ")"
<op> ::= "+" | "-" | "*"
"""
NO_BRACKETS = f"""
<e> ::= <e> <op> <e> | "(" <e> <op> <e> ")" | <function> "(" <e> ")" | <var>
<op> ::= "+" | "-" | "*" | "/"
<function> ::= {FUNCTION}
<var> ::= "X"
"""
PREFIX = f"""
<e> ::= <op> "(" <e> ", " <e> ")" | <function> "(" <e> ")" | "X"
<op> ::= "add" | "sub" | "mul" | "pdiv"
<function> ::= {FUNCTION}
"""

# Circuits are in prefix form, with a character for each gate: and, or, nand, nor; not, if.
PARITY = """
<b> ::= <gate> <b> <b> | <input>
<gate> ::= "&" | "|" | "↑" | "↓"
<input> ::= "a".."e"
"""
MULTIPLEXER = """
<b> ::= <gate> <b> <b> | "~" <b> | "?" <b> <b> <b> | <input>
<gate> ::= "&" | "|"
<input> ::= "a".."k"
"""


def wrong_cases(inputs, wanted):
    """A circuit's fitness. A signal is an integer with a bit for each case, so one pass tries them all."""
    cases = [[case >> at & 1 for at in range(inputs)] for case in range(2**inputs)]

    def signal(bits):
        return sum(bit << case for case, bit in enumerate(bits))

    signals = dict(zip("abcdefghijk", map(signal, zip(*cases, strict=True)), strict=False))
    ones, right = signal([1] * len(cases)), signal(map(wanted, cases))

    def fitness(derivation):
        stack = []
        push, pop = stack.append, stack.pop
        for symbol in reversed(derivation.text):
            if symbol in signals:
                push(signals[symbol])
            elif symbol == "&":
                push(pop() & pop())
            elif symbol == "|":
                push(pop() | pop())
            elif symbol == "↑":
                push(ones ^ (pop() & pop()))
            elif symbol == "↓":
                push(ones ^ (pop() | pop()))
            elif symbol == "~":
                push(ones ^ pop())
            else:
                test = pop()
                push((test & pop()) | ((ones ^ test) & pop()))
        return (pop() ^ right).bit_count()

    return fitness


def even_parity(seed):
    return wrong_cases(5, lambda bits: 1 - sum(bits) % 2)


def multiplexer(seed):
    return wrong_cases(11, lambda bits: bits[3 + bits[0] + 2 * bits[1] + 4 * bits[2]])


CITIES = "abcdefghijklmnopqrst"
VISITS = "\n         | ".join(
    f'"{city}" when ("{city}" not in <city>.visited) {{ <city>.visited += "{city}" }}' for city in CITIES
)
TOUR = f"""
shared visited = ""
<tour> ::= {"<city> " * len(CITIES)}
<city> ::= {VISITS}
"""


def tour_length(seed):
    """The same cities for every seed, so that runs can be compared."""
    rng = Random(0)
    places = {city: (rng.uniform(0, 100), rng.uniform(0, 100)) for city in CITIES}
    distance = {(a, b): round(math.dist(places[a], places[b])) for a in CITIES for b in CITIES}
    return lambda derivation: sum(map(distance.get, pairwise(derivation.text + derivation.text[0])))


CAPACITY = 400
_rng = Random(0)
ITEMS = [(_rng.randint(5, 60), _rng.randint(5, 100)) for _ in range(40)]  # (weight, value)
KNAPSACK = f"""
param items = {ITEMS}
shared weight = 0
shared value = 0
inherited at = 0
<pack> ::= <item> rest=<pack> when (<pack>.at < len(items)) {{ <rest>.at = <pack>.at + 1 }}
         | ""                 when (<pack>.at == len(items))
<item> ::= "0"
         | "1" when (<item>.weight + items[<item>.at][0] <= {CAPACITY}) {{
               <item>.weight += items[<item>.at][0]
               <item>.value += items[<item>.at][1]
           }}
"""


def value_forgone(seed):
    """How far a knapsack is from the best, which dynamic programming finds."""
    best = [0] * (CAPACITY + 1)
    for weight, value in ITEMS:
        for room in range(CAPACITY, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + value)
    return lambda derivation: best[CAPACITY] - derivation.attrs["value"]


PHRASE = "colonies of ants"
LETTER = '<letter> ::= "a".."z" | " "'
RECURSIVE_STRING = f"<text> ::= <letter> | <letter> <text>\n{LETTER}"
FIXED_STRING = f"<text> ::= <letter>~{len(PHRASE)}\n{LETTER}"


def phrase_error(seed):
    return lambda derivation: wrong_letters(derivation.text, PHRASE)


CONSTANTS = """<e> ::= "(" <e> ("+" | "-" | "*") <e> ")" | "sin(" <e> ")" | "x" | "y" | "(" -5.0..5.0 ")" """


def constants_error(seed):
    """The root mean squared error from 2.5xy - 1.3y + 0.7."""
    x, y = np.random.default_rng(0).uniform(-2, 2, (2, 30))
    names, wanted = {"x": x, "y": y, "sin": np.sin}, 2.5 * x * y - 1.3 * y + 0.7

    def fitness(derivation):
        try:
            errors = eval(derivation.text, names) - wanted
        except (SyntaxError, MemoryError, RecursionError):  # nested too deeply for Python
            return math.nan
        return math.sqrt(errors @ errors / len(errors))

    return fitness


PROBLEMS = {
    "quartic, operator rules": Problem(OPERATOR_RULES, Polynomial, 0, 5_000),
    "quartic, one rule": Problem(ONE_RULE, Polynomial, 0, 5_000),
    "quartic, indirect": Problem(INDIRECT, Polynomial, 0, 5_000),
    "quartic, no brackets": Problem(NO_BRACKETS, Polynomial, 0, 5_000),
    "quartic, prefix": Problem(PREFIX, Polynomial, 0, 5_000),
    "polynomial of degree 6": Problem(OPERATOR_RULES, lambda seed: Polynomial(seed, degree=6), 0, 5_000),
    "even parity of 5": Problem(PARITY, even_parity, 0, 10_000),
    "multiplexer of 11": Problem(MULTIPLEXER, multiplexer, 0, 10_000),
    "Santa Fe trail": Problem(ant.GRAMMAR, lambda seed: ant.pellets_left, 0, 5_000),
    "tour of 20 cities": Problem(TOUR, tour_length, None, 3_000),
    "knapsack of 40 items": Problem(KNAPSACK, value_forgone, 0, 3_000),
    "string, recursive": Problem(RECURSIVE_STRING, phrase_error, 0, 3_000),
    "string, fixed length": Problem(FIXED_STRING, phrase_error, 0, 3_000),
    "real constants": Problem(CONSTANTS, constants_error, None, 3_000),
}
ALGORITHMS = ("GE", "GGGP", "TAG3P", "AntTAG")


class Run(NamedTuple):
    """How a run ended. `mean_size` is the mean length of the last 200 texts that it scored."""

    fitness: float
    evaluations: int
    mean_size: float


def searched(problem, algorithm, seed):
    fitness, lengths = problem.fitness(seed), deque(maxlen=200)

    def measuring(derivation):
        lengths.append(len(derivation.text))
        return fitness(derivation)

    budget = {"evaluations": problem.evaluations, "target": problem.target}
    result = agdsl.search(problem.load(), measuring, algorithm, seed=seed, **budget)
    return Run(result.fitness, result.evaluations, mean(lengths))


def sampled(problem, seed):
    """Random sampling, in which repeats are free, as they are for a search."""
    fitness, scores = problem.fitness(seed), {}
    for derivation in problem.load().samples(20 * problem.evaluations, seed=seed):
        if derivation.text not in scores:
            score = fitness(derivation)
            scores[derivation.text] = math.inf if math.isnan(score) else score
            if score == problem.target or len(scores) == problem.evaluations:
                break
    return Run(min(scores.values()), len(scores), mean(map(len, scores)))
