"""Does parsing take time in step with the text? Prints a Markdown table. --quick stops at 10 kB."""

import argparse
import gc
import time

import agdsl

LIMIT = "option max_steps = 1_000_000\n"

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
    "not LR(k): a palindrome": (
        '<s> ::= "a" <s> "a" | "b" <s> "b" | ""',
        lambda n: (half := "".join("ab"[i.bit_count() % 2] for i in range(n // 2))) + half[::-1],
    ),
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


def seconds(grammar: agdsl.Grammar, text: str) -> float:
    gc.collect()
    start = time.process_time()
    derivation = grammar.parse(text)
    spent = time.process_time() - start
    assert derivation.text == text
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    sizes = [1000, 10_000] if parser.parse_args().quick else [1000, 10_000, 100_000]
    print("| grammar |", *(f"{size // 1000} kB, s |" for size in sizes), "last tenfold step |")
    print("|---" * (len(sizes) + 2) + "|")
    for name, (source, text) in CASES.items():
        grammar = agdsl.loads(LIMIT + source) if source else agdsl.load(agdsl.example_path("calculator"))
        grammar.parse(text(1000))
        times = [min(seconds(grammar, text(size)) for _ in range(2)) for size in sizes]
        print(
            f"| {name} |", *(f"{each:.3f} |" for each in times), f"×{times[-1] / times[-2]:.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
