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
    """Return the distinct minima, best first.

    Only the variables that a constraint mentions are searched. The likelihood is theirs times
    that of a free regression of the others on them, and the sample's own regression is the best.
    """
    sample, pattern = surface
    chosen = pattern.constrained()
    part = Surface(sample.part(chosen), pattern.part(chosen))
    minima = _search(part, rng)
    regression = np.linalg.solve(part.sample.correlation, sample.correlation[chosen])
    points = []
    for point in minima.points:
        r, sd = point[: part.pattern.k], np.exp(point[part.pattern.k :])
        change = part.pattern.matrix(r) * np.outer(sd, sd) - part.sample.correlation
        covariance = sample.correlation + regression.T @ change @ regression
        sd = np.sqrt(covariance.diagonal())
        points.append(np.append(pattern.means(covariance / np.outer(sd, sd)), np.log(sd)))
    return minima._replace(points=np.array(points))


def _search(surface: Surface, rng: np.random.Generator) -> Minima:
    """Descend from rounds of starts, for as long as they find new minima."""
    sample, pattern = surface
    centre = interior_point(pattern, sample.variables)
    count = int(np.clip(40_000 // (pattern.k + pattern.p) ** 2, 4, 48))

    def descend(count: int) -> Minima:
        # Half of the starts head for the sample's correlations, ever more roughly, and half for
        # anywhere. The very first is as near to the sample as the constraints allow.
        origins = np.tile(centre, (count // 2, 1))
        roughness = np.linspace(0, 1, len(origins))[:, None]
        targets = pattern.means(sample.correlation) * rng.normal(1, roughness, origins.shape)
        lengths = np.minimum(0.95 * _reach(surface, origins, targets - origins), 1)
        ln_sd = rng.normal(0, roughness, (len(origins), pattern.p))
        aimed = _with_scale(surface, origins + lengths[:, None] * (targets - origins), ln_sd)
        return minimise(surface, np.vstack([aimed, scatter(surface, origins, rng)]))

    ends = descend(count)
    best = _distinct(ends)
    # Rival minima come with a bad fit, so a bad fit earns a second round in any case.
    known = int(np.nanmin(ends.deviance) < (sample.n - 1) * pattern.p / 4)
    for _ in range(MAX_ROUNDS - 1):
        if len(best) <= known:
            break
        known = len(best)
        ends = Minima._make(map(np.concatenate, zip(ends, descend(3 * count), strict=True)))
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
