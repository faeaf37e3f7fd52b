"""Profile-likelihood intervals: how far each correlation can go before the deviance is too high.

Each end is a point on the contour `deviance = ceiling` where one unknown is at its extreme.
`leap` finds most of them cheaply, and `walk` the rest.
"""

import numpy as np

from pyrelr.arrays import Bools, Floats, Ints
from pyrelr.correlation.newton import (
    TOLERANCE,
    ConvergenceError,
    Minima,
    minimise,
    newton_steps,
)
from pyrelr.correlation.search import SAME, scatter
from pyrelr.correlation.surface import Surface

MAX_LEAPS = 80
MAX_STRIDES = 500

# Iterations for a refit. One that needs more is better served by a shorter stride.
PATIENCE = 50

# As many ends are sought at once as keep each stack of matrices within this many numbers.
BATCH = 131_072


def free_intervals(r: Floats, n: int, rise: float) -> Floats:
    """Return the ends (2, ...) for sample correlations `r` when nothing is constrained.

    The other variables then drop out, and the profile of rho is exactly
    2 (n - 1) ln cosh(artanh rho - artanh r).
    """
    half_width = np.arcsinh(np.sqrt(np.expm1(rise / (n - 1))))
    return np.tanh([np.arctanh(r) - half_width, np.arctanh(r) + half_width])


