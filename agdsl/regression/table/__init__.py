"""Tables of numbers in text files, read as people save them."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from agdsl.errors import DataError
from agdsl.regression.table.reader import TableReader, find_column

__all__ = ["Table", "find_column", "read_columns", "read_table"]


@frozen(eq=False)
class Table:
    """The inputs and the target that a file holds."""

    X: NDArray[np.float64]
    y: NDArray[np.float64]
    names: list[str]  # of the columns of X
    target: str
    columns: list[str]  # all of the file's, in its order
    notes: list[str]  # what was left out or assumed


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    ignore: Sequence[str] = (),
    header: int | None = None,
    decimal: str | None = None,
) -> Table:
    """Read inputs and a target, by default the last column of numbers.

    Columns are given by name or by number, from 1. `header` is the line of the names (0 for none) and
    `decimal` the decimal mark, for a file that leaves them in doubt.
    """
    with _open(path, header, decimal) as reader:
        names = _names(reader.header)
        ignored = {_by_name_or_number(column, names) for column in ignore}
        kept = [i for i in range(len(names)) if i not in ignored]
        output = _last_quantity(reader, kept) if target is None else _by_name_or_number(target, names)
        inputs = []
        for column in (i for i in kept if i != output):
            problem = reader.why_unusable(column)
            if problem:
                reader.notes.append(f"{reader.label(column)} {problem}, and is left out")
            else:
                inputs.append(column)
        if not inputs:
            raise DataError(f"there is no column of numbers beside the target, {reader.label(output)}")
        _refuse_twins(names, [*inputs, output])
        if not reader.has_header:
            reader.notes.append(f"there is no header, so the columns are named x1 to x{len(names)}")
        values = reader.read([*inputs, output])
    return Table(
        values[:, :-1], values[:, -1], [names[i] for i in inputs], names[output], names, reader.notes
    )


def read_columns(
    path: str | os.PathLike[str],
    wanted: Sequence[str],
    orders: Sequence[Sequence[str]],
    *,
    header: int | None = None,
    decimal: str | None = None,
) -> tuple[NDArray[np.float64], list[str]]:
    """Read the columns of these names, and say what was skipped.

    A file without a header is taken to have the first of `orders` that has as many columns.
    """
    with _open(path, header, decimal, wanted) as reader:
        names = _names(reader.header)
        if not reader.has_header:
            fitting = [order for order in orders if len(order) == len(names)]
            if not fitting:
                expected = " or ".join(map(str, sorted({len(order) for order in orders})))
                raise DataError(f"a table without a header needs {expected} columns here, not {len(names)}")
            names = list(fitting[0])
            reader.notes.append(f"there is no header, so the columns are taken as {', '.join(names)}")
        _refuse_twins(names, [i for i, name in enumerate(names) if name in wanted])
        columns = [find_column(name, names) for name in wanted]
        for name, column in zip(wanted, columns, strict=True):
            # A column T must not stand in for a missing column t.
            if names[column] != name and any(names[column] in order for order in orders):
                raise DataError(f"there is no column {name!r}")
        return reader.read(columns), reader.notes


@contextmanager
def _open(
    path: str | os.PathLike[str], header: int | None, decimal: str | None, wanted: Sequence[str] = ()
) -> Iterator[TableReader]:
    if decimal not in (None, ".", ","):
        raise DataError(f"the decimal mark is '.' or ',', not {decimal!r}")
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            yield TableReader(file, header, decimal, wanted)
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def _last_quantity(reader: TableReader, columns: Sequence[int]) -> int:
    for column in reversed(columns):
        if reader.is_blank(column):  # a target that was not filled in, or remarks that nobody made?
            raise DataError(f"the last column, {reader.label(column)}, has no values; give --target")
        if not reader.why_unusable(column):
            return column
    raise DataError("no column of numbers is left for the target")


def _names(header: Sequence[str]) -> list[str]:
    return [name or f"x{i}" for i, name in enumerate(header, 1)]


def _by_name_or_number(column: str, names: Sequence[str]) -> int:
    numbers = [str(i + 1) for i in range(len(names))]
    return numbers.index(column) if column not in names and column in numbers else find_column(column, names)


def _refuse_twins(names: Sequence[str], used: Sequence[int]) -> None:
    for name, count in Counter(names[i] for i in used).items():
        if count > 1:
            first, second, *_ = (i + 1 for i in sorted(used) if names[i] == name)
            raise DataError(f"columns {first} and {second} are both named {name!r}")
