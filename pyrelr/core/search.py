"""All pairs of two large sets of samples, without ever holding them all."""

from collections.abc import Iterator

import numpy as np

from pyrelr.arrays import Floats, Ints
from pyrelr.blocks import CACHE_CELLS, for_each, spans
from pyrelr.core.groups import Groups
from pyrelr.core.methods import Scorer

TILE = 4096
BAND_CELLS = 4_000_000


def bands(scorer: Scorer, controls: Groups, recovereds: Groups) -> Iterator[tuple[slice, Floats]]:
    """Yield successive controls, and their log10 LR (controls, recovereds)."""
    for rows in spans(len(controls), max(8, BAND_CELLS // len(recovereds))):
        yield rows, scorer.log10_lr_all(controls.take(rows), recovereds)


def best_controls(
    scorer: Scorer, controls: Groups, recovereds: Groups, top: int
) -> tuple[Ints, Floats]:
    """Return each recovered sample's best controls and their log10 LR, both (recovereds, top)."""
    best = np.zeros((len(recovereds), top), dtype=np.intp)
    scores = np.full(best.shape, -np.inf)
    parts = [(rows, recovereds.take(rows)) for rows in spans(len(recovereds), TILE)]
    for columns in spans(len(controls), TILE):
        some = controls.take(columns)
        for rows, part in parts:
            # The LR is symmetric, and this way round each recovered sample's scores are adjacent.
            _merge(scorer.log10_lr_all(part, some), columns.start, best[rows], scores[rows])
    order = np.lexsort((best, -scores))
    return np.take_along_axis(best, order, axis=1), np.take_along_axis(scores, order, axis=1)


def _merge(tile: Floats, first: int, best: Ints, scores: Floats) -> None:
    """Update the running `best` and `scores` with a `tile` whose columns count from `first`."""
    top = best.shape[1]

    def update(span: slice) -> None:
        rows = span.start + np.flatnonzero(tile[span].max(axis=1) > scores[span].min(axis=1))
        pool = np.hstack([scores[rows], tile[rows]])
        kept = np.argpartition(pool, -top, axis=1)[:, -top:]
        earlier = np.take_along_axis(best[rows], kept.clip(0, top - 1), axis=1)
        best[rows] = np.where(kept < top, earlier, kept - top + first)
        scores[rows] = np.take_along_axis(pool, kept, axis=1)

    for_each(update, spans(len(tile), 4 * CACHE_CELLS // (top + tile.shape[1])), cells=tile.size)
