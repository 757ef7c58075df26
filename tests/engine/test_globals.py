"""What is computed at load never changes, and is the same wherever the grammar goes."""

import json
import os
import pickle
import subprocess
import sys

import pytest

import agdsl

LEAKS = [
    ("param xs = [1]", "<s>.a = xs; <s>.a.append(2)"),
    ("param xs = {'k': [[1]]}", "xs['k'][0] += [2]"),
    ("param xs = [[n] for n in range(5000)]", "row = xs[7]; row.append(2)"),
    ("param xs = set(range(5000))", "xs.pop()"),
    ("python { import heapq; xs = [3] }", "heapq.heappush(xs, 1)"),
    ("python { xs = [1]; get = lambda: xs }", "get().append(2)"),
    ("python { def push(item, items=[]): items.append(item) }", "push(1)"),
    ("python { class Box: items = [] }", "Box().items.append(1)"),
    ("python { class Box: count = 0 }", "Box.count += 1"),
    ("python { import types; box = types.SimpleNamespace(n=0) }", "box.n += 1"),
    ("python { import itertools; ids = itertools.count() }", "next(ids)"),
    ("python { ids = (n for n in range(9)) }", "next(ids)"),
    ("python { import numpy; xs = numpy.zeros(3) }", "xs[0] += 1"),
    ("python { import numpy; xs = numpy.zeros(3000) }", "xs[0] += 1"),
    ("python { import functools; get = functools.cache(lambda: []) }", "get().append(1)"),
    ("python {\n n = 0\n def bump():\n  global n\n  n += 1\n}", "bump()"),
    ("shared push = (lambda xs: lambda: xs.append(1))([])", "<s>.push()"),
    ("shared push = [].append", "<s>.push(1)"),
    ("python {\n class Box: pass\n boxes = [Box() for _ in range(5000)]\n}", "boxes[7].n = 1"),
    ("python {\n class Box: __slots__ = 'n'\n box = Box()\n}", "box.n = 1"),
    ("", "<v>.value.append(1)"),
]


@pytest.mark.parametrize(("head", "change"), LEAKS)
def test_a_change_that_would_outlive_the_derivation_is_an_error(head, change):
    g = agdsl.loads(f"{head}\n<s> ::= 'safe' | v=from ([[0]]) {{ {change} }}", path="g.agr")
    assert g.map([0]).text == "safe"
    with pytest.raises(agdsl.BlockError, match=r"g\.agr:\d+: .*(changed|a change|read-only)"):
        g.map([1, 0])


def test_what_a_helper_or_a_defaultdict_stores_is_fresh_for_each_derivation():
    g = agdsl.loads("""
python {
    from collections import defaultdict
    numbers, lists = {}, defaultdict(list)
    def number(key): return numbers.setdefault(key, len(numbers))
}
<s> ::= <x>~2
<x> ::= d=0..9 f":{n}{len(lists)} " { n = number(<d>.value); lists[n]; require <d>.value }""")
    assert [g.map(genome).text for genome in ([1, 2], [2, 3], [0, 4, 0, 4])] == [
        "1:01 2:12 ",
        "2:01 3:12 ",
        "4:01 4:01 ",
    ]


def test_large_params_are_read_and_copied_as_usual():
    rows = [{"n": n} for n in range(1000)]
    g = agdsl.loads(
        "param rows = []\nshared own = rows\n"
        "<s> ::= r=from rows { <s>.own[0]['n'] += 1; <s>.more = rows[:1] + [<s>.own[0]] }",
        {"rows": rows},
    )
    rows.clear()
    assert [(d.text, d.attrs["more"]) for d in (g.map([7]), g.map([7]))] == [
        ("{'n': 7}", [{"n": 0}, {"n": 1}])
    ] * 2


CHANCY = """
python {
    import functools, random
    with open(__import__("os").devnull) as file: pass
    WORDS = list({"ant", "bee", "cat", "dog", "eel"})
    random.shuffle(WORDS)
    class Picker:
        def __init__(self, words): self.words = list(words)
        @functools.cached_property
        def size(self): return len(self.words)
        def pick(self, n): return self.words[n % self.size]
    picker = Picker(WORDS)
    @functools.cache
    def repeated(n): return repeated(n - 1) + WORDS[0] if n else ""
}
param salt = (random.random(), float("inf"), {frozenset("ab"): 2**70})
shared start = random.random()
<s> ::= from WORDS from (list({"x", "y", "z"})) f"{picker.pick(1)} {repeated(2)} {salt[:2]} {<s>.start}"
"""


def test_a_pickle_holds_the_very_grammar():
    g = agdsl.loads(CHANCY + "python { late = lambda k=random.random(): k }\n")
    script = (
        "import pickle, sys; g = pickle.loads(pickle.dumps(pickle.load(sys.stdin.buffer)));"
        "print(g.map([1, 1]).text)"
    )
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output(
            [sys.executable, "-c", script], input=pickle.dumps(g), env=environment
        )
        assert printed.decode().strip() == g.map([1, 1]).text


def test_a_grammar_that_needs_what_cannot_be_pickled_keeps_its_plain_data():
    g = agdsl.loads(
        "python { import random, threading; lock = threading.Lock(); x = random.random() }\n"
        "<s> ::= f'{x} {lock.locked()}'"
    )
    assert pickle.loads(pickle.dumps(g)).map([]).text == g.map([]).text


def test_computed_values_are_put_back_from_json():
    first, second = agdsl.loads(CHANCY), agdsl.loads(CHANCY)
    saved = json.loads(json.dumps(first.computed(), allow_nan=False))
    again = second.with_computed(saved)
    assert again.map([1, 1]).text == first.map([1, 1]).text != second.map([1, 1]).text
    assert again.params == first.params
    other = agdsl.loads(CHANCY, {"salt": "given"})
    assert other.with_computed(saved) is other
