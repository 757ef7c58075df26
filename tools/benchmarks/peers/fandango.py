"""Fandango, with each way that it has of stating the two languages of the sampling section."""

from string import ascii_lowercase, digits

from fandango import Fandango


def one_of(name, characters):
    return f"<{name}> ::= {' | '.join(map(repr, characters))}\n"


RECORDS = "<start> ::= <record>{5}\n" + one_of("length", digits[1:]) + one_of("letter", ascii_lowercase)
PROGRAMS = (
    "<start> ::= <first> <statement>{19}\n"
    + one_of("name", "abcdefgh")
    + one_of("digit", digits)
    + one_of("op", "+-*")
)
SPECS = {
    "records": {
        "a `where` constraint": RECORDS
        + """
<record> ::= <length> ":" <body> ";"
<body> ::= <letter>{1,9}
where forall <r> in <record>: <r>.<length> == str(len(str(<r>.<body>)))
""",
        "a computed repetition": RECORDS + '<record> ::= <length> ":" <letter>{int(<length>)} ";"\n',
        "`:=` generators": RECORDS
        + """
import random, string
<record> ::= <length> ":" <letter>+ ";" := record()
def record():
    body = "".join(random.choices(string.ascii_lowercase, k=random.randint(1, 9)))
    return str(len(body)) + ":" + body + ";"
""",
    },
    # A constraint alone finds no such program in many seconds.
    "programs": {
        "`:=` generators": PROGRAMS
        + """
import random
<first> ::= <fresh> "=" <digit> ";"
<statement> ::= <target> "=" <read> <op> <digit> ";"
<fresh> ::= <name> := begin()
<target> ::= <name> := assign()
<read> ::= <name> := random.choice(assigned[:-1])
assigned = []
def begin():
    assigned.clear()
    return assign()
def assign():
    assigned.append(random.choice("abcdefgh"))
    return assigned[-1]
""",
    },
}


def samples(spec):
    fuzzer = Fandango(spec, use_cache=False, use_stdlib=False)
    # Generators with state hold only in fresh individuals, so that population is never filled and bred.
    fuzzer.init_population(population_size=10**6 if ":=" in spec else 100, max_nodes=1000, random_seed=1)
    return map(str, fuzzer.generate_solutions())
