"""What the tables of all file formats share: text labels, and a decimal mark to be found."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.errors import InputError
from pyrelr.tables.base import Cells, Table
from pyrelr.tables.cells import all_quoted, fold, quoted, to_numbers, to_text
from pyrelr.tables.labels import Labels, encode
from pyrelr.tables.layout import HEAD_ROWS, Record, decimal_mark


class StoredTable(Table):
    """A table from a file.

    Attributes
    ----------
    decimal : the mark of numbers that are held as text, or None to find it from them.
    row_names : R's row names, which are not a column; None if there are none.
    """

    decimal: str | None = None
    usual_decimal = "."

    @cached_property
    def row_names(self) -> Cells | None:
        return None

    @cached_property
    def head(self) -> list[Record]:
        """The first rows of data; only text cells are filled in."""
        columns = [self.column(index)[:HEAD_ROWS] for index in range(len(self.columns))]
        return [
            Record(int(row), [cell if isinstance(cell, str) else "" for cell in cells])
            for row, *cells in zip(self.rows[:HEAD_ROWS], *columns, strict=True)
        ]

    def begins_like_measurements(self, index: int) -> bool:
        """Say whether a column starts with fractions that could hardly be labels."""
        cells = self.column(index)[:HEAD_ROWS]
        return any(isinstance(cell, float) and not cell.is_integer() for cell in cells)

    def decimal_of(self, numeric: Sequence[int]) -> str:
        """Return the decimal mark of these columns."""
        columns = {index: self.columns[index] for index in numeric}
        return self.decimal or decimal_mark(self.name, self.head, columns, self.usual_decimal)

    def read(self, numeric: Sequence[int], labelled: Sequence[int]) -> tuple[Floats, list[Labels]]:
        decimal = self.decimal_of(numeric)
        values = np.empty((len(self), len(numeric)))
        for position, index in enumerate(numeric):
            values[:, position] = to_numbers(self.column(index), decimal)
        return values, [_as_text(self.column(index)) for index in labelled]


def choose(names: list[str], wanted: str | None, kind: str, file: str) -> str:
    """Return the name of the sheet or the object to read, which is never a guess."""
    if not names:
        raise InputError(f"{file} holds no {kind} with data.")
    found = names if wanted is None else [name for name in names if name == wanted]
    found = found or [name for name in names if fold(name) == fold(str(wanted))]
    if len(found) == 1:
        return found[0]
    if wanted is not None:
        raise InputError(f"{file} holds no {kind} {quoted(wanted)}; it has {all_quoted(names)}.")
    raise InputError(
        f"{file} holds more than one {kind}: {all_quoted(names)}. Save the right one in a file "
        f"of its own, or give read_table its name, as in sheet={quoted(names[0])}."
    )


def _as_text(cells: Cells) -> Labels:
    # A sheet mixes types, and True equals 1 until both are text.
    typed = isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu"
    labels = encode(cells if typed else [to_text(cell) for cell in cells])
    return labels.renamed([to_text(name) for name in labels.names])
