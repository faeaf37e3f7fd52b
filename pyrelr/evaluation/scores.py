"""Scores with known truth: checked once, and split into the two kinds of pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrelr.arrays import MAX_MAGNITUDE, Bools, Floats, as_floats
from pyrelr.errors import InputError

# A chain of array operations is several times quicker on pieces that stay in the cache.
PIECE = 1 << 15


def pieces(size: int) -> Iterator[slice]:
    """Cut `size` items into runs that fit the cache."""
    return (slice(start, start + PIECE) for start in range(0, size, PIECE))


def refuse(bad: Bools, values: Floats, name: str, remedy: str) -> None:
    """Raise an error that locates the first of `values` that is `bad`, if there is one."""
    if bad.any():
        first = int(np.argmax(bad))
        where = ", ".join(str(i + 1) for i in np.unravel_index(first, bad.shape or (1,)))
        others = np.count_nonzero(bad) - 1
        raise InputError(
            f"{name} holds {values.flat[first]} at position {where} (counted from 1)"
            f"{f', and {others:,} more like it' if others else ''}; {remedy}."
        )


def as_scores(value: Any, name: str = "log10_lr") -> Floats:
    """Return `value` as floats of any shape. Infinities are LRs of 0 and infinity; NaN is none."""
    scores = as_floats(value, name)
    refuse(np.isnan(scores), scores, name, "find why that pair has no score, or leave it out")
    return scores


def as_truth(same_source: Any, shape: tuple[int, ...]) -> Bools:
    """Return the labels as a flat boolean array, given the `shape` that they must have."""
    if getattr(same_source, "dtype", None) == np.bool_ and not np.ma.is_masked(same_source):
        truth = np.asarray(same_source)
    else:
        numbers = as_floats(same_source, "same_source (True or False for each pair)")
        truth = numbers == 1
        refuse(~truth & (numbers != 0), numbers, "same_source", "use True and False, or 1 and 0")
    if truth.shape != shape:
        raise InputError(
            f"same_source has shape {truth.shape}, but the scores need {shape}; give one label "
            "for each pair."
        )
    return truth.ravel()


def as_weights(value: Any, shape: tuple[int, ...]) -> Floats:
    """Return the weights as a flat array, given the `shape` that they must have."""
    weights = as_floats(value, "weights")
    if weights.shape != shape:
        raise InputError(
            f"weights has shape {weights.shape}, but the scores need {shape}; give one weight "
            "for each pair."
        )
    least = 1 / MAX_MAGNITUDE
    usable = (weights >= least) & (weights <= MAX_MAGNITUDE) | (weights == 0)
    refuse(~usable, weights, "weights", f"a weight is 0, or from {least:g} to {MAX_MAGNITUDE:g}")
    return weights.ravel()


def require_both(same: float, different: float) -> None:
    """Refuse a set in which either kind of pair has a total weight of 0."""
    for kind, total in (("same-source", same), ("different-source", different)):
        if total == 0:
            raise InputError(
                f"There is no {kind} pair (with a weight above 0); both kinds are needed. Check "
                "same_source."
            )


@dataclass(frozen=True, eq=False)
class Sample:
    """The scores (n,) of one kind of pair, and their positive weights (n,) or None for ones."""

    scores: Floats
    weights: Floats | None = None

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.weights is None else self.weights.sum())

    def shares(self) -> Floats:
        """Return each score's part (n,) of the total weight."""
        return (np.ones(len(self.scores)) if self.weights is None else self.weights) / self.total

    def sum(self, values: Floats | Bools) -> float:
        """Return the weighted sum of `values` (n,), one for each score."""
        return float((values if self.weights is None else values * self.weights).sum())

    def take(self, index: Any) -> "Sample":
        return Sample(self.scores[index], None if self.weights is None else self.weights[index])

    def negated(self) -> "Sample":
        return Sample(-self.scores, self.weights)

    def sorted(self) -> "Sample":
        if self.weights is None:
            return Sample(np.sort(self.scores))
        return self.take(np.argsort(self.scores))

    def between(self, edges: Floats) -> Floats:
        """Return the weight (k + 1,) below, between and from rising `edges` (k,). Sort first.

        A score that equals an edge counts as above it.
        """
        counts = np.diff(np.searchsorted(self.scores, edges), prepend=0, append=len(self.scores))
        if self.weights is None:
            return counts.astype(np.float64)
        # Differences of a running sum would lose a small weight that follows a large one.
        cells = np.repeat(np.arange(len(counts)), counts)
        return np.bincount(cells, self.weights, len(counts)).astype(np.float64, copy=False)

    def share_below(self, edges: Floats) -> Floats:
        """Return the share (k,) of the weight below each of rising `edges` (k,). Sort first."""
        return np.cumsum(self.between(edges)[:-1]) / self.total

    def weight_from(self, edges: Floats) -> Floats:
        """Return the weight (k,) at or above each of rising `edges` (k,). Sort first."""
        return np.cumsum(self.between(edges)[:0:-1])[::-1]

    def condensed(self, edges: Floats) -> "Sample":
        """Return one mean score for each cell between `edges` that holds any. Sort first."""
        starts = np.unique(np.append(0, np.searchsorted(self.scores, edges)))
        starts = starts[starts < len(self.scores)]
        if self.weights is None:
            weights = np.diff(starts, append=len(self.scores)).astype(np.float64)
            return Sample(np.add.reduceat(self.scores, starts) / weights, weights)
        weights = np.add.reduceat(self.weights, starts)
        return Sample(np.add.reduceat(self.scores * self.weights, starts) / weights, weights)

    def quantiles(self, levels: Any) -> Floats:
        """Return the lowest scores at which the weight so far reaches `levels`. Sort first."""
        # The margin keeps rounding from deciding at a level that the weights reach exactly.
        wanted = np.asarray(levels) * (self.total * (1 - 1e-11))
        if self.weights is None:
            index = np.ceil(wanted).astype(np.intp) - 1
        else:
            index = np.searchsorted(np.cumsum(self.weights), wanted)
        return self.scores.take(index, mode="clip")

    def least_size(self) -> float:
        """Return the fewest pairs that could give this distribution of scores. Sort first.

        Without ties or weights that is their number. Unlike their number, it stays the same when
        every pair is repeated, so caution that is scaled by it stays the same too.
        """
        ends = np.flatnonzero(self.scores[1:] != self.scores[:-1]) + 1
        if self.weights is None:
            return self.total / float(np.diff(ends, prepend=0, append=len(self.scores)).min())
        lightest = np.add.reduceat(self.weights, np.append(0, ends)).min()
        # One very light pair does not make a set of a billion.
        return min(self.total / float(lightest), 1e9)


def split(log10_lr: Any, same_source: Any, weights: Any = None) -> tuple[Sample, Sample]:
    """Check the arguments, and return the same-source and the different-source sample."""
    scores = as_scores(log10_lr)
    same = as_truth(same_source, scores.shape)
    different = ~same
    if weights is not None:
        weights = as_weights(weights, scores.shape)
        same, different = same & (weights > 0), different & (weights > 0)
    require_both(bool(same.any()), bool(different.any()))
    high, low = (
        Sample(_select(scores.ravel(), kind), None if weights is None else _select(weights, kind))
        for kind in (same, different)
    )
    return high, low


def _select(values: Floats, chosen: Bools) -> Floats:
    """Return `values[chosen]`, in a fraction of the time when `chosen` has no pattern."""
    result, start = np.empty(np.count_nonzero(chosen)), 0
    for piece in pieces(len(values)):
        index = chosen[piece].nonzero()[0]
        values[piece].take(index, out=result[start : start + len(index)], mode="clip")
        start += len(index)
    return result
