"""How well a set of log10 LRs, from any system, agrees with the known truth.

Every function takes scores of any shape, `same_source` of that shape, and optional `weights` of
that shape, which count as numbers of pairs.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pyrelr.arrays import LN10, Bools, Floats, as_finite, as_floats
from pyrelr.evaluation.hull import Hull, cell_edges, hull_of, pool
from pyrelr.evaluation.scores import (
    Sample,
    as_scores,
    as_truth,
    as_weights,
    pieces,
    require_both,
    split,
)

LN2 = math.log(2)
MAX_LOG10_PRIOR_ODDS = 100

# The scores of a system that always says LR = 1.
NEUTRAL = Sample(np.zeros(1))


class MisleadingRates(NamedTuple):
    """Shares of same-source pairs with an LR below 1, and of different-source pairs above 1."""

    same: float
    different: float


@dataclass(frozen=True)
class Summary:
    """Every scalar metric. Costs are in bits; rates are fractions."""

    cllr: float
    cllr_min: float
    cllr_cal: float
    eer: float
    misleading_same: float
    misleading_different: float


def softplus(x: Floats) -> Floats:
    """Return ln(1 + e^x) without overflow, and several times quicker than `np.logaddexp`."""
    # From 40 up, ln(1 + e^x) is x to the last digit.
    result = x.clip(-np.inf, 40)
    np.log1p(np.exp(result, out=result), out=result)
    return np.maximum(result, x, out=result)


def cross_entropies(same: Sample, different: Sample, log10_prior_odds: Floats) -> Floats:
    """Return the empirical cross-entropy in bits (k,) at each prior (k,)."""
    odds = 10.0**log10_prior_odds
    costs = _mean_costs(same, -LN10, 1 / odds), _mean_costs(different, LN10, odds)
    return (odds / (1 + odds) * costs[0] + costs[1] / (1 + odds)) / LN2


def cross_entropy(same: Sample, different: Sample) -> float:
    """Return Cllr, the empirical cross-entropy at even odds."""
    return float(cross_entropies(same, different, np.zeros(1))[0])


def _mean_costs(sample: Sample, scale: float, factors: Floats) -> Floats:
    """Return the mean of ln(1 + factor * exp(scale * score)) for each of `factors` (k,)."""
    totals = np.zeros(len(factors))
    with np.errstate(over="ignore"):
        for piece in pieces(len(sample.scores)):
            part = sample.take(piece)
            exponents = scale * part.scores
            # One exponential serves every prior. Past this cap the cost is a line for all of them.
            ratios = np.exp(exponents.clip(-np.inf, 300))
            totals += part.sum(exponents.clip(300, np.inf) - 300)
            totals += [part.sum(np.log1p(factor * ratios)) for factor in factors]
    return totals / sample.total


def _cllr_in_one_pass(scores: Floats, same: Bools) -> float:
    """Return Cllr without copying the scores, or no finite number if the input needs more care."""
    totals, n_same = np.zeros(2), np.count_nonzero(same)
    with np.errstate(all="ignore"):
        for piece in pieces(len(scores)):
            index = same[piece].nonzero()[0]
            costs = LN10 * scores[piece]
            costs[index] *= -1
            np.log1p(np.exp(costs, out=costs), out=costs)
            totals[0] += costs[index].sum()
            costs[index] = 0
            totals[1] += costs.sum()
        return float((totals / [n_same, len(same) - n_same]).mean() / LN2)


def _misleading(same: Sample, different: Sample) -> MisleadingRates:
    return MisleadingRates(
        same.sum(same.scores < 0) / same.total,
        different.sum(different.scores > 0) / different.total,
    )


def _hull(same: Sample, different: Sample) -> Hull:
    return hull_of(same.sorted(), different.sorted())


def _summary(cost: float, hull: Hull, rates: MisleadingRates) -> Summary:
    least = cross_entropy(*hull.samples())
    return Summary(cost, least, max(cost - least, 0.0), hull.eer(), *rates)


def cllr(log10_lr: ArrayLike, *, same_source: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Return the log-likelihood-ratio cost in bits: 0 is perfect, and 1 is saying nothing.

    Examples
    --------
    >>> cllr([0.0, 0.0], same_source=[True, False])
    1.0
    """
    if weights is None:
        scores = as_floats(log10_lr, "log10_lr")
        cost = _cllr_in_one_pass(scores.ravel(), as_truth(same_source, scores.shape))
        if math.isfinite(cost):
            return cost
    return cross_entropy(*split(log10_lr, same_source, weights))


