"""Each recipe keeps its promise, judged from the text alone."""

import ast
import re
import sqlite3
import zlib
from pathlib import Path

import pytest

import agdsl

ROOT = Path(__file__).parents[1]


def texts(name, **params):
    found = {d.text for d in agdsl.load(agdsl.example_path(name), params).samples(150, seed=1)}
    assert len(found) > 20
    return found


def names(node):
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def calls(source):
    found = [node for text in source for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
    assert found
    return found


@pytest.mark.parametrize("path", sorted((ROOT / "grammars/recipes").iterdir()), ids=lambda path: path.stem)
def test_a_recipe_checks_clean_and_stands_in_the_manual(path):
    assert agdsl.check(path) == []
    rules = path.read_text().split("\n\n", 1)[1]
    assert f'```agr title="{path.name}"\n{rules}```' in (ROOT / "docs/recipes.md").read_text()


def test_distinct_clauses():
    rules = [text.split(" and ") for text in texts("distinct_clauses", features=["x"])]
    assert all(len(set(clauses)) == len(clauses) for clauses in rules)
    assert set(map(len, rules)) == set(range(5, 11))


def test_same_index():
    for text in texts("same_index"):
        assert all(re.fullmatch(r"w\[(\d)\] \* x\[\1\]", term) for term in text.split(" + "))


def test_log_of_one():
    formulas = texts("log_of_one", logged="y")
    assert all(names(call) == {"log", "y"} for call in calls(formulas))
    assert any("log" in text and "z" in text for text in formulas)


def test_no_nested_sine():
    formulas = texts("no_nested_sine")
    assert all("sin" not in names(call.args[0]) for call in calls(formulas))
    assert any(text.count("sin") > 1 for text in formulas)


def test_every_variable():
    assert all(names(ast.parse(text)) == set("abcd") for text in texts("every_variable", variables="abcd"))


def test_outer_shape():
    for text in texts("outer_shape"):
        product = ast.parse(text, mode="eval").body
        assert isinstance(product.op, ast.Mult) and product.right.func.id == "exp"
        assert names(product.left) <= {"x"} and names(product.right.args[0]) <= {"t"}


def test_scoped_blocks():
    def check(block, scope):
        for statement in block:
            if isinstance(statement, ast.If):
                assert names(statement.test) <= scope
                check(statement.body, set(scope))
            else:
                assert names(statement.value) <= scope
                scope.add(statement.targets[0].id)

    programs = texts("scoped_blocks")
    for text in programs:
        exec(text, {})
        check(ast.parse(text).body, set())
    assert any(re.search(r"\n {8}[a-d] = [a-d]", text) for text in programs)


def test_sql():
    schema = {"parts": {"label": "TEXT", "stock": "INTEGER"}, "bins": {"shelf": "INTEGER"}}
    database = sqlite3.connect(":memory:")
    for table, columns in schema.items():
        database.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, columns.items()))})")
    for text in texts("sql", schema=schema):
        database.execute(text)
        for column, value in re.findall(r"(\w+) [<=>] (\S+)", text):
            assert (column == "label") == value.startswith("'")
    database.close()


def test_packet():
    for packet in map(bytes.fromhex, texts("packet")):
        assert packet[0] == len(packet) - 5
        assert int.from_bytes(packet[-4:]) == zlib.crc32(packet[1:-4])


def test_from_host():
    functions = {"now": 0, "neg": 1, "clip": 3}
    found = calls(texts("from_host", functions=functions, variables=["a", "b"]))
    assert {(call.func.id, len(call.args)) for call in found} == set(functions.items())


def test_known_formula():
    def error(d):
        return sum(abs(eval(d.text, {"x": x}) - (2.5 * x**3 - 1)) for x in range(-3, 4))

    g = agdsl.load(agdsl.example_path("known_formula"))
    result = agdsl.search(g, error, initial=["2.5 * x**3 + -1"], evaluations=50, seed=1)
    assert (result.best.text, result.fitness) == ("2.5*x**3+-1.0", 0)
