"""The way in for every table."""

import os
from typing import Any

from pyrelr.tables.base import Table
from pyrelr.tables.memory import from_memory

__all__ = ["Table", "as_table"]


def as_table(data: Any, name: str) -> Table:
    """Return the `Table` of a path, DataFrame, mapping of columns, 2-D array or list of rows.

    Messages call a file by its path, and any other table `name`.
    """
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        from pyrelr.tables.formats import open_table

        return open_table(data)
    return from_memory(data, name)
