"""One pass over a text file, turning chosen columns into numbers."""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from agdsl.errors import DataError
from agdsl.regression.table.layout import Row, counts_rows, find_layout, find_separator, split_rows
from agdsl.regression.table.numerals import (
    fault,
    is_comment,
    is_missing,
    is_number,
    marks_that_fit,
    read_numbers,
)

MAX_COLUMNS = 10_000
_MAX_LINE = 1_000_000
_OPENING_LINES = 1000  # the header is among these
_BLOCK_CELLS = 20_000  # held as text at one time
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|mean|average|median):?")
_LABEL = re.compile(r"\D*$|[^\W\d]|\d{1,4}([-/.])\d\d?\1\d|\d\d?:\d\d")  # words, dates and times
_UNIT_SUFFIX = re.compile(r"\s*[(\[].*")


class TableReader:
    """An open table. `notes` gathers all that was left out or assumed."""

    def __init__(
        self, file: TextIO, header_line: int | None, decimal: str | None, wanted: Sequence[str]
    ) -> None:
        lines = _bounded_lines(file)
        opening = list(islice(lines, _OPENING_LINES))
        # Under a lone name, 1,5 is one number and not two.
        alone = len(wanted) == 1 and wanted[0] in (line.strip(' "\n') for line in opening)
        self._separator = "\t" if alone else find_separator(opening)
        self._decimal = decimal
        rows = split_rows(chain(opening, lines), self._separator)
        head = [row for row in islice(rows, len(opening)) if row.filled]
        sample = [row for row in head if row.line <= len(opening)]
        if any(len(row.cells) > MAX_COLUMNS and row.width > MAX_COLUMNS for row in sample):
            raise DataError(f"a table has at most {MAX_COLUMNS:,} columns")
        layout = find_layout(sample, opening, self._separator, header_line)

        self.header = layout.names
        self.has_header = bool(layout.header_line)
        self.notes: list[str] = []
        self._skipped = [r.line for r in head if r.line < layout.first_line and r.line != layout.header_line]
        data = [row for row in head if row.line >= layout.first_line]
        self._sample = [row for row in data if not is_comment(row.cells[0]) and len(row.filled) > 1] or data
        self._rows = chain(data, rows)

    def label(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({self.header[column]!r})" if self.header[column] else "")

    def is_blank(self, column: int) -> bool:
        return all(is_missing(row.cell(column)) for row in self._sample)

    def why_unusable(self, column: int) -> str | None:
        """Why the column is no quantity. One of cells such as "5 kg" is meant as one, and fails when read."""
        cells = [row.cell(column) for row in self._sample]
        if self.is_blank(column):
            return "has no values"
        if all(_LABEL.match(cell) for cell in cells):
            return "holds text"
        if self.has_header and column == 0 and self.header[0] in ("", "#") and counts_rows(cells):
            return "numbers the rows"
        return None

    def read(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """The chosen columns, as an array of rows."""
        blocks = [self._convert(block, columns) for block in self._blocks()]
        if self._skipped:
            shown = ", ".join(map(str, self._skipped[:5])) + (", ..." if len(self._skipped) > 5 else "")
            verb = "line {} is" if len(self._skipped) == 1 else "lines {} are"
            self.notes.append(f"{verb.format(shown)} text outside the data, and skipped")
        return np.concatenate(blocks)

    def _blocks(self) -> Iterator[list[Row]]:
        rows = self._data_rows()
        while block := list(islice(rows, max(100, _BLOCK_CELLS // len(self.header)))):
            yield block

    def _data_rows(self) -> Iterator[Row]:
        """Rows of the header's width. Text after the last of them is a footnote."""
        width = len(self.header)
        footnotes: list[Row] = []
        for row in self._rows:
            cells = row.cells
            if len(cells) != width or not cells[-1].strip() or "#" in cells[0]:
                if not row.filled:
                    continue
                if is_comment(cells[0]):
                    self._skipped.append(row.line)
                    continue
                if self._is_prose(row):
                    footnotes.append(row)
                    continue
                if row.width > width:
                    raise DataError(
                        f"line {row.line} has {row.width} cells, but the table has {width} columns"
                    )
                row = Row(row.line, (cells + [""] * width)[:width])
            if footnotes:
                text = " ".join(footnotes[0].filled)[:40]
                raise DataError(f"line {footnotes[0].line}: {text!r} stands between rows of numbers")
            yield row
        self._skipped += [row.line for row in footnotes]

    def _is_prose(self, row: Row) -> bool:
        filled = row.filled
        if is_number(filled[0]) or is_missing(filled[0]):
            return False
        return 2 * sum(map(is_number, filled)) < len(filled) and not is_number(row.cell(len(self.header) - 1))

    def _convert(self, block: list[Row], columns: Sequence[int]) -> NDArray[np.float64]:
        cells = list(zip(*(row.cells for row in block), strict=True))
        mark = self._decimal or self._find_decimal_mark(block, columns)
        values = np.column_stack([read_numbers(cells[column], mark) for column in columns])
        if not np.isfinite(values).all():
            index, position = np.argwhere(~np.isfinite(values))[0]
            row, column = block[index], columns[position]
            cause = fault(row.cells[column], mark)
            if not any(map(is_number, cells[column])):
                cause += f"; --ignore {self.header[column] or column + 1!r} leaves the column out"
            raise DataError(f"{self._place(row, column)}: {cause}")
        for column in set(range(len(cells))).difference(columns):
            self._refuse_summaries(block, column, cells[column])
        return values

    def _refuse_summaries(self, block: list[Row], column: int, labels: Sequence[str]) -> None:
        """With its label left out, a spreadsheet's row of totals would pass for an observation."""
        for label in set(labels):
            if _SUMMARY.fullmatch(label.strip()) and labels.count(label) == 1:
                place = self._place(block[labels.index(label)], column)
                raise DataError(f"{place}: a {label!r} row is no observation; delete it or start it with #")

    def _find_decimal_mark(self, block: list[Row], columns: Sequence[int]) -> str:
        """The first number that can be read only one way settles the mark for the whole file."""
        marked = [(row, i) for row in block for i in columns if "." in row.cells[i] or "," in row.cells[i]]
        usual = "," if self._separator == ";" else "."
        doubtful = None
        for row, column in marked:
            cell = row.cell(column)
            marks = marks_that_fit(cell)
            if len(marks) == 1:
                self._decimal = marks[0]
                return marks[0]
            if marks and not doubtful and (usual not in cell or self._looks_grouped(block, column, cell)):
                doubtful = f"{self._place(row, column)}: {cell!r}"
        if doubtful:
            raise DataError(
                f"{doubtful} could be a fraction or thousands; "
                "give the decimal mark with --decimal . or --decimal ,"
            )
        if marked:
            self._decimal = usual
        return usual

    def _looks_grouped(self, block: list[Row], column: int, cell: str) -> bool:
        """Whoever writes 750 without decimals would not pad 1.2 to 1.200."""
        if self._separator == "," or not cell.endswith("0"):
            return False
        return any(row.cell(column).lstrip("-").isdigit() and row.cell(column) != "0" for row in block)

    def _place(self, row: Row, column: int) -> str:
        return f"row {row.line}, {self.label(column)}"


def find_column(wanted: str, names: Sequence[str]) -> int:
    """The column of that name. Letter case and a unit in brackets count only to tell two apart."""
    bare = [_UNIT_SUFFIX.sub("", name) for name in names]
    for exact, spellings in product((True, False), (names, bare)):
        found = [
            i
            for i, name in enumerate(spellings)
            if name == wanted or (not exact and name.lower() == wanted.lower())
        ]
        if len(found) == 1:
            return found[0]
    close = difflib.get_close_matches(wanted, names, n=1)
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed}"
    raise DataError(f"there is no column {wanted!r}; {hint}")


def _bounded_lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_MAX_LINE):
        if len(line) == _MAX_LINE:
            raise DataError(f"a line has at most {_MAX_LINE:,} characters")
        yield line
