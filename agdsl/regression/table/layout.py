"""Where a table stands in a text file: its separator, its header and its columns of numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attrs import frozen

from agdsl.errors import DataError
from agdsl.lib.unit import is_physical
from agdsl.regression.table.numerals import is_comment, is_missing, is_number

_SEPARATORS = "\t;|, "  # a tie goes to the earlier one: in "1,5;2,5" the commas are decimal
_SAMPLE = 200
_WORD_WITH_UNIT = re.compile(r"[^\s\"]+(?:\s+[(\[][^)\]]*[)\]])?")


class Row(NamedTuple):
    """Cells as text, and the line on which they start."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def width(self) -> int:
        """The count of cells, without the empty ones that spreadsheets add on the right."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell.strip()), default=0)

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


@frozen
class Layout:
    """Where the names and the data are."""

    names: list[str]  # one for each column, empty where the file gives none
    header_line: int  # 0 where there is no header
    first_line: int  # of the data


def split_rows(lines: Iterable[str], separator: str, *, strict: bool = True) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {line}: cannot be split into cells; check its quotes ({error})") from None


def _split(line: str, separator: str) -> Row:
    try:
        return next(split_rows([line], separator, strict=False))
    except DataError:
        return Row(1, [line])  # reading the table proper reports it, with its line


def find_separator(lines: Sequence[str]) -> str:
    """The separator that turns most of the cells into numbers."""
    sample = [line for line in lines if re.search(r"\d", line) and not is_comment(line)][-_SAMPLE:]
    best, best_share, best_others = _SEPARATORS[0], 0.0, 0
    for separator in _SEPARATORS:
        split = [_split(line, separator) for line in sample]
        rows = [row for row in split if len(row.cells) > 1]
        cells = [cell for row in rows for cell in row.filled]
        numbers = sum(map(is_number, cells))
        if not numbers or 2 * len(rows) < len(sample):
            continue
        share, others = numbers / len(cells), len(cells) - numbers
        # Spaces also cut numbers out of labels such as "Apollo 11", which proves nothing.
        if share > best_share and not (separator == " " and best_share and others >= best_others):
            best, best_share, best_others = separator, share, others
    return best


def find_layout(rows: list[Row], lines: Sequence[str], separator: str, header_line: int | None) -> Layout:
    """Find the header and the first row of data among the opening rows, which are not empty."""
    body = [
        row
        for row in rows
        if row.line > (header_line or 0) and not is_comment(row.cells[0]) and any(map(is_number, row.cells))
    ][:_SAMPLE]
    if not body:
        raise DataError("no row of numbers was found")
    widths = Counter(row.width for row in body)
    width = max(widths, key=lambda width: (widths[width], width))
    numeric = [i for i in range(width) if 2 * sum(is_number(row.cell(i)) for row in body) >= len(body)]
    first = next((row for row in body if all(is_number(row.cell(i)) for i in numeric)), body[0])
    above = [row for row in rows if row.line < first.line]

    if header_line is None:
        header = _find_header(above, lines, separator, numeric, width)
        if header is None:
            _refuse_numbers_that_may_be_names(body)
    elif header_line:
        header = next((row for row in above if row.line == header_line), None)
        if header is None:
            raise DataError(f"line {header_line} is empty, so it cannot be the header")
        header = _as_header(header, lines, separator, width)
    else:
        header = None

    if header is None:
        # Only text can be a title: a row with a gap in it is data, and must be reported.
        start = next((row for row in above if _is_faulty_data(row, numeric, width)), first)
        return Layout([""] * width, 0, start.line)
    if header.width < width and _has_row_names(header, body, width):
        header = Row(header.line, ["", *header.cells])
    elif header.width < width and len(header.cells) < width:
        raise DataError(
            f"line {header.line} has {header.width} names but line {first.line} has {first.width} cells"
            + ("; decimal commas need quotes, or semicolons between the cells" if separator == "," else "")
        )
    below = (row for row in above if row.line > header.line and not _is_units(row))
    names = [" ".join(header.cell(i).split()) for i in range(max(width, header.width))]
    return Layout(names, header.line, next(below, first).line)


def _find_header(
    above: list[Row], lines: Sequence[str], separator: str, numeric: list[int], width: int
) -> Row | None:
    """The last row of names above the data; failing that, the last comment that could be one."""
    plain, commented = [], []
    for row in above:
        names = _as_header(row, lines, separator, width)
        if not is_comment(row.cells[0]):
            # Spaces split a title too, so there only the right count of words makes a header.
            fits = separator != " " or names.width == width or '"' in lines[row.line - 1]
            if fits and len(names.filled) >= min(2, len(numeric)):
                plain.append(names)
        elif names.width == width and (separator != " " or row is above[-1]):
            commented = [names]
    words = [row for row in plain if not _has_numbers(row, numeric) and not all(map(is_missing, row.cells))]
    if len(words) > 1 and _is_units(words[-1]) and words[-2].width == words[-1].width:
        words.pop()
    if commented and not (words and words[-1].width >= width - 1 and len(words[-1].filled) > 1):
        return commented[0]
    years = [row for row in plain if row.width >= width and not _is_faulty_data(row, numeric, width)]
    if words and (words[-1].width >= width or not years):
        return words[-1]
    return years[0] if years else None


def _as_header(row: Row, lines: Sequence[str], separator: str, width: int) -> Row:
    """A header may be commented out, and may not be split as its data is."""
    line = lines[row.line - 1].strip("\r\n")
    readings = [row.cells]
    if is_comment(row.cells[0]):
        line = line.lstrip("# ")
        readings = [[row.cells[0].lstrip("# "), *row.cells[1:]]] if separator != " " else []
        readings += [_split(line, other).cells for other in _SEPARATORS]
    if separator == " " and '"' not in line:
        readings += [re.split(r"\s{2,}|\t", line.strip()), _WORD_WITH_UNIT.findall(line)]
    headers = [Row(row.line, cells) for cells in readings]
    return next((header for header in headers if header.width == width), headers[0])


def _has_numbers(row: Row, numeric: list[int]) -> bool:
    return any(is_number(row.cell(i)) for i in numeric)


def _is_faulty_data(row: Row, numeric: list[int], width: int) -> bool:
    """Tell "1.5,abc" and "7,NA" from a header with a year in it, such as "2020,mass"."""
    cells = [row.cell(i) for i in numeric]
    if is_comment(row.cells[0]) or not all(is_number(cell) or is_missing(cell) for cell in cells):
        return len(row.filled) == width and any(is_number(cell) and not cell.isdigit() for cell in cells)
    return any(cells)


def _is_units(row: Row) -> bool:
    return not all(map(is_missing, row.cells)) and all(
        not is_number(cell) and (cell[0] + cell[-1] in ("()", "[]") or is_physical(cell))
        for cell in row.filled
    )


def _has_row_names(header: Row, body: list[Row], width: int) -> bool:
    """R writes no name above its row names."""
    labels = [row.cell(0) for row in body]
    return len(header.cells) == width - 1 and (counts_rows(labels) or not any(map(is_number, labels)))


def counts_rows(cells: Sequence[str]) -> bool:
    return any(all(cell == str(i) for i, cell in enumerate(cells, start)) for start in (0, 1))


def _refuse_numbers_that_may_be_names(body: list[Row]) -> None:
    """A first row such as 2019,2020,2021 or 0,1,2 above other kinds of number may well be a header."""
    first, *rest = (row.filled for row in body)
    if len(first) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in first):
        return
    numbers = [int(cell) for cell in first]
    years = all(1800 <= number <= 2200 for number in numbers) and len(set(numbers)) == len(numbers)
    positions = len(numbers) > 2 and numbers == list(range(len(numbers)))
    if (years or positions) and not any(cells[0].isdigit() and cells[-1].isdigit() for cells in rest[:1]):
        line = body[0].line
        raise DataError(
            f"line {line} could be names or data: give --header {line} if it names the columns, "
            "or --header 0 if it is data"
        )
