"""From the names, ranges and positions that a user gives to the columns of a table."""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from pyrelr.errors import InputError
from pyrelr.tables.base import Table
from pyrelr.tables.cells import all_quoted, fold, is_blank, quoted


class ColumnFinder:
    """Finds columns whatever their letter case. Its answers count from 0."""

    def __init__(self, table: Table, positions: bool = False) -> None:
        self._table = table
        self._positions = positions
        self._indices: dict[str, list[int]] = {}
        for index, name in enumerate(table.columns):
            if name:
                self._indices.setdefault(fold(name), []).append(index)

    def one(self, key: Any) -> int:
        """Return the column with this name or, where positions are allowed, this position."""
        if not isinstance(key, str):
            return self._at(key)
        table = self._table
        found = self._indices.get(fold(key), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{table.name} has a duplicate column {quoted(key)}: columns "
                f"{all_quoted([index + 1 for index in found])} have that name. Rename all but one."
            )
        if self._in_index(key):
            raise InputError(
                f"{table.name} has {quoted(key)} in its index, not as a column. Call reset_index()."
            )
        nearest = self._nearest(key)
        guess = f" Did you mean {quoted(nearest)}?" if nearest else ""
        raise InputError(
            f"{table.name} has no column {quoted(key)}.{guess} "
            f"Its columns are {all_quoted(table.columns) or 'none'}."
        )

    def optional(self, key: Any, taken: list[int]) -> int | None:
        """Return the column `key`, or None if no column outside `taken` even resembles it."""
        if not isinstance(key, str) or fold(key) in self._indices or self._in_index(key):
            return self.one(key)
        for index, name in enumerate(self._table.columns):
            if index not in taken and _resembles(fold(name), fold(key)):
                raise InputError(
                    f"{self._table.name} has no column {quoted(key)}. Did you mean {quoted(name)}? "
                    f"Rename it to {quoted(key)} if it holds these labels; if not, remove it or "
                    "give it a clearly different name."
                )
        return None

    def many(self, keys: Any) -> list[int]:
        """Return the columns of a name, a list, "a,b,c" or "first:last", each at most once."""
        if isinstance(keys, str):
            whole = fold(keys) in self._indices
            keys = [keys] if whole else [part for part in keys.split(",") if part.strip()]
        elif isinstance(keys, np.ndarray):
            keys = keys.ravel().tolist()
        elif isinstance(keys, set | frozenset | Mapping | bytes):
            raise InputError(f"variables must be a list, in order; got {type(keys).__name__}.")
        elif not isinstance(keys, Iterable):
            keys = [keys]
        found: list[int] = []
        for key in keys:
            if isinstance(key, str) and ":" in key and fold(key) not in self._indices:
                found += self._range(key)
            else:
                found.append(self.one(key))
        if len(set(found)) < len(found):
            twice = self._table.columns[Counter(found).most_common(1)[0][0]]
            raise InputError(f"variables names the column {quoted(twice)} twice. Give it once.")
        return found

    def _range(self, text: str) -> list[int]:
        table = self._table
        first, last = (self.one(end) for end in text.split(":", 1))
        if first > last:
            raise InputError(
                f"The range {quoted(text)} runs backwards in {table.name}, whose columns are "
                f"{all_quoted(table.columns)}. Exchange its ends, or list the names."
            )
        found = []
        for index in range(first, last + 1):
            if table.columns[index]:
                found.append(self.one(table.columns[index]))
            elif not all(map(is_blank, table.column(index))):
                raise InputError(
                    f"{table.name}, column {index + 1} lies in the range {quoted(text)} but has "
                    "no name. Name it, or list the variables one by one."
                )
        return found

    def _at(self, position: Any) -> int:
        table = self._table
        if not self._positions:
            raise InputError(
                f"Give columns by name, as text; got {quoted(position)}. "
                f"The columns of {table.name} are {all_quoted(table.columns)}."
            )
        if isinstance(position, bool) or not isinstance(position, int | Real):
            raise InputError(f"A column is a name or a position; got {quoted(position)}.")
        if position not in range(1, len(table.columns) + 1):
            raise InputError(
                f"{table.name} has no column {position}: positions count from 1, as in R, and "
                f"it has {len(table.columns)} columns."
            )
        index = int(float(position)) - 1
        if not table.columns[index]:
            raise InputError(
                f"{table.name}, column {index + 1} has no name, like the row names that write.csv "
                "adds. It counts as a column, as it does for read.csv: check the positions, or "
                "give names."
            )
        return index

    def _in_index(self, key: str) -> bool:
        return fold(key) in map(fold, self._table.index_names)

    def _nearest(self, key: str) -> str | None:
        from difflib import get_close_matches

        matches = get_close_matches(fold(key), self._indices, 1)
        return self._table.columns[self._indices[matches[0]][0]] if matches else None


def _resembles(name: str, wanted: str) -> bool:
    """Say whether `name` could be a slip for `wanted`: "itme", "items", "item no"."""
    from difflib import SequenceMatcher

    if min(len(name), len(wanted)) >= 3 and (wanted in name or wanted.startswith(name)):
        return True
    return SequenceMatcher(None, name, wanted).ratio() >= 0.75
