"""Indented text from a grammar, which cannot count spaces."""

import re


def indent(text: str, step: str = "  ") -> str:
    """`{:` and `:}` start a new line, one step further in or out. Blank lines are dropped."""
    level = 0

    def new_line(mark: re.Match[str]) -> str:
        nonlocal level
        level += 1 if mark[0] == "{:" else -1
        return "\n" + step * level

    return "\n".join(line for line in re.sub(r"\{:|:\}", new_line, text).split("\n") if line.strip())
