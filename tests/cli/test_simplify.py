import json

import pytest
from click.testing import CliRunner

from agdsl.cli import main


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["-x - x"], "-2*x\n"),
        (["-h*h"], "-h**2\n"),
        (["x/(y + y)", "--latex"], "\\frac{x}{2 y}\n"),
        (["x + x", "--equals", "3*x"], "2*x\nnot equal to 3*x\n"),
        (["1/x", "--range", "x=-1..1", "--range", "y=0:1"], "1/x\nfault: 1 / x has a pole\nunused: y\n"),
        (
            ["x/x", "--range", "x=1..2"],
            "1\nfinite everywhere in the ranges\nconstant: no variable has any effect\n",
        ),
    ],
)
def test_output(arguments, output):
    assert CliRunner().invoke(main, ["simplify", *arguments]).output == output


def test_json():
    output = CliRunner().invoke(main, ["simplify", "log(x)", "--range", "x=-1..1", "--json"]).stdout
    faults = [{"kind": "domain", "part": "log(x)", "certain": True}]
    assert json.loads(output) == {
        "text": "log(x)",
        "faults": faults,
        "unused": [],
        "constant": False,
        "safe": False,
    }


def test_a_faulty_formula():
    result = CliRunner().invoke(main, ["simplify", "x^2"])
    assert result.exit_code == 1
    assert "a power is written **" in result.stderr
