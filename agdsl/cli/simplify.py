"""`agdsl simplify`"""

import json
from typing import Any

import attrs
import click

from agdsl.cli.columns import range_option


# A formula may start with a minus, and have an h in it.
@click.command("simplify", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("formula")
@range_option("A variable's range. With ranges, poles, domain faults and idle variables are reported.")
@click.option("--equals", metavar="FORMULA", help="Also say whether this formula is the same function.")
@click.option("--latex", is_flag=True, help="Print LaTeX.")
@click.option("--seconds", type=float, default=5, show_default=True, help="When to cut SymPy off.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    formula: str,
    ranges: dict[str, tuple[float, float]],
    equals: str | None,
    latex: bool,
    seconds: float,
    as_json: bool,
) -> None:
    """Simplify a formula, check it over ranges, or compare it with another."""
    from agdsl import symbolic

    lines = [symbolic.simplified_text(formula, ranges, seconds=seconds)]
    record: dict[str, Any] = {"text": lines[0]}
    if latex:
        lines[0] = record["latex"] = symbolic.latex(formula, ranges, seconds=seconds)
    if ranges:
        report = symbolic.check(formula, ranges, seconds=seconds)
        record |= attrs.asdict(report) | {"safe": report.safe}
        lines += [f"fault: {fault}" for fault in report.faults] or ["finite everywhere in the ranges"]
        if report.constant:
            lines.append("constant: no variable has any effect")
        elif report.unused:
            lines.append(f"unused: {', '.join(report.unused)}")
    if equals is not None:
        verdict = record["equivalent"] = symbolic.equivalent(formula, equals, ranges, seconds=seconds)
        words = {True: "equal to", False: "not equal to", None: "not proven equal to, nor different from,"}
        lines.append(f"{words[verdict]} {equals}")
    click.echo(json.dumps(record) if as_json else "\n".join(lines))
