"""From a path to the reader of its format."""

import csv
from pathlib import Path

import numpy as np

from pyrelr.files import PathLike, reporting_failure, sha256_of
from pyrelr.tables.base import Table


def open_table(path: PathLike) -> Table:
    """Return the table in a CSV file."""
    with reporting_failure("read", path), Path(path).open(newline="") as stream:
        header, *rows = csv.reader(stream)
    cells = list(zip(*rows, strict=True))
    return Table(str(path), header, cells, np.arange(2, len(rows) + 2), sha256_of(path))
