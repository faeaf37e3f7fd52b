"""What the calibrators share: the scores they learn from, and the checks on their fields."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyrelr.arrays import MAX_MAGNITUDE, Floats, as_finite
from pyrelr.errors import InputError
from pyrelr.evaluation.scores import PIECE, Sample, as_scores, pieces, split

# Scores nearer to each other than this would make a slope overflow.
RESOLUTION = 1e-20
COARSE_SIZE = 1000.0


def tamed(scores: Floats) -> Floats:
    """Return `scores` with the infinite and the absurdly large brought in to the limit."""
    return scores.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)


def training_samples(log10_lr: Any, same_source: Any, weights: Any) -> tuple[Sample, Sample]:
    """Return the same-source and the different-source sample, sorted and finite."""
    same, different = (sample.sorted() for sample in split(log10_lr, same_source, weights))
    for scores in (same.scores, different.scores):
        low, near, far, high = np.searchsorted(
            scores, [-MAX_MAGNITUDE, -RESOLUTION, RESOLUTION, MAX_MAGNITUDE]
        )
        scores[:low], scores[near:far], scores[high:] = -MAX_MAGNITUDE, 0, MAX_MAGNITUDE
    return same, different


def effective_size(same: Sample, different: Sample) -> float:
    """Return the size of a balanced set that says as much as these sorted samples do."""
    size = 4 / (1 / same.least_size() + 1 / different.least_size())
    # When both kinds share a score, few distinct values are a sign of a coarse scale, not of few
    # pairs; a prior must not then outweigh them.
    if size < COARSE_SIZE and len(np.intersect1d(same.scores, different.scores)):
        return COARSE_SIZE
    return size


def apply(function: Callable[[Floats], Floats], log10_lr: Any) -> Floats:
    """Check `log10_lr`, of any shape, and pass it through an elementwise `function`."""
    scores = as_scores(log10_lr)
    if scores.size <= PIECE:
        return function(tamed(scores))
    flat, result = scores.ravel(), np.empty(scores.size)
    for piece in pieces(scores.size):
        result[piece] = function(tamed(flat[piece]))
    return result.reshape(scores.shape)


def as_vector(value: Any, name: str, size: int | None = None) -> Floats:
    """Return a read-only copy of a list of finite numbers: `size` of them, or at least one."""
    vector = as_finite(value, name).copy()
    if vector.ndim != 1 or len(vector) == 0 or size not in (None, len(vector)):
        raise InputError(
            f"{name} must be a list of {size or 'one or more'} numbers; got shape {vector.shape}."
        )
    vector.flags.writeable = False
    return vector


def store(instance: object, **fields: object) -> None:
    """Set the checked `fields` of a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(instance, name, value)
