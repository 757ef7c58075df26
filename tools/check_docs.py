"""Rewrites the list of codes at the end of docs/checks.md from the checks themselves."""

import re
import textwrap
from pathlib import Path

from agdsl.checks import warnings  # noqa: F401  (importing a check registers it)
from agdsl.checks.registry import CHECKS

MARK = "<!-- The rest is written by tools/check_docs.py. -->"


def updated(page: str) -> str:
    parts = [page.partition(MARK)[0] + MARK]
    for severity in ("error", "warning", "note"):
        parts.append(f"## {severity.capitalize()}s")
        for code in sorted(code for code, check in CHECKS.items() if check.severity == severity):
            prose, *examples = re.split(r"^(?:Bad|Good):\n", CHECKS[code].explanation, flags=re.MULTILINE)
            parts += [f"### {code}", prose.strip()]
            if examples:
                bad, good = (textwrap.dedent(example).strip() for example in examples)
                parts += [f"```agr faulty\n{bad}\n```", "Write instead:", f"```agr\n{good}\n```"]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    path = Path(__file__).parents[1] / "docs" / "checks.md"
    path.write_text(updated(path.read_text("utf-8")), "utf-8")
