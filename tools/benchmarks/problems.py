"""The grammars, data and fitness functions that every tool is given.

No rule has only one alternative, since the tools differ on whether that reads a codon.
"""

import math
import zlib
from operator import ne
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

ARITHMETIC = """\
<e> ::= (<e><op><e>) | <f>(<e>) | <v> | <d>.<d>
<op> ::= + | - | * | /
<f> ::= sin | cos | exp | tanh
<v> ::= x0 | x1 | x2 | x3 | x4
<d> ::= 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9
"""
PROGRAMS = """\
<code> ::= <line> | <line><code>
<line> ::= <action>; | if(<test>){<code>}else{<action>;} | while(<test>){<action>;}
<test> ::= food_ahead() | wall_ahead() | not(<test>)
<action> ::= left() | right() | move()
"""
WORDS = """\
<word> ::= <letter> | <letter><word> | <letter><letter><word>
<letter> ::= <vowel> | <consonant>
<vowel> ::= a | e | i | o | u
<consonant> ::= b | c | d | f | g | h | j | k | l | m | n | p | q | r | s | t | v | w | x | y | z
"""
QUARTIC = """\
<e> ::= (<e><op><e>) | <f>(<e>) | x
<op> ::= + | - | * | /
<f> ::= sin | cos | exp | log
"""
FUNCTIONS = {
    **{name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "tanh")},
    # These serve PonyGE2's grammar, as it defines them.
    "np": np,
    "pdiv": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "psqrt": lambda a: np.sqrt(np.abs(a)),
    "plog": lambda a: np.log(1 + np.abs(a)),
}
WORD = "grammaticalevolution"


class Data(NamedTuple):
    """So many rows of a file, or else of Friedman's first function without noise."""

    rows: int
    file: Path | None = None

    def load(self):
        if self.file:
            cells = np.loadtxt(self.file, skiprows=1, max_rows=self.rows)
            return np.asfortranarray(cells[:, :-1]), cells[:, -1].copy()
        x = np.random.default_rng(0).uniform(0, 1, (5, self.rows))
        return x.T, 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def residuals(columns, y):
    names = FUNCTIONS | columns

    def of(text):
        try:
            return eval(text, names) - y
        except ZeroDivisionError:
            return y + math.inf

    return of


def squared_error(X, y):
    residuals_of = residuals({"x": X} | {f"x{index}": column for index, column in enumerate(X.T)}, y)

    def fitness(text):
        errors = residuals_of(text)
        error = float(errors @ errors) / len(y)
        return error if error < math.inf else math.inf

    return fitness


def wrong_letters(text, wanted=WORD):
    return float(abs(len(text) - len(wanted)) + sum(map(ne, text, wanted)))


def noise(derivation):
    """A fitness that costs nothing, and on which a search never settles."""
    return float(zlib.crc32(derivation.text.encode()))


def genomes(grammar, codons, count):
    """Random genomes of which an agdsl grammar reads that many codons, or up to a tenth fewer."""
    rng, found = Random(codons), []
    while len(found) < count:
        genome = []
        for _ in range(20 * codons):
            at = rng.randint(0, len(genome))
            longer = [*genome[:at], *rng.randbytes(rng.randint(1, 8)), *genome[at:], *rng.randbytes(12)]
            derivation = grammar.map(longer)
            if derivation.valid and len(genome) <= derivation.used <= codons:
                genome = longer[: derivation.used]
            if len(genome) >= 0.9 * codons:
                found.append([*genome, 0])  # alogos wants one to spare
                break
    return found
