"""The grammars, data and fitness functions that every tool is given.

No rule has only one alternative, since the tools differ on whether that reads a codon.
"""

import math
from random import Random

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
FUNCTIONS = {"sin": np.sin, "cos": np.cos, "exp": np.exp, "log": np.log, "tanh": np.tanh}
WORD = "grammaticalevolution"


def data(rows):
    """Friedman's first function without noise, as columns by name and a target."""
    x = np.random.default_rng(0).uniform(0, 1, (5, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return {f"x{index}": column for index, column in enumerate(x)}, y


def residuals(columns, y):
    names = FUNCTIONS | columns

    def of(text):
        try:
            return eval(text, names) - y
        except ZeroDivisionError:
            return y + math.inf

    return of


def squared_error(rows):
    residuals_of = residuals(*data(rows))

    def fitness(text):
        errors = residuals_of(text)
        error = float(errors @ errors) / rows
        return error if error < math.inf else math.inf

    return fitness


def wrong_letters(text):
    return float(abs(len(text) - len(WORD)) + sum(a != b for a, b in zip(text, WORD, strict=False)))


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
