"""Run a command in the project's own environment, which is made on first use.

python3 tools/bootstrap.py agdsl run --data grammars/planets.csv
python3 tools/bootstrap.py pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")


def install(extra: str) -> None:
    stamp = HOME / f"agdsl-{extra}-{hashlib.sha256((ROOT / 'pyproject.toml').read_bytes()).hexdigest()[:12]}"
    if stamp.exists():
        return
    print(f"Installing agdsl[{extra}] into {HOME}", file=sys.stderr)
    if not (HOME / "pyvenv.cfg").exists():
        venv.create(HOME, with_pip=True)
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f"{ROOT}[{extra}]"], stdout=sys.stderr):
        sys.exit("The installation failed.")
    stamp.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("agdsl needs Python 3.11 or later.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program, *arguments = sys.argv[1:]
    install("fast" if program == "agdsl" else "test")
    process = subprocess.Popen([PROGRAMS / program, *arguments])
    # Ctrl-C is for the program, which may have a result to print.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(process.wait())


if __name__ == "__main__":
    main()
