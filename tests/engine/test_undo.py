"""A veto leaves no trace, whatever Python a block runs, and undoing it takes work in proportion."""

import random

import pytest

import agdsl
from agdsl.engine.choosers import Codons
from agdsl.objects import journal

HELPERS = """
python {
    import array, collections, dataclasses, functools, heapq, itertools, random
    import numpy as np
    class Spy:
        "Counts whatever is done to it."
        def __init__(self): self.n = 0
        def hit(self): self.n += 1; return self.n
        ticket = property(hit)
        __enter__ = __len__ = __index__ = __neg__ = __call__ = hit
        def __exit__(self, *error): pass
        def __add__(self, other): return self.hit()
        __radd__ = __contains__ = __getitem__ = __lt__ = __ror__ = __add__
        def __eq__(self, other): return self.hit() < 0
        def __hash__(self): return self.hit() * 0
        def __bool__(self): return self.hit() > 0
        def __str__(self): return str(self.hit())
        def __iter__(self): return iter([self.hit()])
    class Lazy:
        def __getattr__(self, name):
            if name.startswith("__"): raise AttributeError(name)
            setattr(self, name, len(vars(self)))
    class Slotted:
        __slots__ = ("items", "last")
        def __init__(self): self.items, self.last = [], None
        def add(self, item): self.items.append(item); self.last = item
    class Private:
        def __init__(self): self.__items = []
        def add(self, item): self.__items.append(item)
    class Stack(list):
        def push(self, item): self.append(item)
    class Inheriting(Slotted):
        def add(self, item): super().add(Spy()); return self
        top = property(lambda self: self.items[-1])
        @top.setter
        def top(self, item): self.add(item).add(item)
    class Doubling(list):
        def append(self, item): super().append(item); super().append(item)
    class Ids(dict):
        def __missing__(self, key): self[key] = len(self); return self[key]
    @dataclasses.dataclass
    class Table:
        rows: list = dataclasses.field(default_factory=list)
        index: dict = dataclasses.field(default_factory=dict)
        def add(self, item):
            rows = self.rows
            self.index[len(rows)] = item
            rows.append({"item": item})
        def last(self): return self.rows[-1]
    def counter():
        count = 0
        def bump():
            nonlocal count
            count += 1
            return count
        return bump
    def push(items, item): items.append(item)
    def same(value): return value
}
"""

# A start value, a change to `<x>.v` that may use the digit `n`, and what shows the state of `v` at the end.
SPIED = [
    "V.ticket", "with V: pass", "V + 1", "1 + V", "[1] | V", "1 in V", "V in [1]", "V in {0}", "V in {0: 1}",
    "len(V)", "V[0]", "-V", "V()", "f'{V}'", "str(V)", "not V", "V and 1", "list(V)", "[*V]", "a, = V",
    "for a in V: pass", "range(V)", "sorted([1], key=lambda a: V.hit())", "a = V; a.n += 1", "same(V).hit()",
    "max(V, V)", "vars(V)['n'] += 1", "V.__dict__ = {'n': V.n + 1}", "a = V; eval('a.hit()')",
    "match V:\n      case Spy(ticket=0): pass",
]  # fmt: skip
CASES = [("Spy()", change, "v.n") for change in SPIED] + [
    ("[Spy()]", "1 in V", "v[0].n"),
    ("[Spy()]", "V.count(1)", "v[0].n"),
    ("[Spy()]", "str(choose(V))", "v[0].n"),
    ("{'k': Spy()}", "for a in V.values(): a.hit()", "v['k'].n"),
    ("{'k': Spy()}", "V.copy()['k'].hit()", "v['k'].n"),
    ("Lazy()", "getattr(V, f'a{n}'); V.b", "vars(v)"),
    ("Slotted()", "V.add(n)", "v.items, v.last"),
    ("Private()", "V.add(n)", "vars(v)"),
    ("Stack()", "V.push(n)", "v"),
    ("Doubling()", "V.append(n)", "v"),
    ("Inheriting()", "V.top = n; V.add(n).items[0].hit(); V.top.hit()", "[spy.n for spy in v.items]"),
    ("[]", "a = same(V); [a][0].append(n); list(map(same(V).append, [n]))", "v"),
    ("Ids()", "V[n]", "v"),
    ("Table()", "V.add(n); V.last()['item'] += 1; V.rows[0]['item'] += n", "v"),
    ("[]", "heapq.heappush(V, n)", "v"),
    ("[]", "push(V, n); V.insert(0, V.pop()); V[-1] += 1; del V[5:]", "v"),
    ("[1]", "V *= n % 2; V += [n]", "v"),
    ("[[]]", "a = V[:]; a[0].append(n)", "v"),
    ("dict.fromkeys(range(9))", "V.pop(n, 0); V[n] = 1", "v"),
    ("collections.OrderedDict.fromkeys(range(10))", "V.move_to_end(n)", "v"),
    ("{1: 0}", "V.update({n: n}); V |= {n + 9: 0}", "v"),
    ("collections.Counter()", "V[n] += 1; V.update([1])", "v"),
    ("collections.defaultdict(list)", "V[n % 4].append(n)", "v"),
    ("collections.defaultdict(Spy())", "V[n]", "list(v.items())"),
    ("collections.deque([0])", "V.appendleft(n); V.extend([V.pop()]); V.rotate()", "v"),
    ("collections.deque(maxlen=2)", "V.append(n)", "v"),
    ("collections.deque(maxlen=5)", "V.appendleft(n); V.rotate(n); V.append(0); V.extend([V.pop(), n])", "v"),
    ("collections.deque(maxlen=0)", "V.append(n)", "v"),
    ("collections.deque()", "V.extendleft([n, 0]); V.rotate(-n)", "v"),
    ("array.array('i')", "V.append(n)", "v"),
    ("bytearray()", "V.append(n)", "v"),
    ("np.zeros((2, 10))", "V[0, n] += 1; V[1][n] = 2; V[:, 0] += 1; V += 1", "v.tolist()"),
    ("random.Random(1)", "V.random()", "v.random()"),
    ("iter(range(999))", "for a in V: break", "next(v)"),
    ("set()", "V.add(n * 8)", "list(v)"),
    ("set()", "V.update([n * 8, n * 16]); V.discard(8)", "[*v]"),
    ("{'k': set()}", "V['k'] |= {n * 8}", "v"),
]


