import re
import textwrap

import pytest

import agdsl
from agdsl.checks import check_source, warnings  # noqa: F401  (importing a check registers it)
from agdsl.checks.registry import CHECKS


def codes(source):
    return [each.code for each in check_source(source)[1] if each.severity != "note"]


@pytest.mark.parametrize(
    "check", [each for each in CHECKS.values() if "Bad:" in each.explanation], ids=lambda c: c.code
)
def test_the_examples_in_an_explanation_are_true(check):
    bad, good = map(textwrap.dedent, re.split(r"^(?:Bad|Good):\n", check.explanation, flags=re.M)[1:])
    assert check.code in [each.code for each in check_source(bad)[1]]
    assert check_source(good)[1] == []
    if check.severity == "error":
        with pytest.raises(agdsl.GrammarError, match=check.code):
            agdsl.loads(bad)


def test_every_shipped_grammar_is_clean():
    paths = list(agdsl.example_path("physics.agr").parent.glob("*.agr"))
    assert paths
    assert [str(each) for path in paths for each in agdsl.check(path) if each.severity != "note"] == []


N = "\n<n> ::= d=0..9 { <n>.v = <d>.value }"
CORRECT = [
    # A cell that an earlier sibling fills for a later one.
    "<s> ::= <n> <use> { <use>.v <- <n>.v }\n<use> ::= 0..<use>.v" + N,
    # A cell that is set through a link, and read at home.
    "<s> ::= <n> { <n>.v <- <s>.total } after { require <s>.total < 9 }" + N,
    # `value` is an ordinary attribute of a nonterminal.
    "<s> ::= <t> { <t>.value <- <s>.value }\n<t> ::= 'a' { <t>.value = 1 }",
    # Reads that a condition protects.
    "<s> ::= <t> { <s>.v = <t>.v if <t>.text != 'x' else 0 }\n<t> ::= 'x' | <n> { <t>.v = <n>.v }" + N,
    "<s> ::= <t> { require <t>.text != 'x'; <s>.v = <t>.v }\n<t> ::= 'x' | <n> { <t>.v = <n>.v }" + N,
    "<s> ::= <t> {\n try: <s>.v = <t>.v\n except Exception: pass\n}\n<t> ::= 'x' | <n> { <t>.v = <n>.v }" + N,
    # Guards that choose the kind of node.
    """<s> ::= a=<t> b=<t> { <a>.kind = 1; <b>.kind = 2; <b>.top = 5; <s>.v = <a>.v }
       <t> ::= 'x' when (<t>.kind == 1) { <t>.v = 0 } | 0..<t>.top when (<t>.kind == 2)""",
    "<s> ::= g=(<n> | '(' <n> ')') xs=<n>* sep ',' { <s>.v = <g>.v + sum(<xs>.v) + len(<xs>.texts) }" + N,
    "<s> ::= g=(0..9 | from 'ab') { <s>.v = <g>.value }",
    "synthesized v\n<s> ::= <t> after { <s>.w = <s>.v }\n<t> ::= (<n> | '-' <n>)" + N,
    "synthesized v\n<s> ::= <t> ';' <n> { require <n>.v }\n<t> ::= <n> | 'pass'" + N,
    "shared c = 0\n<s> ::= <t> { require <s>.c == 0 }\n<t> ::= f'{<t>.c}'",
    "shared c = 0\n<s> ::= <t> { require <t>.text and <s>.c < 2 }\n<t> ::= 'a' { <t>.c += 1 }",
    "<s> ::= <t> { <t>.xs.append(1); <s>.xs = <t>.xs }\n<t> ::= 'a' { <t>.xs = [] }",
    "<s> ::= <t> { <s>.last = <t>.xs.pop() }\n<t> ::= 'a' { <t>.xs = [1] }",
    "<s> ::= t='a' after { <t>.text = 'b'; <s>.text += '!' }",
    "<s> ::= 0..top f'{last}' { top = 3 } after { last = [i for i in range(top)] }",
    "<s> ::= 'a' {\n n = 0\n def bump():\n  nonlocal n\n  n += 1\n  return n\n bump()\n}",
    "python { from math import * }\n<s> ::= f'{sqrt(2)}'",
    "python {\n import random\n XS = random.Random(1).sample(range(9), 3)\n}\n<s> ::= from XS",
    "python {\n MEMO = {}\n def f(n):\n  MEMO[n] = n\n  return n\n}\n<s> ::= f'{f(1)}'",
    "python { import operator }\nparam xs = [1]\n<s> ::= '' { ys = list(xs); ys.append(operator.add(1, 2)) }",
    "param xs = [rng.random() for _ in range(3)]\n<s> ::= from xs { time = choose(xs); time.hex() }",
    "<s> ::= <t>+ <t> | <t>*<u> | (<t> <u>)+ | <t> *\n<t> ::= 't'\n<u> ::= 'u'",
    "<s> ::= 'a' weight 2.0 | 0..1.5 | <s>?",
    "initial a ::= <s>['']\nauxiliary b ::= <s>!['a' <s>['b' <s>!* 'c'] 'd']",
]


