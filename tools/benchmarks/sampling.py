"""Distinct valid samples a second, against Fandango."""

import re
import time

import agdsl
from benchmarks.measure import at_least, isolated, table
from benchmarks.peers import adapter

TARGET = 100
RECORDS = """
<file>   ::= <record>~5
<record> ::= n=1..9 ":" "a".."z"~<n>.value ";"
"""
PROGRAMS = """
shared assigned = []
<program>   ::= <first> <statement>~19
<first>     ::= v="a".."h" "=" 0..9 ";" after { <first>.assigned.append(<v>.value) }
<statement> ::= v="a".."h" "=" from <statement>.assigned ("+" | "-" | "*") 0..9 ";"
                after { <statement>.assigned.append(<v>.value) }
"""


def are_records(text):
    return re.fullmatch(r"([1-9]:[a-z]+;){5}", text) and all(
        int(length) == len(body) for length, body in re.findall(r"(\d):([a-z]+)", text)
    )


def is_program(text):
    if not re.fullmatch(r"[a-h]=\d;([a-h]=[a-h][-+*]\d;){19}", text):
        return False
    lines = text.split(";")[:-1]
    return all(lines[at][2] in [line[0] for line in lines[:at]] for at in range(1, len(lines)))


LANGUAGES = {
    "records": ("five length-prefixed records", RECORDS, are_records),
    "programs": ("20 statements, define before use", PROGRAMS, is_program),
}


def run(options):
    header = "work | agdsl, samples/s | Fandango | Fandango's best set-up | speed-up | target | result"
    return table(header, isolated(rows, 0.3 if options.quick else 2))


def rows(seconds):
    fandango, found = adapter("Fandango"), []
    for language, (name, source, is_valid) in LANGUAGES.items():
        texts = (sample.text for sample in agdsl.loads(source).samples(10**9, seed=1))
        ours = rate(texts, is_valid, seconds)
        theirs, best = max(
            (rate(fandango.samples(spec), is_valid, seconds), way)
            for way, spec in fandango.SPECS[language].items()
        )
        found.append([name, ours, theirs, best, *at_least(ours / theirs, TARGET)])
    return found


def rate(texts, is_valid, seconds):
    next(texts)  # Either tool may compile or set up on first use.
    distinct, start, end = set(), time.process_time(), time.perf_counter() + seconds
    for text in texts:
        distinct.add(text)
        if time.perf_counter() > end:
            break
    elapsed = time.process_time() - start
    assert all(map(is_valid, distinct))
    return len(distinct) / elapsed
