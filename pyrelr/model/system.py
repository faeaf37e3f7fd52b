"""A model together with what turns its raw LRs into the ones that are reported."""

from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Bools, Floats, Ints
from pyrelr.blocks import spans
from pyrelr.core.groups import Groups
from pyrelr.core.methods import Scorer
from pyrelr.model.calibrating import Calibration, Performance
from pyrelr.model.extent import Extent

MOVED_ROWS = 200_000  # at a time


class Pairs(NamedTuple):
    """For each of P pairs, the places of its two samples."""

    control: Ints
    recovered: Ints


class Candidate(NamedTuple):
    """One model's cross-validated Cllr, after calibration and bounds."""

    method: str
    cllr: float
    standard_error: float  # of its difference from the best candidate's


class Selection(NamedTuple):
    """Which model is in use, and why."""

    method: str
    reason: str
    candidates: tuple[Candidate, ...] = ()


class System(NamedTuple):
    """A model, with what was learnt about it. Only a calibrated one has the last three."""

    scorer: Scorer
    selection: Selection
    calibration: Calibration | None = None
    performance: Performance | None = None
    extent: Extent | None = None

    def reported(
        self, raw: Floats, controls: Groups, recovereds: Groups, pairs: Pairs | None = None
    ) -> Floats:
        """Return the log10 LRs to report for `raw`: (controls, recovereds), or (P,) for `pairs`.

        Outside the background a model's rarity grows without limit, and would outweigh any
        difference: two unlike samples, both in the wrong unit, would seem to match. So such a
        pair gets no more support than it would if it lay at the nearest source.
        """
        if self.calibration is None or self.extent is None:
            return raw
        log10_lr = self.calibration(raw.ravel())
        places = np.flatnonzero(log10_lr > 0)
        if not len(places):
            return log10_lr.reshape(raw.shape)
        i, j = (side[places] for side in pairs) if pairs else np.divmod(places, len(recovereds))
        outside = _outside(self.extent, controls, i) | _outside(self.extent, recovereds, j)
        places, i, j = places[outside], i[outside], j[outside]
        rows = controls.counts[i].max(initial=1) + recovereds.counts[j].max(initial=1)
        for span in spans(len(places), MOVED_ROWS // int(rows)):
            moved = self.extent.moved_inside(controls.take(i[span]), recovereds.take(j[span]))
            inside = self.calibration(self.scorer.log10_lr_matched(*moved))
            # Doubt about rarity can take support away, but is no evidence of different sources.
            log10_lr[places[span]] = inside.clip(0, log10_lr[places[span]])
        return log10_lr.reshape(raw.shape)


def _outside(extent: Extent, samples: Groups, places: Ints) -> Bools:
    if len(places) >= len(samples):
        return extent.outside(samples)[places]
    used = np.flatnonzero(np.bincount(places))
    outside = np.zeros(len(samples), dtype=bool)
    outside[used] = extent.outside(samples.take(used))
    return outside[places]
