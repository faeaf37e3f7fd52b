"""Turn a model's cross-validated scores into its calibration and bounds."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyrelr.arrays import LN10, Floats
from pyrelr.evaluation.bounds import Bounds, elub
from pyrelr.evaluation.logistic import Logistic, fit_logistic
from pyrelr.evaluation.lookup import Lookup, fit_bi_gaussian, fit_pav
from pyrelr.evaluation.metrics import LN2, Summary, cllr, softplus, summary
from pyrelr.model.held_out import Scores

Calibrator = Logistic | Lookup
CALIBRATORS: dict[str, tuple[type[Calibrator], Callable[..., Any]]] = {
    "logistic": (Logistic, fit_logistic),
    "pav": (Lookup, fit_pav),
    "bi-gaussian": (Lookup, fit_bi_gaussian),
}
SKETCH_POINTS = 600


class Sketch(NamedTuple):
    """Raw scores of one kind, thinned for plots: each of `log10_lr` stands for `pairs` pairs."""

    log10_lr: Floats
    pairs: Floats


class Performance(NamedTuple):
    """The cross-validation that a calibration was learnt from."""

    sources: int
    counts: tuple[int, int, int, int]  # least and most replicates of the larger, then the smaller
    raw_cllr: float
    metrics: Summary  # of the calibrated and bounded scores
    same: Sketch
    different: Sketch


class Calibration(NamedTuple):
    """The map from a model's raw log10 LR to the one that is reported."""

    name: str
    calibrator: Calibrator
    bounds: Bounds

    def __call__(self, raw_log10_lr: Any) -> Floats:
        return np.clip(self.calibrator(raw_log10_lr), *self.bounds)


def fit_calibration(name: str, scores: Scores) -> Calibration:
    """Return the calibrator called `name`, and the bounds that `scores` support after it."""
    same = scores.same_source
    # Scoring the same two sources again is no new evidence, so each pair of sources counts once.
    low, high = np.minimum(*scores[1:]), np.maximum(*scores[1:])
    pairs = np.sort((high * (high + 1) // 2 + low)[~same])
    sources, pairs = len(set(low[same].tolist())), 1 + np.count_nonzero(np.diff(pairs))
    weights = np.where(same, sources / same.sum(), pairs / (~same).sum())
    calibrator = CALIBRATORS[name][1](scores.log10_lr, same_source=same, weights=weights)
    bounds = elub(calibrator(scores.log10_lr), same_source=same, weights=weights)
    return Calibration(name, calibrator, bounds)


def cost_by_source(calibration: Calibration, scores: Scores) -> Floats:
    """Return each source's influence on Cllr, scaled so that their mean is Cllr."""
    same, log10_lr = scores.same_source, calibration(scores.log10_lr)
    costs = softplus(np.where(same, -LN10, LN10) * log10_lr) / LN2
    tested = np.bincount(scores.control) > 0

    def deviations(sources: Any, values: Floats) -> Floats:
        sums = np.bincount(sources, values - values.mean(), len(tested))
        return sums[tested] * tested.sum() / len(values)

    influence = deviations(scores.control[same], costs[same])
    for sources in (scores.control, scores.recovered):
        influence += deviations(sources[~same], costs[~same])
    return (costs[same].mean() + costs[~same].mean() + influence) / 2


def performance_of(
    calibration: Calibration, scores: Scores, counts: tuple[int, int, int, int]
) -> Performance:
    """Return what a model keeps of its cross-validation."""
    raw, same = scores.log10_lr, scores.same_source
    return Performance(
        len(set(scores.control[same].tolist())),
        counts,
        cllr(raw, same_source=same),
        summary(calibration(raw), same_source=same),
        _sketch(np.sort(raw[same])),
        _sketch(np.sort(raw[~same])[::-1]),
    )


def _sketch(ordered: Floats) -> Sketch:
    """Keep every score at the misleading end, which comes first, and ever fewer after it."""
    edges = np.geomspace(1, len(ordered), SKETCH_POINTS).round().astype(int)
    edges = np.array(sorted({0, *edges.tolist()}))
    return Sketch(ordered[(edges[:-1] + edges[1:]) // 2], np.diff(edges).astype(float))
