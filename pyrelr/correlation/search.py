"""The search for the best of a surface's minima. A constrained likelihood can have several."""

import numpy as np

from pyrelr.arrays import Floats, Ints
from pyrelr.correlation.interior import interior_point
from pyrelr.correlation.newton import ConvergenceError, Minima, minimise
from pyrelr.correlation.surface import Surface

MAX_ROUNDS = 8

# Deviances closer than this, beyond rounding, count as equal.
SAME = 1e-6


def find_minima(surface: Surface, rng: np.random.Generator) -> Minima:
    """Return the distinct minima, best first. Rounds of starts go on while they find new ones."""
    sample, pattern = surface
    centre = interior_point(pattern, sample.variables)
    count = int(np.clip(1200 // (pattern.k + pattern.p), 6, 48))

    # The first start is as near to the sample as the constraints allow.
    towards = pattern.means(sample.correlation) - centre
    nearest = centre + towards * min(1, 0.9 * _reach(surface, centre[None], towards[None])[0])
    starts = _with_scale(surface, nearest[None], np.zeros((1, pattern.p)))
    starts = np.vstack([starts, scatter(surface, np.tile(centre, (count - 1, 1)), rng)])

    ends, known = minimise(surface, starts), 1
    best = _distinct(ends)
    for _ in range(MAX_ROUNDS - 1):
        if len(best) <= known:
            break
        known = len(best)
        more = minimise(surface, scatter(surface, np.tile(centre, (2 * count, 1)), rng))
        ends = Minima._make(np.concatenate(both) for both in zip(ends, more, strict=True))
        best = _distinct(ends)

    # If most descents stalled, or one stalled below the best minimum, a better one may exist.
    if ends.converged.mean() < 0.5 or np.nanmin(ends.deviance) < (
        ends.deviance[best[0]] - SAME - surface.local(ends.points[best[:1]]).noise[0]
    ):
        raise ConvergenceError("the best correlations")
    return Minima(ends.points[best], ends.deviance[best], ends.converged[best])


def scatter(
    surface: Surface, origins: Floats, rng: np.random.Generator, held: Ints | None = None
) -> Floats:
    """Return a random possible point (B, k + p) about each of the unknowns `origins` (B, k)."""
    directions = rng.standard_normal(origins.shape)
    if held is not None:
        directions[np.arange(len(origins)), held] = 0
    lengths = _reach(surface, origins, directions) * rng.uniform(0.3, 0.99, len(origins))
    ln_sd = rng.normal(0, 0.5, (len(origins), surface.pattern.p))
    return _with_scale(surface, origins + lengths[:, None] * directions, ln_sd)


def _reach(surface: Surface, origins: Floats, directions: Floats) -> Floats:
    """Return how far (B,) each origin can move in its direction before it turns singular."""
    pattern = surface.pattern
    whitener = np.linalg.inv(np.linalg.cholesky(pattern.matrices(origins).T))
    change = pattern.matrices(directions).T - pattern.base
    shrinking = -np.linalg.eigvalsh(whitener @ change @ whitener.mT)[:, 0]
    return 1 / np.maximum(shrinking, 1e-12)


def _with_scale(surface: Surface, r: Floats, ln_sd: Floats) -> Floats:
    """Return points whose standard deviations are `ln_sd` times the best common factor."""
    here = surface.local(np.hstack([r, ln_sd]))
    excess = np.einsum("bij,bij->b", here.K, here.M) / surface.pattern.p
    return np.hstack([r, ln_sd + np.log(excess)[:, None] / 2])


def _distinct(ends: Minima) -> Ints:
    """Return one index for each minimum in `ends`, best first."""
    kept: list[int] = []
    for i in np.argsort(ends.deviance):
        apart = np.abs(ends.points[kept] - ends.points[i]).max(axis=1) > 1e-3
        if ends.converged[i] and apart.all():
            kept.append(int(i))
    return np.array(kept, dtype=np.intp)
