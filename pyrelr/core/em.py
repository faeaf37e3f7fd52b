"""Fit the mixtures between and within sources, by expectation maximisation (EM).

The constants were chosen on simulated data and by cross-validation inside one background; no
result hangs on their exact values.
"""

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.core.basis import diagonalise, from_basis, symmetric, whitener
from pyrelr.core.components import Components
from pyrelr.core.gaussian import ln_sum_exp
from pyrelr.core.groups import Groups, sums_by_group
from pyrelr.core.mixture import Families, Mixture, NoiseClasses, ln_det, ln_scatter

# Mixtures of these sizes are fitted and averaged, which is steadier than picking one.
FAMILY_COUNTS = (4, 8, 12)
SOURCES_PER_FAMILY = 4
FITTED_CLASSES = 3
# Two more classes have these multiples of U's variances, and no correlations. A background holds
# too few gross errors to learn their shape, and without them one stray value decides a case.
WIDE_CLASSES = (4.0, 16.0)
# The pooled covariance counts as this many observations for each variable.
FAMILY_PRIOR, CLASS_PRIOR = 1.0, 2.0
EM_STEPS = 15


def fit_mixture(sources: Groups, pooled: Components, seed: int) -> Mixture:
    """Return the mixture for `sources`, whose classical estimate is `pooled`."""
    rng = np.random.default_rng(seed)
    m, rows = len(sources), len(sources.codes)
    mean_noise = pooled.U * np.mean(1 / sources.counts)
    noise = _fit_noise(sources, _steadied(pooled.U, rows - m), rng)

    total = _steadied(pooled.C + mean_noise, m - 1)
    sizes = sorted({min(size, max(1, m // SOURCES_PER_FAMILY)) for size in FAMILY_COUNTS})
    fits = [_fit_means(sources.means - pooled.mean, total, size, rng) for size in sizes]
    weights, means, covariances = (np.concatenate(parts) for parts in zip(*fits, strict=True))
    # Those describe measured means. True means vary less, by the noise of measuring them.
    axes, spread = diagonalise(mean_noise, covariances)
    C = from_basis(axes.mT @ mean_noise, np.maximum(spread - 1, 0.0))
    return Mixture(Families(weights / len(sizes), means + pooled.mean, C), noise)


def _fit_noise(sources: Groups, U: Floats, rng: "np.random.Generator") -> NoiseClasses:
    sources = sources.take(np.flatnonzero(sources.counts > 1))
    freedom = sources.counts - 1
    variances = sums_by_group(sources.residuals**2, sources.codes) / freedom[:, None]
    wide = np.multiply.outer(WIDE_CLASSES, np.diag(U.diagonal()))
    shares = _clusters(np.sqrt(variances / U.diagonal()), FITTED_CLASSES, rng)
    shares = np.vstack([shares, np.full((len(wide), len(sources)), 0.01)])
    for _ in range(EM_STEPS):
        fitted = shares[:FITTED_CLASSES]
        scatters = np.array([sources.scatter(share) for share in fitted])
        classes = np.concatenate([_shrunk(scatters, fitted @ freedom, U, CLASS_PRIOR), wide])
        weights = _weights(shares)
        shares = _shares(weights, ln_scatter(sources, whitener(classes)))
    return NoiseClasses(weights, classes)


def _fit_means(means: Floats, total: Floats, size: int, rng: "np.random.Generator") -> Families:
    """Return a Gaussian mixture for centred `means` (m, p), whose covariance is `total`."""
    shares = _clusters(means @ whitener(total), size, rng)
    scatters, ln_likelihood = np.empty((size, *total.shape)), np.empty_like(shares)
    for _ in range(EM_STEPS):
        centres = _centres(shares, means)
        for k, centre in enumerate(centres):
            rows = (means - centre) * np.sqrt(shares[k])[:, None]
            scatters[k] = rows.T @ rows
        covariances = _shrunk(scatters, shares.sum(axis=1), total, FAMILY_PRIOR)
        for k, white in enumerate(whitener(covariances)):
            rows = (means - centres[k]) @ white
            ln_likelihood[k] = ln_det(white) - 0.5 * np.vecdot(rows, rows)
        weights = _weights(shares)
        shares = _shares(weights, ln_likelihood)
    return Families(weights, centres, covariances)


def _weights(shares: Floats) -> Floats:
    """Count one more source in every component, so that none is ever ruled out."""
    counts = shares.sum(axis=1) + 1
    return counts / counts.sum()


def _shares(weights: Floats, ln_likelihood: Floats) -> Floats:
    ln_joint = np.log(weights)[:, None] + ln_likelihood
    # The floor keeps slow denormal numbers out of the next step's products.
    return np.exp((ln_joint - ln_sum_exp(ln_joint.copy(), axis=0)).clip(-60.0, 0.0))


def _centres(shares: Floats, points: Floats) -> Floats:
    return shares @ points / (shares.sum(axis=1, keepdims=True) + 1e-9)


def _shrunk(scatters: Floats, counts: Floats, pooled: Floats, prior: float) -> Floats:
    """Return covariances (k, p, p), drawn to the pooled correlations at their own variances."""
    ratios = (scatters.diagonal(0, 1, 2) / pooled.diagonal() + 1) / (counts[:, None] + 1)
    scale = np.sqrt(ratios)[..., None]
    weight = prior * len(pooled)
    target = pooled * scale * scale.mT
    return symmetric(scatters + weight * target) / (counts + weight)[:, None, None]


def _steadied(covariance: Floats, freedom: int) -> Floats:
    """Shrink the correlations to zero by the share of their squares that is sampling error."""
    variances = covariance.diagonal()
    squares = (covariance / np.sqrt(variances) / np.sqrt(variances)[:, None]) ** 2
    squares = squares[np.triu_indices(len(squares), 1)]
    error = ((1 - squares) ** 2).sum() / freedom
    share = 1.0 if error >= squares.sum() else error / squares.sum()
    return (1 - share) * covariance + share * np.diag(variances)


def _clusters(points: Floats, size: int, rng: "np.random.Generator") -> Floats:
    """Return memberships (size, m) from a few steps of k-means, as a start for EM."""
    centres, nearest = [], np.full(len(points), np.inf)
    chances = np.ones(len(points))
    for _ in range(size):
        centres.append(points[rng.choice(len(points), p=chances / chances.sum())])
        nearest = np.minimum(nearest, np.linalg.norm(points - centres[-1], axis=1))
        chances = nearest + 1e-12
    found = np.array(centres)
    for _ in range(5):
        closest = (points @ found.T - 0.5 * np.vecdot(found, found)).argmax(axis=1)
        shares = np.eye(size)[:, closest]
        found = _centres(shares, points)
    return shares
