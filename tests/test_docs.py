"""The manual's examples run, and its links lead somewhere.

Each page runs from top to bottom in a folder of its own. A fence with `title="NAME"` is saved as that file.
An `agr` fence must check clean, unless it is marked `faulty` or `fragment`. The `pycon` fences are doctests
that share their names. In a `console` fence, the lines below `$ agdsl …` are its standard output.
In any expected output, `...` matches anything.
"""

import doctest
import re
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import agdsl
from agdsl.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)(.*)\n((?s:.*?))^```$", re.MULTILINE)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def check_grammar(source, place):
    path = Path("fence.agr")
    path.write_text(source, encoding="utf-8")
    assert [str(each) for each in agdsl.check(path) if each.severity != "note"] == [], place


def run_python(source, names, page, line):
    test = doctest.DocTestParser().get_doctest(source, names, page.name, str(page), line)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    failed, attempted = runner.run(test, out=report.append, clear_globs=False)
    assert attempted, f"{page.name}:{line} has no >>> line"
    assert not failed, "".join(report)
    names.update(test.globs)


def run_commands(source, place):
    for entry in re.split(r"^\$ ", source, flags=re.MULTILINE)[1:]:
        command, _, expected = entry.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "agdsl", f"{place}: only agdsl is run; put `{command}` in an sh fence"
        result = CliRunner().invoke(main, arguments, prog_name="agdsl", catch_exceptions=False)
        shown = f"{place}: $ {command}\n{result.output}"
        assert result.exit_code in ((0, 1) if arguments[0] == "check" else (0,)), shown
        assert doctest.OutputChecker().check_output(expected, result.stdout, doctest.ELLIPSIS), shown


@every_page
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # `--fitness` adds its file's folder.
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for fence in FENCE.finditer(text):
        language, info, source = fence.groups()
        line = text.count("\n", 0, fence.start()) + 1
        if title := re.search(r'title="(.+?)"', info):
            Path(title[1]).write_text(source, encoding="utf-8")
        if language == "agr" and not {"faulty", "fragment"} & set(info.split()):
            check_grammar(source, f"{page.name}:{line}")
        elif language == "pycon":
            run_python(source, names, page, line)
        elif language == "console":
            run_commands(source, f"{page.name}:{line}")


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)(\S+?)\)", re.sub(r"`.*?`", "", prose(page))):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
