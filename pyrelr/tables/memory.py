"""Tables that a caller already holds: DataFrames, arrays, mappings and lists of rows."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.errors import InputError
from pyrelr.tables.base import Cells, Table
from pyrelr.tables.cells import quoted
from pyrelr.tables.labels import Labels, encode

if TYPE_CHECKING:
    import pandas as pd


class FrameTable(Table):
    """A DataFrame, of which only the columns in use are touched."""

    def __init__(self, frame: "pd.DataFrame", name: str) -> None:
        names = [str(column).strip() for column in np.asarray(frame.columns).tolist()]
        # pandas.read_csv invents these for columns without a name, such as R's row names.
        names = ["" if column.startswith("Unnamed: ") else column for column in names]
        super().__init__(name, names, (), np.arange(1, len(frame) + 1))
        self._frame = frame

    @property
    def index_names(self) -> list[str]:
        return [name for name in self._frame.index.names if isinstance(name, str)]

    def _array(self, index: int) -> Any:
        # A Series for each column costs more than a whole comparison. pandas has a private way
        # round that, which a later version may lose.
        direct = getattr(self._frame, "_get_column_array", None)
        return direct(index) if direct else self._frame.iloc[:, index].array

    def column(self, index: int) -> Cells:
        array = self._array(index)
        if isinstance(array, np.ndarray):
            return array
        if array.dtype.kind in "fiu" and not array.isna().any():
            return array.to_numpy()
        return np.asarray(array.astype(object, copy=False))

    def read(self, numeric: Sequence[int], labelled: Sequence[int]) -> tuple[Floats, list[Labels]]:
        for index in numeric:
            if hasattr(self._array(index), "categories"):
                raise InputError(
                    f"{self.name}, column {self.columns[index]!r} is a factor (categorical), not "
                    "a measurement. Leave it out, or convert it to numbers."
                )
        return super().read(numeric, labelled)

    def _row_name(self, row: int) -> str:
        return f"row {row + 1} (index {quoted(self._frame.index[row])})"


class ArrayTable(Table):
    """A 2-D array. Its columns are called V1, V2 and so on, as in R."""

    def __init__(self, array: np.ndarray, name: str) -> None:
        names = [f"V{index + 1}" for index in range(array.shape[1])]
        super().__init__(name, names, array.T, np.arange(1, len(array) + 1))
        self._array = array

    def read(self, numeric: Sequence[int], labelled: Sequence[int]) -> tuple[Floats, list[Labels]]:
        if self._array.dtype.kind not in "fiu":
            return super().read(numeric, labelled)
        values = self._array.take(numeric, axis=1).astype(np.float64, copy=False)
        return values, [encode(self.column(index), self.name) for index in labelled]


def from_memory(data: Any, name: str) -> Table:
    """Return the table of a DataFrame, a mapping of columns, a 2-D array or a list of rows."""
    # Whoever holds a DataFrame has imported pandas; nobody else should wait for it.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        return FrameTable(data, name)
    if isinstance(data, np.ma.MaskedArray) and data.ndim == 2:
        data = data.tolist()
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {field: data[field] for field in data.dtype.names}
    if isinstance(data, Mapping):
        return _from_columns(data, name)
    if isinstance(data, list | tuple) and data:
        return _from_rows(data, name)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return ArrayTable(np.asarray(data), name)
    shape = f" of shape {data.shape}" if hasattr(data, "shape") else ""
    raise InputError(
        f"{name} must be a table with rows and columns: a DataFrame, the path of a file, a "
        f"mapping of columns, a 2-D array or a list of rows; got {type(data).__name__}{shape}."
    )


def _vector(cells: Any) -> Cells | None:
    if isinstance(cells, list | tuple | range):
        return cells
    if getattr(cells, "ndim", None) != 1:
        return None
    factor_or_masked = hasattr(cells, "cat") or np.ma.isMaskedArray(cells)
    return cells.tolist() if factor_or_masked else np.asarray(cells)


def _equal_vectors(parts: Mapping[Any, Any], kind: str, name: str) -> list[Cells]:
    vectors: list[Cells] = []
    for key, part in parts.items():
        vector = _vector(part)
        if vector is None:
            raise InputError(
                f"{name}, {kind} {quoted(key)} must be a list of cells; got {quoted(part)}. "
                "A table of one row is written [[1.2, 3.4]] or {'a': [1.2], 'b': [3.4]}."
            )
        if vectors and len(vector) != len(vectors[0]):
            raise InputError(
                f"{name}, {kind} {quoted(key)} has {len(vector)} cells, but the first has "
                f"{len(vectors[0])}. Make them equally long."
            )
        vectors.append(vector)
    return vectors


def _from_columns(columns: Mapping[Any, Any], name: str) -> Table:
    names = [str(key).strip() for key in columns]
    return Table(name, names, _equal_vectors(columns, "column", name))


def _from_rows(rows: Sequence[Any], name: str) -> Table:
    if any(hasattr(row, "keys") for row in rows):
        if not all(hasattr(row, "keys") for row in rows):
            raise InputError(f"{name} mixes rows with and without names. Use one kind.")
        records = [dict(row) for row in rows]
        keys = dict.fromkeys(key for record in records for key in record)
        return _from_columns({key: [record.get(key) for record in records] for key in keys}, name)
    # Not through one array, which would turn True into 1 and, beside text, numbers into text.
    columns = list(zip(*_equal_vectors(dict(enumerate(rows, 1)), "row", name), strict=True))
    return Table(name, [f"V{index + 1}" for index in range(len(columns))], columns)
