"""Make test pairs from a background: folds of its sources, and two samples from each source."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Bools, Floats, Ints
from pyrelr.blocks import spans
from pyrelr.core.groups import Groups, group_rows, sums_by_group

# A source meets at most this many others, so that the work grows only as the sources do.
MOST_MET = 150
# Three turns give every way to halve three or four replicates. Past this many sources one will do.
TURNS, MANY_SOURCES = 3, 2000
# Each sample size costs the mixture a set of bases, so varied sizes are rounded down to a few.
SIZE_QUANTILES = (0, 0.25, 0.5, 0.75)


class Scores(NamedTuple):
    """P scored pairs, and the sources that their samples came from."""

    log10_lr: Floats
    control: Ints
    recovered: Ints

    @property
    def same_source(self) -> Bools:
        """The truth of each pair."""
        return self.control == self.recovered

    @classmethod
    def of_matrix(cls, log10_lr: Floats, controls: Ints, recovereds: Ints) -> "Scores":
        """Return every cell of a matrix, given the sources of its rows and columns."""
        rows, columns = log10_lr.shape
        return cls(log10_lr.ravel(), controls.repeat(columns), np.tile(recovereds, rows))

    @classmethod
    def joined(cls, parts: Iterable["Scores"]) -> "Scores":
        """Return the pairs of all the `parts`."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Splitter(NamedTuple):
    """How a source's replicates are split into a control and a recovered sample.

    At random, unless they are `serial`: neighbouring rows are alike, as repeated measurements of
    one fragment are. A random split would then put a fragment in both samples, and flatter the
    model. So the first rows go to one sample, and the last rows to the other.
    """

    seed: int
    serial: bool

    def arranged(self, sources: Groups) -> tuple[Groups, Ints]:
        """Return `sources` in an order that depends on the measurements alone, and that order.

        Random choices made in it do not change when rows are shuffled or labels renamed.
        """
        values = sources.values
        spread = values.std(axis=0)
        standard = (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
        squares = standard * standard
        # Rounding keeps noise from deciding between equals; the cubes part mirror images.
        keys = np.column_stack([np.vecdot(squares, standard), squares.sum(axis=1)])
        order = np.lexsort((sources.counts, *sums_by_group(keys, sources.codes).round(6).T))
        codes = np.argsort(order)[sources.codes]
        rows = np.lexsort((codes,) if self.serial else (*keys.round(6).T, codes))
        return group_rows(values[rows], codes[rows]), order

    def halves(self, sources: Groups, turn: int = 0) -> tuple[Groups, Groups]:
        """Return a control and a recovered sample of each source, with no row in both."""
        rows = np.arange(len(sources.codes))
        if not self.serial:
            np.random.default_rng(self.seed).shuffle(rows)
        rows = rows[np.argsort(sources.codes[rows], kind="stable")]
        codes = sources.codes[rows]
        n = sources.counts[codes]
        place = np.arange(len(rows)) - sources.starts[codes]
        # Rotating an even number of rows by half would only exchange the samples, so one stays.
        fixed = 1 - n % 2
        moved = fixed + (place - fixed + turn * np.maximum(n // TURNS, 1)) % (n - fixed)
        place = np.where(place < fixed, place, moved)
        first, second = (size[codes] for size in sample_sizes(sources.counts))
        control, recovered = (
            group_rows(sources.values[rows[chosen]], codes[chosen])
            for chosen in (place < first, place >= n - second)
        )
        return control, recovered

    def meetings(self, sources: Groups, fold: Ints) -> Iterator[tuple[Groups, Groups, Ints]]:
        """Yield control and recovered halves to score against each other, and their sources."""
        once = self.serial or sources.counts.max() == 2 or len(sources) > MANY_SOURCES
        held_out = sources.take(fold)
        for turn in range(1 if once else TURNS):
            controls, recovereds = self.halves(held_out, turn)
            for span in spans(len(fold), MOST_MET):
                yield controls.take(span), recovereds.take(span), fold[span]


def deal_folds(sources: Groups, folds: int, rng: "np.random.Generator") -> list[Ints]:
    """Deal out the sources that have replicates. The others only ever serve to fit."""
    dealt = rng.permutation(np.flatnonzero(sources.counts > 1))
    return [dealt[fold::folds] for fold in range(folds)]


def sample_sizes(counts: Ints) -> tuple[Ints, Ints]:
    """Return how many of each source's replicates go to its control and its recovered sample."""
    first, second = counts - counts // 2, counts // 2
    if len(set(counts.tolist())) <= 2 * len(SIZE_QUANTILES):
        return first, second
    levels = np.quantile(first, SIZE_QUANTILES, method="lower")
    return levels[np.searchsorted(levels, first, side="right") - 1], second
