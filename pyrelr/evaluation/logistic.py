"""Logistic calibration: a line in the log10 LR, which levels off where the data say so."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pyrelr.arrays import LN10, MAX_MAGNITUDE, Floats, as_number
from pyrelr.errors import InputError
from pyrelr.evaluation.calibrator import RESOLUTION, apply, store, training_samples
from pyrelr.evaluation.levelled_fit import fit_levelled
from pyrelr.evaluation.regression import regress
from pyrelr.evaluation.scores import Sample, split


@dataclass(frozen=True)
class Logistic:
    """A monotone map from scores to calibrated log10 LRs; call it on an array of any shape.

    With x = slope * score + offset, the result is x / sqrt(1 + (x / limit)^2), where the limit is
    `floor` for x < 0 and `ceiling` for x > 0. The default limits leave the plain line.
    """

    slope: float
    offset: float
    floor: float = -MAX_MAGNITUDE
    ceiling: float = MAX_MAGNITUDE

    def __post_init__(self) -> None:
        store(
            self,
            slope=as_number(self.slope, "The calibration's slope", 0),
            offset=as_number(self.offset, "The calibration's offset", -MAX_MAGNITUDE),
            floor=as_number(self.floor, "The calibration's floor", -MAX_MAGNITUDE, -RESOLUTION),
            ceiling=as_number(self.ceiling, "The calibration's ceiling", RESOLUTION),
        )

    def __call__(self, log10_lr: ArrayLike) -> Floats:
        return apply(self._curve, log10_lr)

    def _curve(self, scores: Floats) -> Floats:
        line = self.slope * scores + self.offset
        bend = (line < 0) * self.floor**-2 + (line >= 0) * self.ceiling**-2
        # In this form every step is monotone, so rounding cannot reverse two scores.
        with np.errstate(divide="ignore", over="ignore"):
            return np.copysign(1 / np.sqrt(1 / (line * line) + bend), line)


def fit_logistic(
    log10_lr: ArrayLike,
    *,
    same_source: ArrayLike,
    weights: ArrayLike | None = None,
    robust: bool = True,
) -> Logistic:
    """Fit the map with the lowest Cllr. Both kinds of pair count equally, whatever their numbers.

    By default the line may level off at either end, so that a few extreme scores on the wrong
    side set its floor or ceiling and leave its slope alone; and where the data are silent, as
    when the two kinds do not overlap, the scores are left nearly as they are. `robust=False`
    gives plain logistic regression.
    """
    if robust:
        return Logistic(*fit_levelled(*training_samples(log10_lr, same_source, weights)))
    intercept, slope = fit_line(*split(log10_lr, same_source, weights))
    return Logistic(slope / LN10, intercept / LN10)


def fit_line(
    same: Sample, different: Sample, *, prior: float = 0.5, rising: bool = True
) -> tuple[float, float]:
    """Return plain logistic regression's intercept and slope, in natural log odds at `prior`."""
    cases = []
    for sample, share, right in ((same, prior, math.inf), (different, 1 - prior, -math.inf)):
        # An infinite score on the right side costs nothing under any rising line.
        counts = sample.scores != right
        scores = sample.scores[counts]
        if not (len(scores) and max(-scores.min(), scores.max()) <= MAX_MAGNITUDE):
            raise InputError(
                "Plain logistic regression has no answer when an LR is infinitely misleading (0 "
                "for a same-source pair, infinity for a different-source pair), or when one kind "
                "has no finite log10 LR; pyrelr.calibration.fit_logistic takes those by default."
            )
        cases.append((scores[None], (share * sample.shares())[counts]))
    intercept, slopes = regress(cases[0], cases[1], rising=rising)
    return intercept, float(slopes[0])