def agrees_without_vetoes(source, tries=15):
    g, rng = agdsl.loads(source), random.Random(0)
    genomes = [[rng.randrange(10) for _ in range(90)] for _ in range(tries)]
    found = [d for genome in genomes for d in (g.map(genome), g.engine.derive_with(Codons(genome))[0])]
    assert any(d.valid and d.used > len(d.genome) for d in found)
    assert [d.text for d in found if d.valid] == [g.map(d.genome).text for d in found if d.valid]
    return g, [d for d in found if d.valid]


@pytest.mark.parametrize(("start", "change", "view"), CASES)
def test_a_change_to_an_attribute(start, change, view):
    change = change.replace("V", "<x>.v")
    agrees_without_vetoes(f"""{HELPERS}
shared v = {start}
<s> ::= <x>~4 f"{{shown}}" after {{ v = <s>.v; shown = repr(({view})) }}
<x> ::= d=0..9 {{
    n = <d>.value
    {change}
    require n % 2
}}""")


ODD = "<o> ::= d=0..9 { require <d>.value % 3 == 1 }\noption retries = 3"


@pytest.mark.parametrize(
    "rules",
    [
        '<s> ::= <x>~3 f"{<s>.f()}" { <s>.f = counter(); <x>.f = <s>.f }\n<x> ::= <o> { <x>.f() }',
        '<s> ::= <x>~3 f"{next(g)}" { g = (n for n in range(999)); <x>.g = g }\n<x> ::= <o> { next(<x>.g) }',
        '<s> ::= <x>~3 f"{a}" { a = []; <x>.put = lambda: a.append(1) }\n<x> ::= <o> { <x>.put() }',
        '<s> ::= <x>~3 f"{a}" { a = set(); <x>.a = a }\n'
        "<x> ::= d=0..9 { <x>.a.add(8 * <d>.value); <x>.a.update(range(9) if <d>.value < 3 else ()); "
        "require <d>.value > 4 }",
        "<s> ::= (from ([a.pop()]) <o>)~3 { a = list(range(99)) }",
        '<s> ::= (f"{(a := a + 1)}" <o> | "-")~3 { a = 0 }',
        '<s> ::= (f"{<s>.spy}" <o>)* f"{<s>.spy}" { <s>.spy = Spy() }',
        'shared spy = Spy()\n<s> ::= <x>~3 f"{<s>.spy}"\n<x> ::= (<y>)\n'
        "<y> ::= <o> when <y>.spy | <o> weight (<y>.spy + 0)",
        "shared spies = [Spy(), Spy()]\n<s> ::= <x>~3\n<x> ::= from <x>.spies <o>",
        '<s> ::= <x>~3\n<x> ::= <o> f"{a}" when (a := 1) { a += 1 }',
        '<s> ::= <x>~3\n<x> ::= d=0..9 f"{a}" {\n if <d>.value < 3: b = 1\n try: a = b\n'
        " except NameError: a = 0\n require <d>.value > 4\n}",
        '<s> ::= <x>~3\n<x> ::= <o> { b = 1 } | "" f"{a}" {\n try: a = b\n except NameError: a = 0\n}',
        'inherited i = 0\n<s> ::= <x> f"{<s>.y}" { <x>.y <- <s>.y }\n'
        "<x> ::= d=0..9 <z> <o> { <x>.i = <d>.value; <z>.i <- <x>.y }\n<z> ::= ''",
    ],
)
def test_other_ways_to_reach_older_state(rules):
    agrees_without_vetoes(f"{HELPERS}\n{rules}\n{ODD}", tries=40)


