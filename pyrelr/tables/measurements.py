"""The checked measurements and labels of a table."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pyrelr.arrays import MAX_MAGNITUDE, Bools, Floats, Ints, as_flag
from pyrelr.errors import InputError, PyrelrWarning
from pyrelr.tables.base import Table
from pyrelr.tables.cells import all_quoted, quoted
from pyrelr.tables.columns import ColumnFinder
from pyrelr.tables.faults import incomplete_rows, refuse_column_sums
from pyrelr.tables.labels import Labels, refuse_lookalikes, without_spaces

__all__ = ["Labels", "Measurements", "select"]


@dataclass(frozen=True, eq=False)
class Measurements:
    """N complete rows of p variables.

    Attributes
    ----------
    name : what messages call the table.
    variables : the names as the table spells them.
    values : shape (N, p), finite, in C order; never a view of the caller's data.
    source, replicate : each row's labels, or None.
    rows : shape (N,), the rows' numbers as their user sees them.
    sha256 : of the file, or None if the table came from memory.
    dropped : the numbers of the incomplete rows that were left out.
    """

    name: str
    variables: tuple[str, ...]
    values: Floats
    source: Labels | None
    replicate: Labels | None
    rows: Ints
    sha256: str | None = None
    dropped: tuple[int, ...] = ()


def select(
    table: Table,
    variables: Any,
    *,
    source: Any = None,
    replicate: Any = None,
    labels_optional: bool = False,
    positions: bool = False,
    log10: bool = False,
    drop_incomplete: bool = False,
) -> Measurements:
    """Return the measurements in some columns of `table`, or say which cell is at fault.

    Parameters
    ----------
    variables : a name, a list of names, "a,b,c" or "first:last".
    source, replicate : the columns of labels.
    labels_optional : a column of labels that the table lacks gives None instead of an error.
    positions : also allow R's positions from 1, and `variables=None` for every named column
        that holds no labels.
    log10 : take logarithms, and refuse values of 0 or less.
    drop_incomplete : leave out, with a warning, the rows that lack a value or a label.
    """
    numeric, roles = find_columns(table, variables, source, replicate, labels_optional, positions)
    if not numeric:
        raise InputError(
            f"No variables are chosen from {table.name}. Name the columns that hold "
            f"measurements; it has {all_quoted(table.columns) or 'none'}."
        )
    labelled = [index for index in roles if index is not None]
    drop_incomplete = as_flag(drop_incomplete, "drop_incomplete")
    values, labels = table.read(numeric, labelled)
    values, labels, kept = complete_rows(table, numeric, values, labelled, labels, drop_incomplete)
    if as_flag(log10, "log10"):
        if values.min() <= 0:
            row, position = np.argwhere(values <= 0)[0]
            place = table.place(row if kept is None else kept[row], numeric[position])
            raise InputError(
                f"{place}: {values[row, position]:g} has no logarithm. log10 needs values above "
                "0; leave it off if the values are logarithms already."
            )
        np.log10(values, out=values)
    labels_of = dict[int | None, Labels](zip(labelled, labels, strict=True))
    return Measurements(
        table.name,
        tuple([table.columns[index] for index in numeric]),
        values,
        labels_of.get(roles[0]),
        labels_of.get(roles[1]),
        table.rows if kept is None else table.rows[kept],
        table.sha256,
        () if kept is None else tuple(np.delete(table.rows, kept).tolist()),
    )


def find_columns(
    table: Table, variables: Any, source: Any, replicate: Any, optional: bool, positions: bool
) -> tuple[list[int], list[int | None]]:
    """Return the columns of the variables, and those of the source and the replicate."""
    finder = ColumnFinder(table, positions)
    numeric = [] if variables is None else finder.many(variables)
    roles: list[int | None] = []
    for role, key in (("source", source), ("replicate", replicate)):
        if key is None:
            roles.append(None)
            continue
        taken = [index for index in numeric + roles if index is not None]
        index = finder.optional(key, taken) if optional else finder.one(key)
        if index is not None and index in taken:
            other = "one of the variables" if index in numeric else "the source"
            raise InputError(
                f"{table.name}, column {quoted(table.columns[index])} cannot be both the {role} "
                f"and {other}. Give each its own column."
            )
        roles.append(index)
    if variables is None and positions:
        numeric = [i for i, name in enumerate(table.columns) if name and i not in roles]
    return numeric, roles


def complete_rows(
    table: Table,
    numeric: Sequence[int],
    values: Floats,
    labelled: Sequence[int],
    labels: list[Labels],
    drop: bool,
) -> tuple[Floats, list[Labels], Ints | None]:
    """Check what `table.read` gave; return it and, if any rows were dropped, those kept."""
    if not len(values):
        raise InputError(f"{table.name} has no rows of data.")
    incomplete: Bools | None = None
    # NaN fails these comparisons too.
    if values.size and not (values.min() >= -MAX_MAGNITUDE and values.max() <= MAX_MAGNITUDE):
        incomplete = incomplete_rows(table, numeric, values, drop)
    elif table.sha256 and not labels:
        refuse_column_sums(table, values)
    # Whole numbers have no spaces, gaps or letter case, and are the usual labels in a hot loop.
    textual = [k for k, column in enumerate(labels) if set(map(type, column.names)) != {int}]
    for k in textual:
        labels[k], missing = without_spaces(labels[k])
        if len(missing) and not drop:
            raise InputError(
                f"{table.place(missing[0], labelled[k])}: the label is missing. Give every row "
                "its label, or leave such rows out with drop_incomplete (--drop-incomplete)."
            )
        if len(missing):
            incomplete = np.zeros(len(values), bool) if incomplete is None else incomplete
            incomplete[missing] = True
        refuse_lookalikes(labels[k], partial(table.place, column=labelled[k]))
    if incomplete is None:
        return values, labels, None
    if incomplete.all():
        raise InputError(f"{table.name} has no complete row. Check the choice of variables.")
    dropped = table.rows[incomplete].tolist()
    warnings.warn(
        f"{table.name}: dropped {len(dropped):,} incomplete "
        f"{'row' if len(dropped) == 1 else 'rows'}: {all_quoted(dropped, 1000)}.",
        PyrelrWarning,
        stacklevel=3,
    )
    kept = np.flatnonzero(~incomplete)
    return values[kept], [column.take(kept) for column in labels], kept
