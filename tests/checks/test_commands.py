import json
import re
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

import agdsl
from agdsl.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("all/.hidden").mkdir(parents=True)
    Path("all/.hidden/bad.agr").write_text("?")
    Path("all/warned.BNF").write_text("<s> ::= a | a\n")
    Path("all/clean.agr").write_text('<s> ::= "a" <s> | ""\n')
    Path("broken.agr").write_text(
        '<s> ::=\t"界" <digt>\n<digit> ::= 0..9 # agdsl: ignore[unreachable-rule]', "utf-8"
    )
    return lambda *arguments: CliRunner().invoke(main, arguments)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [("all", 0), ("all --strict", 1), ("all broken.agr", 1), ("", 2), ("missing.agr", 2), ("--explain x", 2)],
)
def test_exit_codes(run, arguments, status):
    assert run("check", *arguments.split()).exit_code == status


def test_text_marks_the_span_under_tabs_and_wide_characters(run):
    assert run("check", "broken.agr").stdout == (
        "broken.agr:1:13: error[undefined-symbol]: `<digt>` is not defined\n"
        ' 1 | <s> ::=    "界" <digt>\n'
        "   |                 ^^^^^^\n"
        "   = help: did you mean `<digit>`?\n\n"
        "1 file checked: 1 error\n"
    )


def test_json_is_one_list(run):
    found = json.loads(run("check", "all", "broken.agr", "--format", "json").stdout)
    assert [(Path(each["path"]).name, each["line"], each["column"], each["severity"]) for each in found] == [
        ("warned.BNF", 1, 13, "warning"),
        ("broken.agr", 1, 13, "error"),
    ]


def test_github_gets_one_escaped_command_a_finding(run):
    assert run("check", "broken.agr", "--format", "github").stdout == (
        "::error file=broken.agr,line=1,endLine=1,title=undefined-symbol,col=13,endColumn=19::"
        "`<digt>` is not defined%0Ahelp: did you mean `<digit>`?\n"
    )


def test_explain_and_stats(run):
    assert "Good:" in run("check", "--explain", "late-write").stdout
    assert re.search(r"<s> +1 +100.0% +2.0\nthe language is infinite", run("check", "--stats", "all").stdout)


def test_sample_reports_what_only_a_run_shows(run):
    Path("g.agr").write_text(
        """<s> ::= n=0..3 { <s>.v = 1 / <n>.value; print("noise") }
                 | n=0..3 { require <n>.value > 1 }
                 | "never" when (1 > 2)"""
    )
    assert run("check", "g.agr").exit_code == 0
    result = run("check", "g.agr", "--sample", "200", "--format", "json")
    found = {each["code"]: each for each in json.loads(result.stdout)}
    lines = {code: each["line"] for code, each in found.items()}
    assert lines == {"block-error": 1, "invalid-share": 1, "veto-count": 2, "never-taken": 3}
    assert result.exit_code == 1
    with pytest.raises(agdsl.BlockError, match="ZeroDivisionError"):
        agdsl.load("g.agr").map(
            [int(codon) for codon in found["block-error"]["help"].split("g.agr")[1].split()]
        )


def test_convert_prints_agr_or_refuses(run):
    assert run("convert", "all/warned.BNF").stdout == '<s> ::= "a" | "a"\n'
    Path("sge.bnf").write_text(r"<s> ::= a \eb b")
    refused = run("convert", "sge.bnf")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "SGE" in refused.stderr


def test_the_list_of_codes_is_up_to_date():
    page = (ROOT / "docs/checks.md").read_text("utf-8")
    assert runpy.run_path(ROOT / "tools/check_docs.py")["updated"](page) == page, "run tools/check_docs.py"