@pytest.mark.parametrize(
    "rule",
    [
        '<s> ::= <x>~3 f"{a}" { a = set(); <x>.box = [a] }',
        "<s> ::= <x>~3 from (list(<s>.a) + [0]) { <s>.a = set(); <x>.box = [<s>.a] }",
        'shared box = []\n<s> ::= <y> <x>~3 f"{<y>.a}"\n<y> ::= "" { <y>.a = set(); <y>.box.append(<y>.a) }',
    ],
)
def test_the_order_of_a_set_that_its_maker_still_holds(rule):
    item = "<x> ::= d=0..9 e=0..9 { <x>.box[0].add(8 * <d>.value + 80 * <e>.value); require <d>.value % 2 }"
    g, _ = agrees_without_vetoes(f"{rule}\n{item}", tries=60)
    assert all(g.map(d.genome).text == d.text for d in g.samples(60, seed=0))


def test_the_generated_source_is_python():
    g = agdsl.loads("shared v = [1]\n<s> ::= d=0..9 { require <s>.v[<d>.value:] }")
    assert compile(g.generated_source(), "", "exec") and g.map([1, 0]).text == "0"


def test_a_set_among_the_results_has_the_order_that_its_genome_gives():
    g, found = agrees_without_vetoes(
        "shared v = set()\n<s> ::= <x>~4\n<x> ::= d=0..9 { <x>.v.add(8 * <d>.value); require <d>.value % 2 }"
    )
    assert all(list(d.attrs["v"]) == list(g.map(d.genome).attrs["v"]) for d in found)


@pytest.mark.parametrize(
    ("start", "change"),
    [
        ("[]", "push(V, (n, [])); a = V; a[-1][1].append(len(a))"),
        ("set()", "require <x>.i not in V; V.add(<x>.i)"),
        ("{}", "V.setdefault(<x>.i, []).append(n)"),
        ("collections.deque()", "V.extend([n, n]); V.popleft()"),
        ("collections.deque(maxlen=700)", "V.append(n); V.rotate(n); V.appendleft(n)"),
        ("collections.deque()", "V.extendleft([n, n])"),
        ("np.zeros(50_000)", "V[<x>.i] += 1"),
        ("Slotted()", "V.add(n)"),
        ("Private()", "V.add(item=n)"),
        ("{}", "V.update({<x>.i: n, 0: n})"),
        ("array.array('i')", "V.append(n)"),
        ("Stack()", "V.push(n)"),
        ("Inheriting()", "V.top = n; same(V).add(n)"),
        ("Ids()", "V[<x>.i]"),
        ("Table()", "V.add(n)"),
        ("()", "V = (V, n)"),
    ],
)
def test_growing_state_is_neither_copied_nor_replayed(monkeypatch, start, change):
    copied, snapshot = [], journal.Snapshot
    monkeypatch.setattr(journal, "Snapshot", lambda *given: copied.append(snapshot(*given)) or copied[-1])
    g = agdsl.loads(
        f"{HELPERS}\nshared v = {start}\nshared i = 0\n<s> ::= <x>~1000\n"
        f"<x> ::= d=0..9 {{ n = <d>.value; <x>.i += 1; {change.replace('V', '<x>.v')}; require n }}"
    )
    d, trace = g.engine.derive_with(Codons(list(range(2000))))
    assert d.valid and trace.work < 4000  # A set takes one replay.
    assert all(snapshot.size < 500 for snapshot in copied)


def test_a_function_in_an_attribute_logs_nothing_once_the_derivation_is_over():
    g = agdsl.loads("shared v = []\n<s> ::= d=0..9 { require <d>.value; <s>.f = lambda: <s>.v.append(1) }")
    d, trace = g.engine.derive_with(Codons([0, 1]))
    d.attrs["f"]()
    assert (d.attrs["v"], len(trace)) == ([1], 0)