@pytest.mark.parametrize("source", CORRECT)
def test_a_correct_grammar_gets_no_alarm(source):
    assert codes(source) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<s> ::= <t> <u> { <t>.top = 1 }\n<u> ::= <t>\n<t> ::= 0..<t>.top", "maybe-unset"),
        ("<s> ::= 'a' { <s>.n += 1 }", "maybe-unset"),
        ("<s> ::= <use> <n> { <use>.v <- <n>.v }\n<use> ::= 0..<use>.v" + N, "maybe-unset"),
        ("<s> ::= g=(<n> | 'x') { <s>.v = <g>.v }" + N, "maybe-unset"),
        ("<s> ::= <t> { <s>.v = <t>.v }\n<t> ::= <n> { require <n>.v }" + N, "never-set"),
        ("<s> ::= 'a' { <s>.n = len(<s>.text) }", "never-set"),
        ("inherited depth = 0\n<s> ::= <t> { <t>.depth = 1 }\n<t> ::= 'a'", "never-read"),
        ("<s> ::= <n> { <s>.v = 0; <n>.v <- <s>.v; require <s>.v < 5 }" + N, "early-require"),
        (
            "shared xs = []\n<s> ::= <t> { require <s>.xs }\n<t> ::= <u>\n<u> ::= '' { <u>.xs.append(1) }",
            "early-require",
        ),
        (
            "shared n = 0\n<s> ::= <t> { require <s>.n }\n<t> ::= <u> { <u>.n = 1 }\n<u> ::= ''",
            "early-require",
        ),
        ("<s> ::= <t> after { <t>.v = 1 }\n<t> ::= f'{<t>.v}'", "late-write maybe-unset"),
        ("<s> ::= 'a' | r=<s> { <r>.v = 1 }", "never-read"),
        ("<s> ::= <n> { <n>.v <- <s>.v; <n>.w <- <s>.v }" + N, "idle-link"),
        ("<s> ::= <s>*<t> | <t>\n<t> ::= 'x'", "unquoted-operator"),
        ("<s> ::= 'sin' ( <s> ) | 'x'", "unquoted-operator"),
        ("<s> ::= <n> when <n>.v" + N, "unknown-ref"),
        ("<s> ::= 0..<n>.v <n>" + N, "unknown-ref"),
        ("<s> ::= (<n> | 'x') { require <n>.v }" + N, "unknown-ref"),
        ("<s> ::= 'a'..9", "bad-range"),
        ("<s> ::= 'a'~3..2", "bad-count"),
        ("param p = <s>.v\n<s> ::= ''", "misplaced-code"),
        ("<s> ::= '' { global x }", "misplaced-code"),
        ("<s> ::= '' { appendSymbol('x', 1) }", "misplaced-code"),
        ("option ignore = '('\n<s> ::= ''", "bad-option"),
        ("<s> ::= '' when ok { ok = True }", "undefined-name"),
        ("<s> ::= f'{rng.random()}'", "undefined-name"),
        (
            "python {\n from time import time\n def now(): return time()\n}\n<s> ::= f'{now()}'",
            "unrepeatable",
        ),
        ("python { import numpy as np }\n<s> ::= f'{np.random.rand()}'", "unrepeatable"),
        ("python { import random }\nparam c = random.random()\n<s> ::= f'{c}'", "unrepeatable"),
        ("param r = rng\n<s> ::= f'{r.random()}'", "unrepeatable"),
        ("param n = 0\n<s> ::= '' { n += 1 }", "changes-global"),
        ("python { D = {} }\n<s> ::= '' { D['k'] = 1 }", "changes-global"),
        ("python {\n n = 0\n def f():\n  global n\n  n += 1\n}\n<s> ::= '' { f() }", "changes-global"),
        ("auxiliary b ::= <s>['a']\ninitial a ::= <s>['']", "bad-foot"),
        ("auxiliary b ::= <s>[<s>* <s>*]\ninitial a ::= <s>['']", "bad-foot"),
        ("initial a ::= <s>[<t>]", "unmatched-node"),
    ],
)
def test_a_fault_is_found_and_nothing_else(source, expected):
    assert sorted(codes(source)) == expected.split()


def test_the_unset_path_is_shown():
    source = "synthesized w\n<s> ::= <t> { require <t>.v < 1 }\n<t> ::= <u> { <u>.v <- <t>.v }\n"
    (finding,) = check_source(source + "<u> ::= 'a' { <u>.v = 1 }\n | 'b'")[1]
    assert re.search("`<t>` takes the alternative at line 3:9, `<u>` takes .* line 5:4", finding.message)


def test_a_syntax_error_hides_no_other_finding_and_causes_none():
    source = """<s> ::= <a> <b> <missing> { <s>.v = <a>.v + <b>.w }
                <a> ::= oops <used> { <a>.v = 1 }
                <b> ::= "b"
                <used> ::= "u"
                <unused> ::= "u" """
    assert codes(source) == ["undefined-symbol", "never-set", "unquoted-text", "unreachable-rule"]


def test_a_python_error_hides_no_undefined_symbol_beside_it():
    assert codes("<s> ::= <missing> { 1 + }") == ["undefined-symbol", "python-syntax"]


def test_a_comment_silences_one_code_on_one_line():
    source = """<s> ::= "a" | "a" | f"{x}"  # agdsl: ignore[undefined-name]
                # agdsl: ignore[unreachable-rule]
                <t> ::= "t"
                <u> ::= f"{x}" """
    assert codes(source) == ["repeated-alternative", "unreachable-rule", "undefined-name"]


def test_checking_runs_nothing(tmp_path):
    mark = tmp_path / "ran"
    touch = f"open({str(mark)!r}, 'w')"
    assert codes(f"python {{ {touch} }}\nparam p = {touch}\n<s> ::= from ({touch}) {{ {touch} }}") == []
    assert not mark.exists()


def test_a_cycle_longer_than_the_recursion_limit():
    rules = (f"<r{n}> ::= <r{(n + 1) % 1500}> | 'x' {{ <r{n}>.v = 1 }}" for n in range(1500))
    assert codes("synthesized v\n" + "\n".join(rules)) == []
