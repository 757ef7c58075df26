"""Grammars and data files of any size."""

from pathlib import Path

import numpy as np


def many_rules(count):
    """Each rule has attributes, and leads to two later rules and back to an earlier one."""
    rules = ["synthesized size"]
    for at in range(count):
        own, back = f"<r{at}>", f"<r{at // 3}>"
        left, right = (f"<r{child}>" if child < count else "<leaf>" for child in (2 * at + 1, 2 * at + 2))
        rules.append(
            f'{own} ::= "(" a={left} "+" b={right} ")" {{ {own}.size = <a>.size + <b>.size }}\n'
            f'    | "f{at}(" a={back} ")" {{ {own}.size = <a>.size + 1 }}\n'
            f"    | <leaf> weight 3"
        )
    return "\n".join([*rules, '<leaf> ::= ("x" | 0..9) { <leaf>.size = 1 }\n'])


def data_file(rows):
    """Writes ten columns, the last a function of the first three, and gives the file's name."""
    rng = np.random.default_rng(0)
    with Path("data.csv").open("w") as file:
        file.write(",".join([*(f"x{index}" for index in range(9)), "y"]) + "\n")
        for done in range(0, rows, 10_000):
            x = rng.uniform(1, 5, (min(10_000, rows - done), 10))
            x[:, -1] = x[:, 0] * x[:, 1] + np.sin(x[:, 2]) + rng.normal(0, 0.1, len(x))
            np.savetxt(file, x, "%.6f", ",")
    return file.name
