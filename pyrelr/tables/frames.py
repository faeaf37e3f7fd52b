"""`read_table`: a file as a DataFrame."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from pyrelr.arrays import Ints, one_of
from pyrelr.errors import InputError
from pyrelr.files import PathLike
from pyrelr.tables.cells import SWAP_MARKS, fold, looks_like_number, mark_of, to_numbers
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
    numeric, roles = find_columns(table, variables, source, replicate, False, True)
    labelled = [index for index in roles if index is not None]
    if variables is None:
        columns, kept = _inferred_columns(table, labelled), None
    else:
        columns, kept = _chosen_columns(table, numeric, labelled, drop_incomplete)
    frame = pd.DataFrame(dict(sorted(columns.items())), copy=False)
    frame.columns = pd.Index(_spelled_as_asked(table, variables, source, replicate))
    if table.row_names is not None:
        row_names = np.asarray(table.row_names, object)
        frame.index = pd.Index(row_names if kept is None else row_names[kept])
    return frame


def _chosen_columns(
    table: StoredTable, numeric: list[int], labelled: list[int], drop: bool
) -> tuple[dict[int, np.ndarray], Ints | None]:
    """Return the variables as checked floats and the rest as text, and the rows that are kept."""
    rest = sorted(set(range(len(table.columns))) - {*numeric, *labelled})
    values, texts = table.read(numeric, labelled + rest)
    labels, others = texts[: len(labelled)], texts[len(labelled) :]
    values, labels, kept = complete_rows(table, numeric, values, labelled, labels, drop)
    others = [without_spaces(other if kept is None else other.take(kept))[0] for other in others]
    columns = [*values.T, *map(_text, labels + others)]
    return dict(zip(numeric + labelled + rest, columns, strict=True)), kept


def _inferred_columns(table: StoredTable, labelled: list[int]) -> dict[int, np.ndarray]:
    """Return the labels as checked text, and each other column as what it holds."""
    free = [index for index in range(len(table.columns)) if index not in labelled]
    # Reading plain measurements as text first would give the same, only slowly.
    numeric = list(filter(table.begins_like_measurements, free))
    rest = sorted(set(free) - set(numeric))
    if numeric:
        table.decimal = table.decimal_of(numeric)
    values, texts = table.read(numeric, labelled + rest)
    labels = complete_rows(table, [], values[:, :0], labelled, texts[: len(labelled)], False)[1]
    columns = dict(zip(numeric + labelled, [*values.T, *map(_text, labels)], strict=True))
    others = texts[len(labelled) :]
    if faulty := [numeric[k] for k in np.flatnonzero(~np.isfinite(values).all(axis=0)).tolist()]:
        others += table.read([], faulty)[1]
    for index, other in zip(rest + faulty, others, strict=True):
        columns[index] = _inferred(table, index, without_spaces(other)[0])
    return columns


def _text(column: Labels) -> np.ndarray:
    return Labels([name or None for name in column.names], column.codes).to_array()


def _inferred(table: StoredTable, index: int, column: Labels) -> np.ndarray:
    """Return a column as numbers if that keeps every two different cells apart; else as text."""
    names = column.names
    joined = "\n".join(names) + "\n"
    if _WHOLE_NUMBERS.fullmatch(joined) and joined.count("\n") == len(names):
        return np.fromiter(map(int, names), np.int64, len(names))[column.codes]
    filled = [name for name in names if name not in _MISSING]
    if not any(map(looks_like_number, filled[:100])) or any(map(_CODE.fullmatch, filled)):
        return _text(column)
    decimal = table.decimal_of([index])
    numbers = to_numbers(names, decimal)
    # Compared as bits, because rounded measurements hold both 0.00 and -0.00.
    if len(np.unique(numbers[np.isfinite(numbers)].view(np.int64))) == len(filled):
        return numbers[column.codes]
    if decimal == ",":
        # Beside a "<LOD" the numbers stay text, but text that can still be chosen as a variable.
        names = [name.translate(SWAP_MARKS) if mark_of(name) else name for name in names]
    return _text(Labels(names, column.codes))


def _spelled_as_asked(table: StoredTable, variables: Any, *labels: Any) -> list[str]:
    """Return the column names so that `frame[variables]` works whatever the file's letter case."""
    asked = variables.split(",") if isinstance(variables, str) else variables
    keys = [*asked, *labels] if isinstance(asked, list | tuple) else labels
    spelling = {fold(key): key.strip() for key in keys if isinstance(key, str)}
    return [spelling.get(fold(name), name) for name in table.columns]
