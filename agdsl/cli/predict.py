"""`agdsl predict`"""

from pathlib import Path

import click

from agdsl.cli.columns import FILE, decimal_option, header_option, show_notes


@click.command("predict")
@click.argument("result", type=FILE)
@click.argument("table", type=FILE, required=False)
@click.option("--data", type=FILE, help="The table, if it is not given as an argument.")
@click.option("--size", type=int, help="Use the front's formula of this size, not the pick.")
@header_option
@decimal_option
def command(
    result: Path,
    table: Path | None,
    data: Path | None,
    size: int | None,
    header: int | None,
    decimal: str | None,
) -> None:
    """Apply a saved formula to new data, and print one value for each row.

    RESULT is the file from `agdsl run --data ... --save`, or the output of its --json.
    """
    import numpy as np

    from agdsl.formula import parse
    from agdsl.regression.saved import load_result
    from agdsl.regression.table import read_columns

    path = table or data
    if path is None or (table and data):
        raise click.UsageError("give one table: agdsl predict RESULT TABLE")
    saved = load_result(result, size)
    model = saved.model
    used = [model.labels[model.names.index(name)] for name in parse(model.formula, model.names).variables]
    wanted = used or list(model.labels[:1])  # a constant needs a column too, to count the rows
    orders = [saved.columns, [name for name in saved.columns if name != saved.target], model.labels]
    X, notes = read_columns(path, wanted, orders, header=header, decimal=decimal)
    predictions = model.predict(dict(zip(wanted, X.T, strict=True)))

    for label, column in zip(used, X.T, strict=False):
        low, high = saved.ranges[label]
        outside = np.count_nonzero((column < low) | (column > high))
        if outside:
            notes.append(f"{label!r} is outside the searched range, {low:g} to {high:g}, in {outside} row(s)")
    undefined = np.count_nonzero(~np.isfinite(predictions))
    if undefined:
        notes.append(f"the formula is not finite in {undefined} row(s)")
    show_notes(path, notes)
    click.echo("\n".join(map(repr, predictions.tolist())))
