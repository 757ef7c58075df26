"""Whether parsing takes time in step with the text."""

from functools import partial

import agdsl
from benchmarks.measure import fastest, isolated, table

LIMIT = "option max_steps = 1_000_000\n"


def palindrome(length):
    half = "".join("ab"[at.bit_count() % 2] for at in range(length // 2))
    return half + half[::-1]


# Each is unambiguous. A function gives a text of about so many characters.
CASES = {
    "left recursion": ('<s> ::= <s> "," 0..9 | 0..9', lambda n: "1," * (n // 2) + "1"),
    "right recursion": ('<s> ::= 0..9 "," <s> | 0..9', lambda n: "1," * (n // 2) + "1"),
    "`X*`": ('<s> ::= <word>* sep " "\n<word> ::= ("a".."z")+', lambda n: "tree " * (n // 5) + "end"),
    "deep nesting": ('<s> ::= "(" <s> ")" | "x"', lambda n: "(" * (n // 2) + "x" + ")" * (n // 2)),
    "not LALR: right recursion that needs two tokens ahead": (
        '<s> ::= <list> "," "end"\n<list> ::= <item> "," <list> | <item>\n<item> ::= "a"',
        lambda n: "a," * (n // 2) + "end",
    ),
    "not LR(k): the last letter decides": (
        '<s> ::= <a> "x" | <b> "y"\n<a> ::= "1" <a> | ""\n<b> ::= <b> "1" | ""',
        lambda n: "1" * n + "x",
    ),
    "not LR(k): a palindrome": ('<s> ::= "a" <s> "a" | "b" <s> "b" | ""', palindrome),
    "guards that choose between readings": (
        """
        shared seen = 0
        <s>    ::= <item>* sep " "
        <item> ::= <even> | <odd>
        <even> ::= n=0..99 after { require <n>.value % 2 == 0; <even>.seen += 1 }
        <odd>  ::= n=0..99 after { require <n>.value % 2 == 1 }
        """,
        lambda n: "17 42 " * (n // 6) + "1",
    ),
    "the calculator": (None, lambda n: "12 * (3.5 - 4) / 6 + " * (n // 21) + "1"),
}


def run(options):
    sizes = [1_000, 10_000] if options.quick else [1_000, 10_000, 100_000]
    columns = " | ".join(f"{size // 1000} kB, s" for size in sizes)
    return table(f"grammar | {columns} | last tenfold step", isolated(rows, sizes))


def rows(sizes):
    found = []
    for name, (source, text_of) in CASES.items():
        grammar = agdsl.loads(LIMIT + source) if source else agdsl.load(agdsl.example_path("calculator"))
        texts = [text_of(size) for size in sizes]
        assert grammar.parse(texts[0]).text == texts[0]
        times = fastest([partial(grammar.parse, text) for text in texts], 2)
        found.append([name, *times, times[-1] / times[-2]])
    return found