def cllr_min(
    log10_lr: ArrayLike, *, same_source: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """Return the lowest Cllr that any monotone calibration of these scores could reach."""
    return cross_entropy(*_hull(*split(log10_lr, same_source, weights)).samples())


def cllr_cal(
    log10_lr: ArrayLike, *, same_source: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """Return the part of Cllr that is due to poor calibration: Cllr less Cllr_min."""
    return summary(log10_lr, same_source=same_source, weights=weights).cllr_cal


def eer(log10_lr: ArrayLike, *, same_source: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Return the equal error rate on the ROC convex hull, from 0 to 0.5.

    Examples
    --------
    >>> eer([1, 2, 3, 4], same_source=[False, True, False, True])
    0.25
    """
    return _hull(*split(log10_lr, same_source, weights)).eer()


def misleading_rates(
    log10_lr: ArrayLike, *, same_source: ArrayLike, weights: ArrayLike | None = None
) -> MisleadingRates:
    """Return the rates of misleading evidence. An LR of exactly 1 misleads nobody."""
    return _misleading(*split(log10_lr, same_source, weights))


def ece(
    log10_lr: ArrayLike,
    *,
    same_source: ArrayLike,
    log10_prior_odds: ArrayLike,
    weights: ArrayLike | None = None,
) -> Floats:
    """Return the empirical cross-entropy in bits, in the shape of `log10_prior_odds`."""
    priors = as_finite(log10_prior_odds, "log10_prior_odds", largest=MAX_LOG10_PRIOR_ODDS)
    same, different = split(log10_lr, same_source, weights)
    return cross_entropies(same, different, priors.ravel()).reshape(priors.shape)


def summary(
    log10_lr: ArrayLike, *, same_source: ArrayLike, weights: ArrayLike | None = None
) -> Summary:
    """Return every scalar metric, from one sort."""
    samples = split(log10_lr, same_source, weights)
    return _summary(cross_entropy(*samples), _hull(*samples), _misleading(*samples))


class Ranking:
    """Scores that are sorted once, to be summarised under many weightings, as in a bootstrap.

    Examples
    --------
    >>> ranking = Ranking([1, 2, 3, 4], same_source=[False, True, False, True])
    >>> ranking.summary().eer, ranking.summary(weights=[2, 0, 1, 1]).eer
    (0.25, 0.0)
    """

    def __init__(self, log10_lr: ArrayLike, *, same_source: ArrayLike) -> None:
        scores = as_scores(log10_lr)
        self._shape = scores.shape
        truth, scores = as_truth(same_source, scores.shape), scores.ravel()
        same, different = split(scores, truth)
        self._edges = cell_edges(same.sorted(), different.sorted())
        against = np.where(truth, -scores, scores)
        with np.errstate(over="ignore"):
            costs = softplus(against * LN10) / LN2
        # One count then gives every weight that is needed: by cell, kind and direction.
        self._codes = 4 * np.searchsorted(self._edges, scores, "right") + 2 * truth + (against > 0)
        # Infinite costs are kept apart, because a weight of 0 must cancel them.
        self._infinite = np.flatnonzero(np.isinf(costs))
        costs[self._infinite] = 0
        self._same = np.flatnonzero(truth)
        self._same_costs = costs[self._same]
        self._different_costs = np.where(truth, 0, costs)

    def summary(self, weights: ArrayLike | None = None) -> Summary:
        """Return what `summary` gives for these scores with `weights`, without sorting."""
        weights = np.ones(len(self._codes)) if weights is None else as_weights(weights, self._shape)
        counts = np.bincount(self._codes, weights, 4 * len(self._edges) + 4).reshape(-1, 2, 2)
        different, same = (counts[:, :, 0] + counts[:, :, 1]).T
        n_same, n_different = float(same.sum()), float(different.sum())
        require_both(n_same, n_different)
        cost = (
            float(np.einsum("i,i", weights[self._same], self._same_costs)) / n_same
            + float(np.einsum("i,i", weights, self._different_costs)) / n_different
        ) / 2
        rates = MisleadingRates(
            float(counts[:, 1, 1].sum()) / n_same, float(counts[:, 0, 1].sum()) / n_different
        )
        cost = math.inf if weights[self._infinite].any() else cost
        return _summary(cost, pool(self._edges, same, different), rates)
