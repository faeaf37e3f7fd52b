"""Data frames and matrices in R's .rda, .RData and .rds files."""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from rdata.conversion import convert
from rdata.parser import DEFAULT_ALTREP_MAP, RObjectType, parse_data

from pyrelr.errors import InputError
from pyrelr.tables import limits
from pyrelr.tables.base import Cells
from pyrelr.tables.cells import to_text
from pyrelr.tables.stored import StoredTable, choose

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_NUMERIC = (RObjectType.REAL, RObjectType.INT)


def read_r_data(content: bytes, name: str, sha256: str, wanted: str | None) -> StoredTable:
    """Return a data frame or a matrix that R saved. No R code in the file is run."""
    try:
        # rdata warns when it meets a class that it does not know, or has to assume an encoding.
        with warnings.catch_warnings(action="ignore"):
            return _Reader(name).table(_unpacked(content, name), sha256, wanted)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A damaged file can raise nearly anything.
        raise InputError(
            f"{name} is damaged, or is not an R data file that pyrelr can read "
            f"({type(error).__name__}). In R, save the data frame alone with saveRDS or write.csv. "
            "Unpack a compressed text file first."
        ) from None


def _unpacked(content: bytes, name: str) -> bytes:
    """Unpack here, because rdata would do so without a limit."""
    if content[:2] not in _UNPACKERS:
        return content
    target = io.BytesIO()
    with _UNPACKERS[content[:2]](io.BytesIO(content)) as stream:
        while piece := stream.read(2**22):
            target.write(piece)
            limits.refuse_expansion(target.tell(), len(content), name)
    if target.getvalue()[:2] in _UNPACKERS:
        raise ValueError("packed twice")
    return target.getvalue()


class _Reader:
    """Walks rdata's parse tree. Its own conversion merges columns that share a name."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._generated = 0
        self._encoding = "utf_8"

    def table(self, content: bytes, sha256: str, wanted: str | None) -> StoredTable:
        guarded = dict.fromkeys((b"compact_intseq", b"compact_realseq"), self._sequence)
        parsed = parse_data(content, altrep_constructor_dict={**DEFAULT_ALTREP_MAP, **guarded})
        self._encoding = parsed.extra.encoding or self._encoding
        top = parsed.object
        objects = dict(self._pairs(top)) if top.info.type is RObjectType.LIST else {"": top}
        tables = {key: node for key, node in objects.items() if self._is_table(node)}
        node = tables[choose(list(tables), wanted, "data frame or matrix", self._name)]
        attributes = dict(self._pairs(node.attributes))
        if "dim" in attributes:
            rows, width = attributes["dim"].value.tolist()
            limits.refuse_above(width, limits.MAX_COLUMNS, "columns", self._name)
            cells = self._cells(node)
            columns = [cells[i * rows : (i + 1) * rows] for i in range(width)]
            both = attributes["dimnames"].value if "dimnames" in attributes else (None, None)
            row_names, names = map(self._text, both)
            names = names or [f"V{i + 1}" for i in range(width)]
        else:
            columns = [self._cells(column) for column in node.value]
            names = self._text(attributes.get("names"))
            row_names = self._text(attributes.get("row.names"))
            rows = max(map(len, columns), default=0)
        limits.refuse_above(len(columns), limits.MAX_COLUMNS, "columns", self._name)
        if len(names) != len(columns) or any(len(column) != rows for column in columns):
            raise InputError(
                f"{self._name} has a column that is itself a matrix or a table. In R, flatten it "
                "with do.call(data.frame, x) and save it again."
            )
        header = [to_text(name).strip() for name in names]
        table = StoredTable(self._name, header, columns, np.arange(1, rows + 1), sha256)
        table.row_names = row_names if row_names and len(row_names) == rows else None
        return table

    def _sequence(self, state: Any) -> Any:
        """R stores 1:n in a few bytes, whatever n is."""
        self._generated += int(state.value[0])
        limits.refuse_above(int(state.value[0]), limits.MAX_ROWS, "rows", self._name)
        limits.refuse_above(self._generated, limits.MAX_CELLS, "cells", self._name)
        return DEFAULT_ALTREP_MAP[b"compact_intseq"](state)

    def _pairs(self, node: Any) -> Iterator[tuple[str, Any]]:
        while node is not None and node.info.type is RObjectType.LIST:
            value, rest = node.value
            yield str(convert(node.tag, default_encoding=self._encoding)), value
            node = rest

    def _is_table(self, node: Any) -> bool:
        attributes = dict(self._pairs(node.attributes))
        if node.info.type is RObjectType.VEC:
            return "data.frame" in self._text(attributes.get("class"))
        atomic = node.info.type in (*_NUMERIC, RObjectType.STR)
        return atomic and "dim" in attributes and len(attributes["dim"].value) == 2

    def _text(self, node: Any) -> list[str | None]:
        """Return the strings of a character vector, with None for NA; else nothing."""
        if node is None or node.info.type is not RObjectType.STR:
            return []
        known: dict[bytes | None, str | None] = {None: None}
        for item in node.value:
            if item.value not in known:
                known[item.value] = convert(item, default_encoding=self._encoding)
        return [known[item.value] for item in node.value]

    def _cells(self, node: Any) -> Cells:
        if node.info.type is RObjectType.STR:
            return self._text(node)
        if not isinstance(node.value, np.ndarray):
            return ["(list)"] * len(node.value)
        attributes = dict(self._pairs(node.attributes))
        classes = self._text(attributes.get("class"))
        if "factor" in classes:
            levels = np.array([None, *self._text(attributes["levels"])], object)
            return levels[np.ma.filled(node.value, 0)]
        if node.info.type not in _NUMERIC:
            return node.value.tolist()
        if "integer64" in classes:
            whole = node.value.astype(np.float64).view(np.int64)
            return np.ma.masked_equal(whole, np.iinfo(np.int64).min).tolist()
        # Adding 0 quiets R's NA, a signalling NaN that would raise warnings later.
        values = np.ma.filled(node.value.astype(np.float64), np.nan) + 0.0
        if "Date" in classes or "POSIXct" in classes:
            return values.astype("M8[D]" if "Date" in classes else "M8[s]").tolist()
        return values
