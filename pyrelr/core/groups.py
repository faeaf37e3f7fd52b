"""Rows grouped by source: all that a two-level model needs to know of the data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyrelr.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Groups:
    """m groups (sources, or samples of them) of N rows in all, with p variables."""

    values: Floats  # (N, p)
    codes: Ints  # (N,): each row's group
    counts: Ints  # (m,)
    means: Floats  # (m, p)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def balanced(self) -> bool:
        """Whether every group has the same number of rows."""
        return bool(self.counts.min() == self.counts.max())

    @cached_property
    def residuals(self) -> Floats:
        """Each row less its group's mean, (N, p)."""
        return self.values - self.means.take(self.codes, axis=0)

    def scatter(self, weights: Floats | None = None) -> Floats:
        """Return the sum of the groups' scatter matrices (p, p), each times its weight."""
        rows = self.residuals
        if weights is not None:
            rows = rows * np.sqrt(weights)[self.codes, None]
        return rows.T @ rows

    def take(self, groups: Ints | slice) -> "Groups":
        """Return some of the groups, in the order given."""
        counts, starts = self.counts[groups], self.starts[groups]
        codes = np.arange(len(counts)).repeat(counts)
        rows = self.order[np.arange(len(codes)) + (starts + counts - counts.cumsum())[codes]]
        return Groups(self.values.take(rows, axis=0), codes, counts, self.means[groups])

    @cached_property
    def order(self) -> Ints:
        """The rows (N,) sorted by group, and otherwise as they came."""
        return np.argsort(self.codes, kind="stable")

    @cached_property
    def starts(self) -> Ints:
        """Where each group (m,) starts in `order`."""
        return self.counts.cumsum() - self.counts

    def without(self, groups: Ints) -> "Groups":
        """Return all the other groups."""
        return self.take(np.delete(np.arange(len(self)), groups))


def group_rows(values: Floats, codes: Ints) -> Groups:
    """Group the rows of `values` (N, p) by `codes` (N,), which use every number from 0 to m - 1."""
    counts = np.bincount(codes)
    # Measuring from one of the group's own rows makes a constant's residuals exactly zero.
    some_row = np.empty(len(counts), dtype=np.intp)
    some_row[codes] = np.arange(len(codes))
    origins = values.take(some_row, axis=0)
    offsets = sums_by_group(values - origins.take(codes, axis=0), codes)
    return Groups(values, codes, counts, origins + offsets / counts[:, None])


def one_group(values: Floats) -> Groups:
    """Return all the rows of `values` (N, p) as one group."""
    count = len(values)
    mean = np.add.reduce(values, keepdims=True) / count
    return Groups(values, np.zeros(count, dtype=np.intp), np.array([count]), mean)


def sums_by_group(values: Floats, codes: Ints) -> Floats:
    """Return the sums (m, p) of the rows of `values` (N, p) that share a code."""
    return np.stack([np.bincount(codes, column) for column in values.T], axis=1)
