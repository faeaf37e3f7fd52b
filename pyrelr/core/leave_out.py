"""Leave-pair-out: each pair of samples is scored by the model fitted without their sources."""

import numpy as np

from pyrelr.arrays import LN10, Bools, Floats, Ints
from pyrelr.blocks import CACHE_CELLS, spans
from pyrelr.core.components import Components, hold_semidefinite
from pyrelr.core.groups import Groups, sums_by_group
from pyrelr.core.methods import Recipe
from pyrelr.core.two_level import TwoLevel

# Subtracting a source that holds this share of a sum of squares could cancel all of it.
DOMINANT = 0.49


def log10_lr_left_out(
    recipe: Recipe, sources: Groups, controls: Groups, recovereds: Groups, pairs: Ints
) -> Floats:
    """Return log10 LR (k, 2) for k `pairs` (i, j): control i with recovered j, and j with i.

    Sample i comes from source i, and any further sources only serve to fit. With equal
    replicates the sums of squares are downdated. With unequal ones the estimate has no closed
    form, and each model is fitted anew.
    """

    def score(model: TwoLevel, pair: Ints) -> Floats:
        other = pair[..., ::-1]
        y1, y2 = model.project(controls.means[pair]), model.project(recovereds.means[other])
        n1, n2 = controls.counts[pair, None], recovereds.counts[other, None]
        return model.ln_lr(y1, n1, y2, n2) / LN10

    out = np.empty(pairs.shape)
    refit = _needs_refit(sources)[pairs].any(axis=1)
    for index in np.flatnonzero(refit):
        rest = sources.without(pairs[index])
        out[index] = score(recipe.classical(recipe.estimate(rest)[0], rest.means), pairs[index])
    if refit.all():
        return out
    downdate = _Downdate(sources, recipe)
    same = pairs[:, 0] == pairs[:, 1]
    for width, wanted in ((1, same & ~refit), (2, ~same & ~refit)):
        indices = np.flatnonzero(wanted)
        for span in spans(len(indices), 4 * CACHE_CELLS // sources.means.size):
            batch = pairs[indices[span]]
            out[indices[span]] = score(downdate.without(batch[:, :width]), batch)
    return out


def _needs_refit(sources: Groups) -> Bools:
    if not sources.balanced:
        return np.ones(len(sources), dtype=bool)
    within = sums_by_group(sources.residuals**2, sources.codes)
    between = (sources.means - sources.means.mean(axis=0)) ** 2
    squares = np.hstack([within, between])
    return (squares > DOMINANT * squares.sum(axis=0)).any(axis=1)


class _Downdate:
    def __init__(self, sources: Groups, recipe: Recipe) -> None:
        self.recipe, self.means = recipe, sources.means
        m, p = sources.means.shape
        self.residuals = sources.residuals[sources.order].reshape(m, -1, p)
        self.mean = sources.means.mean(axis=0)
        self.deviations = sources.means - self.mean
        self.within, self.between = sources.scatter(), self.deviations.T @ self.deviations

    def without(self, gone: Ints) -> TwoLevel:
        """Return k stacked models, each without the sources in one row of `gone` (k, 1 or 2)."""
        (k, width), (m, n, p) = gone.shape, self.residuals.shape
        m -= width
        residuals, deviations = self.residuals[gone].reshape(k, -1, p), self.deviations[gone]
        shift = deviations.sum(axis=1, keepdims=True) / -m
        U = (self.within - residuals.mT @ residuals) / (m * (n - 1))
        between = self.between - deviations.mT @ deviations - m * shift.mT * shift
        estimate = Components(U, between / (m - 1) - U / n, self.mean + shift[:, 0])
        kept = np.ones((k, m + width), dtype=bool)
        np.put_along_axis(kept, gone, False, axis=1)
        means = self.means.take(np.nonzero(kept)[1].reshape(k, m), axis=0)
        return self.recipe.classical(hold_semidefinite(estimate, m, n, self.recipe.names)[0], means)
