"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import openpyxl

from pyrelr.errors import InputError
from pyrelr.tables import limits
from pyrelr.tables.cells import is_blank, looks_like_number, to_text
from pyrelr.tables.layout import (
    HEAD_ROWS,
    TAIL_ROWS,
    Record,
    refuse_summary_rows,
    require_header,
    used_width,
)
from pyrelr.tables.stored import StoredTable, choose

Row = tuple[int, tuple[Any, ...]]


def read_workbook(content: bytes, name: str, sha256: str, sheet: str | None) -> StoredTable:
    """Return the table on a sheet of an .xlsx file. A formula gives its saved result."""
    try:
        # openpyxl warns of styles and extensions that it would lose on saving.
        with warnings.catch_warnings(action="ignore"):
            rows = _sheet_rows(content, name, sheet)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A damaged file can raise nearly anything.
        raise InputError(
            f"{name} is damaged, or is not an .xlsx workbook ({error}). Save it again, or as CSV."
        ) from None
    width = max(len(cells) for _, cells in rows)
    limits.refuse_above(width * len(rows), limits.MAX_CELLS, "cells", name)

    def as_text(part: list[Row]) -> list[Record]:
        return [Record(row, [*map(to_text, c), *[""] * (width - len(c))]) for row, c in part]

    head = as_text(rows[:HEAD_ROWS])
    index = require_header(name, head)
    header, data = head[index].cells, rows[index + 1 :]
    refuse_summary_rows(name, as_text(data[-TAIL_ROWS:]))
    names = [cell.strip() for cell in header[: used_width(header)]]
    columns = [column[1:] for column in zip_longest(names, *(cells for _, cells in data))]
    numbers = np.array([row for row, _ in data], np.intp)
    return StoredTable(name, names, columns[: len(names)], numbers, sha256)


def _sheet_rows(content: bytes, name: str, sheet: str | None) -> list[Row]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    limits.refuse_expansion(unpacked, len(content), name)
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    pages = [page for page in book.worksheets if sheet or page.sheet_state == "visible"]
    heads = {page.title: list(islice(_rows(page, name), HEAD_ROWS)) for page in pages}
    filled = [title for title, head in heads.items() if head]
    # A sheet of notes, with no number on it, cannot be the one that is meant.
    with_numbers = [
        title
        for title in filled
        if any(looks_like_number(to_text(cell)) for _, cells in heads[title] for cell in cells)
    ]
    title = choose(filled if sheet else with_numbers or filled, sheet, "sheet", name)
    return list(_rows(book[title], name))


def _rows(page: Any, name: str) -> Iterator[Row]:
    # Some programs record a wrong size, which would cut the table short.
    page.reset_dimensions()
    seen = 0
    for row, cells in enumerate(page.iter_rows(values_only=True), 1):
        seen += len(cells)
        limits.refuse_above(seen, limits.MAX_CELLS, "cells", name)
        limits.refuse_above(row, limits.MAX_ROWS, "rows", name)
        if cells.count(None) < len(cells) and not all(map(is_blank, cells)):
            yield row, cells
