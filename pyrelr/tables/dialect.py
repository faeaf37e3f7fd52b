"""How a text file is split into cells: its separator, its header and R's row names."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from pyrelr.errors import InputError
from pyrelr.tables import limits
from pyrelr.tables.cells import looks_like_number, mark_of
from pyrelr.tables.layout import (
    HEAD_ROWS,
    Record,
    find_header,
    require_header,
    used_width,
    usual_width,
)

# In order of preference: a comma or a space is more often part of a cell than a tab is.
_SEPARATORS = "\t;|, "


@dataclass(frozen=True)
class Dialect:
    """The layout of a text file."""

    separator: str
    columns: list[str]
    row_names: bool  # each row begins with a cell that the header does not count
    fields: int  # the cells in a row, row name and empty ones at the end included
    first_line: int  # of the data, counted from 1
    head: list[Record]  # the first rows of data

    @property
    def width(self) -> int:
        """The cells of a row that may be filled."""
        return len(self.columns) + self.row_names


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    """Yield the lines of `text` from `start` on, with their ends, and without copying it all."""
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[Record, int]]:
    """Yield every row, empty or not, and the number of the line after it."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    if separator in " \t":
        # write.table puts a backslash before a quote within a cell.
        lines = (line.replace('\\"', '""') for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    row = first
    for cells in reader:
        after = first + reader.line_num
        yield Record(row, cells), after
        row = after


def find_dialect(text: str, name: str) -> Dialect:
    """Return the layout under which the top of `text` makes the most sense."""
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    best: tuple[tuple[bool, int], str] | None = None
    top = text[: text.find("\n", 2**16) + 1 or len(text)]
    for separator in [mark for mark in _SEPARATORS if mark in top] or [","]:
        records = [record for record, _ in _first_rows(text, separator, 40, name)]
        if records:
            merit = _merit(records)
            if best is None or merit > best[0]:
                best = merit, separator
    if best is None:
        raise InputError(f"{name} holds no table: its rows are empty, or a quote is never closed.")
    separator = best[1]
    rows = _first_rows(text, separator, HEAD_ROWS, name)
    records = [record for record, _ in rows]
    index = require_header(name, records)
    header, data = records[index].cells, records[index + 1 :]
    columns = [cell.strip() for cell in header[: used_width(header)]]
    fields = usual_width(data) if data else len(columns)
    row_names = fields == len(header) + 1 and _has_row_names(text, separator, data, fields)
    fields = max(fields, len(columns) + row_names)
    return Dialect(separator, columns, row_names, fields, rows[index][1], data)


def _first_rows(text: str, separator: str, count: int, name: str) -> list[tuple[Record, int]]:
    rows: list[tuple[Record, int]] = []
    cells = 0
    try:
        for record, after in islice(split(_short_lines(text, name), separator), 100 * count):
            if used_width(record.cells):
                limits.refuse_above(len(record.cells), limits.MAX_COLUMNS, "columns", name)
                rows.append((record, after))
                cells += len(record.cells)
            if len(rows) == count or (cells > 100_000 and len(rows) >= 20):
                break
    except csv.Error:
        pass  # Perhaps the wrong separator. If not, reading the data will name the row.
    return rows


def _short_lines(text: str, name: str) -> Iterator[str]:
    for line in lines_of(text):
        limits.refuse_above(len(line), 100 * limits.MAX_COLUMNS, "characters in a row", name)
        yield line


def _merit(records: list[Record]) -> tuple[bool, int]:
    """Rate one way to split: does the header fit the rows, and how many numbers appear?"""
    width = usual_width(records)
    rows = [cells for _, cells in records if len(cells) == width]
    numbers = sum(looks_like_number(cell) for cells in rows for cell in cells)
    index = find_header(records)
    header = [] if index is None else records[index].cells
    fits = len(header) >= max(width - 1, 2) and numbers > 0
    return fits, numbers or -(width == 1)


def _has_row_names(text: str, separator: str, data: list[Record], fields: int) -> bool:
    """Say whether rows with one cell more than the header begin with R's row names."""
    rows = [cells for _, cells in data if len(cells) == fields]
    firsts = [cells[0] for cells in rows]
    if not any(cells[-1].strip() for cells in rows) or len(set(firsts)) < len(firsts):
        return False
    if next(islice(lines_of(text), data[0].row - 1, None)).lstrip().startswith('"'):
        return True
    # Between commas, the extra cell is more likely half of a number with a decimal comma.
    return separator != "," and not any(map(mark_of, firsts))
