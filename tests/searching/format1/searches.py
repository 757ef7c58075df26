"""The searches that agdsl 0.1.0 stopped in mid-run to make the samples beside this file.

`expected.json` has what that release reported for each. None of these files is ever written again.
"""

import agdsl

SUMS = '<e> ::= "(" <e> ("+" | "*") <e> ")" weight 2 | <n> weight 3\n<n> ::= 1..9'
TREES = """<e> ::= "(" <e> <op> <n> ")" | <n>
<op> ::= "+" | "*"
<n> ::= 1..9
initial   number ::= <e>[ <n> ]
auxiliary plus   ::= <e>[ "(" <e>* <op>["+"] <n> ")" ]
auxiliary times  ::= <e>[ "(" <e>* <op>["*"] <n> ")" ]
"""
ONLY_TREES = """initial   one   ::= <e>["1"]
auxiliary plus  ::= <e>[ "(" <e>* "+" 1..9 ")" ]
auxiliary times ::= <e>[ "(" <e>* "*" 1..9 ")" ]
"""
GUARDED = """shared total = 0
<e> ::= "(" <e> ("+" | "*") <e> ")" when (<e>.total < 40)
      | n=1..9 { <e>.total += <n>.value; require <n>.value != 5 }
"""
TABLE = "a,b,y\n" + "".join(
    f"{a},{b},{(a * 37 + b * b * 11) % 23 + a * b}\n" for a in range(1, 9) for b in range(2, 10)
)
DATA_RUN = ["run", "--data", "table.csv", "--seed", "3", "--json"]


def distance(d):
    return abs(eval(d.text) - 987654.5)


def objectives(d):
    return distance(d), len(d.text)


def cases(d):
    return [abs(eval(d.text) % modulus - 1.5) for modulus in (7, 11, 13, 101)]


SEARCHES = {
    "ge": (SUMS, distance, lambda: agdsl.GE()),
    "ge-paper": (SUMS, distance, lambda: agdsl.GE.paper(population=60, initial_depth=5)),
    "ge-classic": (SUMS, distance, lambda: agdsl.GE(population=40, crossover=0.8, mutation=0.3)),
    "ge-steady": (SUMS, distance, lambda: agdsl.GE(population=50, replacement="steady-state")),
    "ge-guarded": (GUARDED, distance, lambda: agdsl.GE(population=40)),
    "ge-objectives": (SUMS, objectives, lambda: agdsl.GE(population=40)),
    "ge-lexicase": (SUMS, cases, lambda: agdsl.GE(population=40, selection="lexicase")),
    "gggp": (SUMS, distance, lambda: agdsl.GGGP()),
    "gggp-paper": (SUMS, distance, lambda: agdsl.GGGP.paper(population=60)),
    "tag3p": (SUMS, distance, lambda: agdsl.TAG3P()),
    "tag3p-paper": (TREES, distance, lambda: agdsl.TAG3P.paper(population=60)),
    "tag3p-trees": (TREES, distance, lambda: agdsl.TAG3P(population=40)),
    "tag3p-only-trees": (ONLY_TREES, distance, lambda: agdsl.TAG3P(population=40)),
    "anttag": (SUMS, distance, lambda: agdsl.AntTAG()),
    "anttag-paper": (TREES, distance, lambda: agdsl.AntTAG.paper()),
    "anttag-trees": (TREES, distance, lambda: agdsl.AntTAG()),
    "anttag-guarded": (GUARDED, distance, lambda: agdsl.AntTAG()),
    "anttag-objectives": (SUMS, objectives, lambda: agdsl.AntTAG()),
}
