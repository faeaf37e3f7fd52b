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

    It follows the line slope * score + offset where that passes `pivot`, and levels off from
    there towards `floor` and `ceiling`. With d the line's height above the pivot, and r that of
    the floor (if d < 0) or the ceiling, the result is pivot + d / (1 + d / r). The defaults
    leave the plain line.
    """

    slope: float
    offset: float
    floor: float = -MAX_MAGNITUDE
    pivot: float = 0.0
    ceiling: float = MAX_MAGNITUDE

    def __post_init__(self) -> None:
        for name, value in tuple(vars(self).items()):
            least = 0 if name == "slope" else -MAX_MAGNITUDE
            store(self, **{name: as_number(value, f"The calibration's {name}", least)})
        if min(self.pivot - self.floor, self.ceiling - self.pivot) < RESOLUTION:
            raise InputError(
                f"The calibration's floor, pivot and ceiling must rise; got {self.floor}, "
                f"{self.pivot} and {self.ceiling}. Fit it again."
            )

    def __call__(self, log10_lr: ArrayLike) -> Floats:
        return apply(self._curve, log10_lr)

    def _curve(self, scores: Floats) -> Floats:
        height = self.slope * scores + (self.offset - self.pivot)
        bend = (height < 0) * (1 / (self.floor - self.pivot))
        bend += (height > 0) * (1 / (self.ceiling - self.pivot))
        # In this form every step is monotone, so rounding cannot reverse two scores.
        with np.errstate(divide="ignore", over="ignore"):
            return self.pivot + 1 / (1 / height + bend)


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
    if slopes[0] < 0 and (np.isinf(same.scores).any() or np.isinf(different.scores).any()):
        raise InputError(
            "The finite LRs point the wrong way and those of 0 or infinity the right way, so no "
            "line fits them. Check which LRs are the same-source ones."
        )
    return intercept, float(slopes[0])
