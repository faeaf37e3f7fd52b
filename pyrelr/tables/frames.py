"""`read_table`: a file as a DataFrame."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from pyrelr.arrays import one_of
from pyrelr.errors import InputError
from pyrelr.files import PathLike
from pyrelr.tables.cells import SWAP_MARKS, fold, looks_like_number, marked_numbers, to_numbers
from pyrelr.tables.formats import open_table
from pyrelr.tables.labels import Labels, without_spaces
from pyrelr.tables.measurements import complete_rows, find_columns
from pyrelr.tables.stored import StoredTable

if TYPE_CHECKING:
    import pandas as pd

_MISSING = frozenset(("", "NA", "NaN"))
# Whole numbers that read back exactly as they are written; "01" is not one.
_WHOLE_NUMBERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,17})\n)*+")
# A leading zero, or more digits than a float holds.
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")


def read_table(
    path: PathLike,
    variables: Any = None,
    *,
    source: Any = None,
    replicate: Any = None,
    drop_incomplete: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
) -> "pd.DataFrame":
    """Read CSV, TSV, the output of R's write.table, or an .xlsx, .rda or .rds file.

    Every column is returned, in the file's order, so positions from 1 are those that R gives.
    R's row names become the index.

    Parameters
    ----------
    variables : names, positions from 1, "a,b,c" or "first:last". These columns become floats,
        a cell in them that is not a number is an error, and all other columns stay text.
        If None, each column that holds only numbers becomes numeric, as in R.
    source, replicate : columns of labels, which stay text and may have no gaps.
    drop_incomplete : leave out, with a warning, the rows that lack a variable or a label.
    sheet : the sheet of a workbook, or the object in an .rda file, if there are several.
    decimal : "." or ","; needed only if every number is as ambiguous as 1,234.
    """
    import pandas as pd

    table = open_table(path, sheet)
    if decimal is not None:
        table.decimal = one_of(decimal, "decimal", (".", ","))
    if drop_incomplete and variables is None:
        raise InputError("drop_incomplete needs variables: name the columns that must be filled.")
    chosen, roles = find_columns(table, variables, source, replicate, False, True)
    labelled = [index for index in roles if index is not None]
    numeric = _measured(table, labelled) if variables is None else chosen
    rest = sorted(set(range(len(table.columns))) - {*numeric, *labelled})
    if variables is None and numeric:
        table.decimal = table.decimal_of(numeric)
    values, labels = table.read(numeric, labelled + rest)
    others = dict(zip(rest, labels[len(labelled) :], strict=True))
    checked = [] if variables is None else numeric
    checked_values, labels, kept = complete_rows(
        table,
        checked,
        values[:, : len(checked)],
        labelled,
        labels[: len(labelled)],
        drop_incomplete,
    )
    if variables is None:
        doubtful = [numeric[k] for k in np.flatnonzero(~np.isfinite(values).all(axis=0))]
        others.update(zip(doubtful, table.read([], doubtful)[1] if doubtful else (), strict=True))
    else:
        values = checked_values
    columns: dict[int, Any] = dict(zip(numeric, values.T, strict=True))
    columns.update(zip(labelled, map(Labels.to_array, labels), strict=True))
    for index, column in others.items():
        column = without_spaces(column if kept is None else column.take(kept))[0]
        columns[index] = _inferred(table, index, column) if variables is None else _text(column)
    frame = pd.DataFrame(dict(sorted(columns.items())), copy=False)
    frame.columns = pd.Index(_spelled_as_asked(table, variables, source, replicate))
    if (row_names := table.row_names) is not None:
        frame.index = pd.Index(np.asarray(row_names, object)[slice(None) if kept is None else kept])
    return frame


def _measured(table: StoredTable, labelled: list[int]) -> list[int]:
    """Return the columns that begin like measurements: with decimals, and seldom repeating."""
    head = [cells for _, cells in table.head() if len(cells) >= len(table.columns)]
    found = []
    for index in range(len(table.columns)):
        cells = [row[index] for row in head]
        varied = 2 * len(set(cells)) > len(cells) and any(marked_numbers(cells))
        if varied and index not in labelled and all(map(looks_like_number, cells)):
            found.append(index)
    return found


def _text(column: Labels) -> np.ndarray:
    names = column.names
    return Labels(
        [name or None for name in names] if "" in names else names, column.codes
    ).to_array()


def _inferred(table: StoredTable, index: int, column: Labels) -> np.ndarray:
    """Return a column as numbers if that keeps every two different cells apart; else as text."""
    names = column.names
    if _WHOLE_NUMBERS.fullmatch(joined := "\n".join(names) + "\n") and joined.count("\n") == len(
        names
    ):
        return np.array(names, np.int64)[column.codes]
    filled = [name for name in names if name not in _MISSING]
    if not any(map(looks_like_number, filled[:100])) or any(map(_CODE.fullmatch, filled)):
        return _text(column)
    decimal = table.decimal_of([index])
    numbers = to_numbers(names, decimal)
    if len(np.unique(numbers[np.isfinite(numbers)])) == len(filled):
        return numbers[column.codes]
    if decimal == ",":
        # Beside a "<LOD", the numbers stay text, but text that can be chosen as a variable.
        swapped = [
            name.translate(SWAP_MARKS) if looks_like_number(name) else name for name in names
        ]
        column = Labels(swapped, column.codes)
    return _text(column)


def _spelled_as_asked(table: StoredTable, variables: Any, *labels: Any) -> list[str]:
    """Return the column names so that `frame[variables]` works whatever the file's letter case."""
    asked = variables.split(",") if isinstance(variables, str) else variables
    keys = [*asked, *labels] if isinstance(asked, list | tuple) else labels
    spelling = {fold(key): key.strip() for key in keys if isinstance(key, str)}
    return [spelling.get(fold(name), name) for name in table.columns]