def profile_intervals(
    surface: Surface, minima: Minima, rise: float, rng: np.random.Generator
) -> Floats:
    """Return the lowest and highest value (2, k) of each unknown within `rise` of the best."""
    k, ceiling = surface.pattern.k, minima.deviance[0] + rise
    if not k:
        return np.empty((2, 0))
    held, sign = np.tile(np.arange(k), 2), np.repeat([-1.0, 1.0], k)
    ends = np.tile(minima.points[0], (2 * k, 1))
    size = max(BATCH // surface.pattern.p**2, 16)
    inverse = np.linalg.inv(surface.hessian(*surface.local(minima.points[:1])[-2:])[0])
    for batch in np.array_split(np.arange(2 * k), -(-2 * k // size)):
        ends[batch], arrived = leap(
            surface, ends[batch], held[batch], sign[batch], ceiling, inverse
        )
        todo = batch[~arrived]
        ends[todo] = walk(surface, ends[todo], held[todo], sign[todo], ceiling, rise)

    # Those ends are extreme locally. The region may bulge further elsewhere, or have islands.
    inside = minima.points[minima.deviance < ceiling]
    for _ in range(MAX_STRIDES):
        rivals = np.vstack([inside, ends])
        further = rivals[(sign * rivals[:, held]).argmax(axis=0)]
        beaten = sign * (further - ends)[np.arange(2 * k), held] > 1e-7
        if not beaten.any():
            further, beaten = _lower_branches(surface, ends, held, ceiling, rng)
        if not beaten.any():
            return ends[np.arange(2 * k), held].reshape(2, k)
        ends[beaten] = walk(surface, further[beaten], held[beaten], sign[beaten], ceiling, rise)
    raise ConvergenceError("an interval")


def leap(
    surface: Surface, starts: Floats, held: Ints, sign: Floats, ceiling: float, inverse: Floats
) -> tuple[Floats, Bools]:
    """Return each end (B, k + p), or its start where it was not reached, and which were reached.

    Each step goes to the extreme of the contour of a quadratic model. The model's inverse Hessian
    begins as `inverse`, that of the minimum, and learns by BFGS updates: no Hessian is built.
    """
    ends, arrived = starts.copy(), np.zeros(len(starts), dtype=bool)
    active, points = np.arange(len(starts)), starts
    value, gradient, noise, _, _ = surface.local(points)
    outward = sign[:, None] * inverse[held]  # the inverse Hessian times the outward direction
    uphill = gradient @ inverse
    # The updates so far: each inverse Hessian is `inverse + left.T @ right + right.T @ left`.
    left, right = np.empty((2, len(starts), 0, starts.shape[1]))
    for _ in range(MAX_LEAPS):
        variance = sign[active] * outward[np.arange(len(active)), held[active]]
        room = 2 * (ceiling - value) + np.vecdot(gradient, uphill)
        push = np.sqrt(np.maximum(room, 0) / np.maximum(variance, 1e-300))
        step = push[:, None] * outward - uphill
        residual = gradient.copy()
        residual[np.arange(len(active)), held[active]] -= sign[active] * push
        # The product is the step's squared length. Over so short a step the model is exact.
        done = (np.abs(np.vecdot(residual, step)) < SAME / 4 + noise) & (room > 0) & (variance > 0)
        ends[active[done]], arrived[active[done]] = (points + step)[done], True

        going = ~done & (variance > 0) & np.isfinite(value)
        if not going.all():
            active, points, step, gradient, uphill, outward, left, right = (
                a[going] for a in (active, points, step, gradient, uphill, outward, left, right)
            )
        if not active.size:
            break
        previous = gradient
        value, gradient, noise, _, _ = surface.local(points + step)
        for _ in range(10):
            wild = ~(value < ceiling + 10)
            if not wild.any():
                break
            step[wild] /= 2
            value[wild], gradient[wild], noise[wild], _, _ = surface.local((points + step)[wild])
        points = points + step

        column = gradient[:, :, None]
        learnt = left.mT @ (right @ column) + right.mT @ (left @ column)
        expected = gradient @ inverse + learnt[:, :, 0] - uphill
        change = gradient - previous
        bend = np.vecdot(step, change)[:, None]
        # Only a step that met upward curvature keeps the model positive definite.
        a = step / np.where(bend > 0, bend, np.inf)
        b = (bend + np.vecdot(change, expected)[:, None]) / 2 * a - expected
        left, right = np.hstack([left, a[:, None]]), np.hstack([right, b[:, None]])
        uphill += expected + a * np.vecdot(b, gradient)[:, None]
        uphill += b * np.vecdot(a, gradient)[:, None]
        own = np.arange(len(active)), held[active], None
        outward += sign[active, None] * (a * b[own] + b * a[own])
    # The last step was taken on trust.
    arrived &= np.abs(surface.deviance(ends) - ceiling) < SAME
    return np.where(arrived[:, None], ends, starts), arrived


def walk(
    surface: Surface, starts: Floats, held: Ints, sign: Floats, ceiling: float, rise: float
) -> Floats:
    """Follow each profile outwards from `starts` (B, k + p) until it meets the ceiling.

    It only ever stands on points below the ceiling, so it cannot step over the region's edge.
    """
    points, value, _ = minimise(surface, starts, held)
    trust = np.ones(len(points))
    active = np.arange(len(points))

    def height(deviance: Floats) -> Floats:
        # On this scale a profile is nearly straight: 0 at the minimum and 1 at the ceiling.
        return np.sqrt(np.maximum(1 + (deviance - ceiling) / rise, 0))

    for _ in range(MAX_STRIDES):
        if not active.size:
            return points
        here = surface.local(points[active])
        own = np.arange(len(active)), held[active]
        along, _ = newton_steps(surface, points[active], here, held[active], along=True)
        now, slope = height(here.deviance), sign[active] * here.gradient[own]
        # Where the profile is flat or falling, aim one rough standard error further.
        cautious = (1 - points[active][own] ** 2) / np.sqrt(surface.sample.n)
        aimed = np.where(slope > 0, 2 * rise * now * (1 - now), np.inf) / np.abs(slope).clip(1e-300)
        length = np.where(now < 0.01, cautious, np.minimum(aimed, 2 * cautious)) * trust[active]
        stride = (sign[active] * length)[:, None] * along
        trial = minimise(surface, points[active] + stride, held[active], PATIENCE)

        slack = 10 * (TOLERANCE + here.noise)
        good = trial.converged & (trial.deviance < ceiling + slack)
        points[active[good]], value[active[good]] = trial.points[good], trial.deviance[good]
        over = trial.converged & ~good
        shrink = np.full(len(active), 0.5)
        shrink[over] = (1 - now[over]) / (height(trial.deviance[over]) - now[over])
        trust[active] = np.where(good, np.minimum(4 * trust[active], 1), trust[active] * shrink)
        active = active[value[active] < ceiling - slack]
        if (trust[active] < 1e-12).any():
            break
    raise ConvergenceError("an interval")


def _lower_branches(
    surface: Surface, ends: Floats, held: Ints, ceiling: float, rng: np.random.Generator
) -> tuple[Floats, Bools]:
    """Refit at each end from random starts. Return the best fits, and which beat the ceiling."""
    k, size = surface.pattern.k, ends.shape[1]
    tries = min(6000 // (len(ends) * size), 16)
    if k == 1 or not tries:
        # With every correlation held, the deviance has one minimum over the variances.
        return ends, np.zeros(len(ends), dtype=bool)
    held = np.repeat(held, tries)
    starts = scatter(surface, np.repeat(ends[:, :k], tries, 0), rng, held)
    found = minimise(surface, starts, held, 2 * PATIENCE)
    value = np.nan_to_num(found.deviance, nan=np.inf)
    best = value.reshape(-1, tries).argmin(axis=1) + tries * np.arange(len(ends))
    return found.points[best], value[best] < ceiling - SAME - 200 * surface.local(ends).noise
