"""Measure agdsl beside its peers, and write the tables and the chart of docs/performance.md."""

import argparse
import os
import re
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.measure import ROOT, python

PAGE = ROOT / "docs/performance.md"
MODULES = ("machine", "mapping", "attributes", "runs", "plain", "sampling", "quartic", "limits", "wide")
SCRIPTS = ("kernel", "parse", "anttag", "regression")  # tools/bench_NAME.py
SECTIONS = MODULES + SCRIPTS
MARKED = re.compile(r"<!-- begin (\w+) -->\n(.*?)<!-- end \1 -->", re.DOTALL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default, all")
    parser.add_argument("--quick", action="store_true", help="small sizes; prints, and leaves the page alone")
    parser.add_argument("--data", type=Path, help="the folder of the Dow and Vladislavleva-4 files")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section is called {unknown[0]}: choose from {', '.join(SECTIONS)}")
    if options.data and not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")

    set_environment()
    failed = []
    for name in options.sections or SECTIONS:
        start = time.perf_counter()
        try:
            text = measured(name, options).strip()
        except Exception:  # One section's failure must not cost the others' minutes.
            traceback.print_exc()
            failed.append(name)
            continue
        print(f"## {name} ({time.perf_counter() - start:.0f} s)\n\n{text}\n", flush=True)
        if not options.quick:
            publish(name, text)
    if failed:
        sys.exit(f"these sections failed, and the page keeps their old tables: {', '.join(failed)}")


def set_environment():
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They would hold NumPy to an older processor.
        os.environ.pop(name, None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package starts from bytecode.


def measured(name, options):
    if name in MODULES:
        return import_module(f"benchmarks.{name}").run(options.quick)
    arguments = ["--quick"] if options.quick else []
    if name == "regression" and options.data:
        arguments += ["--data", options.data]
    output = python(ROOT / f"tools/bench_{name}.py", *arguments)
    return re.sub(r"(?m)^#+ ", "### ", output)


def publish(name, text):
    from benchmarks.chart import draw

    page = PAGE.read_text(encoding="utf-8")
    if name not in dict(MARKED.findall(page)):
        sys.exit(f"{PAGE} has no markers for {name}")
    fresh = f"<!-- begin {name} -->\n{text}\n<!-- end {name} -->"
    page = MARKED.sub(lambda old: fresh if old[1] == name else old[0], page)
    PAGE.write_text(page, encoding="utf-8")
    draw(dict(MARKED.findall(page)), PAGE.with_suffix(".svg"))


if __name__ == "__main__":
    main()
