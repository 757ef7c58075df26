"""What is computed at load never changes, and is the same wherever the grammar goes."""

import json
import os
import pickle
import subprocess
import sys
import types

import pytest

import agdsl

MEMO = "memo = {{}}\ndef get(key):\n if key not in memo: memo[key] = {value}\n return memo[key]"
LAZY = "x = None\ndef lazy():\n global x\n if x is None: x = {value}\n return x"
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
    ("python { import heapq; xs = list(range(9000)) }", "heapq.heappush(xs, 1)"),
    ("python { import numpy; rng = numpy.random.default_rng(1) }", "rng.random()"),
    ("python { import pandas; table = pandas.DataFrame({'a': [0]}) }", "table.loc[0, 'a'] += 1"),
    ("python { import collections; xs = collections.OrderedDict(a=1, b=2) }", "xs.move_to_end('a')"),
    (f"python {{\n{MEMO.format(value='[]')}\n}}", "get(1).append(1)"),
    (f"python {{\n{LAZY.format(value='[]')}\n}}", "lazy().append(1)"),
]


@pytest.mark.parametrize(("head", "change"), LEAKS)
def test_a_change_that_would_outlive_the_derivation_is_an_error(head, change):
    g = agdsl.loads(f"{head}\n<s> ::= 'safe' | v=from ([[0]]) {{ {change} }}", path="g.agr")
    assert g.map([0]).text == "safe"
    with pytest.raises(agdsl.BlockError, match=r"g\.agr:\d+: .*changed"):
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


@pytest.mark.parametrize("size", [3, 50_000])
def test_a_param_is_the_hosts_own_object_and_a_change_to_it_is_put_back(size):
    names = list(range(size))
    source = "param names = []\n<s> ::= d=0..1 f'{len(a)}' { a = <s>.a = names; a += [0] * <d>.value }"
    g = agdsl.loads(source, {"names": names})
    assert all(g.map([0]).attrs["a"] is names for _ in range(30))
    with pytest.raises(agdsl.BlockError, match="`names`"):
        g.map([1])
    assert names == list(range(size))
    names.append(-1)
    assert g.map([0]).text == f"0{size + 1}"


def test_a_change_deep_inside_a_large_value_is_found_later():
    g = agdsl.loads("param rows = [[0] for _ in range(1000)]\n<s> ::= d=0..1 { rows[-1][0] += <d>.value }")
    assert all(g.map([0]).valid for _ in range(30))
    with pytest.raises(agdsl.BlockError, match="`rows`"):
        [g.map([codon]) for codon in [1] + [0] * 100]


class Model:
    def __init__(self):
        self.calls, self.words = 0, ["a"]

    def score(self):
        self.calls += 1

    def learn(self):
        self.words.append("b")


def test_a_hosts_object_may_count_its_calls_but_not_grow_a_list():
    model = Model()
    g = agdsl.loads("param m = 0\n<s> ::= 'x' { m.score() } | 'y' { m.learn() }", {"m": model})
    assert [g.map([0]).text, g.map([0]).text, model.calls] == ["x", "x", 2]
    with pytest.raises(agdsl.BlockError, match="`m`"):
        g.map([1])


@pytest.mark.parametrize(("statement", "name"), [("import host", "host.xs"), ("from host import xs", "xs")])
def test_a_list_in_a_module_is_a_global_too(monkeypatch, statement, name):
    monkeypatch.setitem(sys.modules, "host", types.ModuleType("host"))
    sys.modules["host"].xs = []
    with pytest.raises(agdsl.BlockError, match="changed"):
        agdsl.loads(f"python {{ {statement} }}\n<s> ::= '' {{ {name}.append(1) }}").map([])


@pytest.mark.parametrize(
    "helper",
    [
        MEMO.format(value="[work(key)]"),
        "import functools\nget = functools.cache(lambda key: [work(key)])",
        "def get(n, memo={}):\n key = n, 0\n if key in memo: return memo[key]\n"
        " memo[key] = [work(n)]\n return memo[key]",
        LAZY.format(value="[work(1)]") + "\nget = lambda key: lazy()",
    ],
)
def test_a_helper_may_keep_its_results(helper):
    model = Model()
    source = f"param work = 0\npython {{\n{helper}\n}}\n<s> ::= f'{{get(1)}}'"
    g = agdsl.loads(source, {"work": lambda key: model.score()})
    assert [g.map([]).text, g.map([]).text, model.calls] == ["[None]", "[None]", 1]
    assert pickle.loads(pickle.dumps(g)).map([]).text == "[None]"


@pytest.mark.parametrize(
    "helper",
    [
        MEMO.format(value="len(memo)"),
        "memo = {}\ndef get(key):\n memo[0] = memo.get(0, 0) + key\n return memo[0]",
        "memo = {}\ndef get(key):\n if 0 not in memo: memo[0] = key\n return memo[0]",
    ],
)
def test_what_only_looks_like_a_memo_is_fresh(helper):
    source = f"python {{\n{helper}\n}}\n<s> ::= d=1..9 f'{{get(<d>.value)}}'"
    g = agdsl.loads(source)
    assert [g.map([n]).text for n in range(3)] == [agdsl.loads(source).map([n]).text for n in range(3)]


def test_large_params_are_read_and_copied_as_usual():
    rows = [{"n": n} for n in range(1000)]
    g = agdsl.loads(
        "param rows = []\nshared own = rows\n"
        "<s> ::= r=from rows { <s>.own[0]['n'] += 1; <s>.more = rows[:1] + [<s>.own[0]] }",
        {"rows": rows},
    )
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
