"""What attributes, cells and guards add to the time of mapping."""

from functools import partial

import agdsl
from benchmarks import problems
from benchmarks.mapping import LENGTHS, texts
from benchmarks.measure import ROOT, at_most, fastest, isolated, table

TARGET = 3
UNGUARDED = """
<e> ::= "(" <e> "+" <e> ")" | "(" <e> "*" <e> ")" | "sin(" <e> ")" | <v> | 1..9
<v> ::= "x" | "y"
"""
GUARDED = """
inherited in_sin = False
<e> ::= "(" a=<e> "+" b=<e> ")"              { <e>.constant = <a>.constant and <b>.constant }
      | "(" a=<e> "*" b=<e> ")"              { <e>.constant = <a>.constant and <b>.constant }
      | "sin(" a=<e> ")" when (not <e>.in_sin) { <a>.in_sin = True; <e>.constant = <a>.constant }
      | <v>                                  { <e>.constant = False }
      | 1..9                                 { <e>.constant = True }
<v> ::= "x" | "y"
"""
VETOING = GUARDED.replace("<a>.in_sin = True;", "<a>.in_sin = True; require not <a>.constant;")


def run(options):
    header = "work | without, M codons/s | with | time with ÷ without | target | result"
    return table(header, isolated(rows, options.quick))


def rows(quick):
    cfg, ag, short = (agdsl.load(ROOT / f"grammars/patten_ryan_{end}.agr") for end in ("cfg", "ag", "short"))
    pairs = {
        "Patten and Ryan, explicit cells": (cfg, ag),
        "Patten and Ryan, declarations": (cfg, short),
        "`when`: no sine within a sine": (agdsl.loads(UNGUARDED), agdsl.loads(GUARDED)),
        "`require`: nor of a constant": (agdsl.loads(UNGUARDED), agdsl.loads(VETOING)),
    }
    found = []
    for name, pair in pairs.items():
        for length in LENGTHS:
            # Semantics change what codons mean, so each grammar has genomes of its own.
            count = (2_000 if quick else 10_000) // length
            sides = [(grammar, problems.genomes(grammar, length, count)) for grammar in pair]
            times = fastest([partial(texts, grammar.map, batch) for grammar, batch in sides], 15)
            codons = [sum(grammar.map(genome).used for genome in batch) for grammar, batch in sides]
            plain, semantic = (read / time / 1e6 for read, time in zip(codons, times, strict=True))
            found.append([f"{name}, {length} codons", plain, semantic, *at_most(plain / semantic, TARGET)])
    return found
