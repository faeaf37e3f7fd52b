"""Newton's method from many starts at once, never leaving the positive definite region."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from pyrelr.arrays import Bools, Floats, Ints
from pyrelr.correlation.surface import Local, Surface
from pyrelr.errors import PyrelrError

# Ten are usual. Beside a nearly singular matrix the way down is a narrow, curved valley.
MAX_ITERATIONS = 2000

# Multiples of Newton's step. The best of the first row is taken, or failing that, of the next.
LENGTHS = 2.0 ** -np.arange(-5, 43).reshape(-1, 12)

# In units of deviance, where 1 is one standard error squared.
TOLERANCE = 1e-9

# Multiples of the information to add to a Hessian, until it is positive definite.
DAMPING = 3.0 ** np.arange(-18, 13)

# The Hessians of one batch of points are built from arrays of at most this many numbers.
BATCH = 200_000


class ConvergenceError(PyrelrError):
    """The optimiser did not reach an answer that it could vouch for. It is given the goal."""

    def __str__(self) -> str:
        return (
            f"The search for {self.args[0]} did not converge. That happens when the matrix is "
            "nearly singular: leave out a variable that almost follows from the others, or move "
            "fixed values away from their limits."
        )


class Minima(NamedTuple):
    """Where each of B descents ended."""

    points: Floats  # (B, k + p)
    deviance: Floats  # (B,)
    converged: Bools  # (B,): the gradient vanishes and the Hessian is positive definite


def minimise(
    surface: Surface, starts: Floats, held: Ints | None = None, patience: int = MAX_ITERATIONS
) -> Minima:
    """Descend from each of `starts` (B, k + p), keeping its unknown `held` (B,) where it is."""
    points, value = starts.copy(), surface.deviance(starts)
    converged = np.zeros(len(points), dtype=bool)
    active = np.flatnonzero(np.isfinite(value))
    for _ in range(patience):
        if not active.size:
            break
        start = points[active]
        here = surface.local(start)
        step, convex = newton_steps(surface, start, here, None if held is None else held[active])
        gain = -np.vecdot(here.gradient, step)
        converged[active] = arrived = convex & (gain <= TOLERANCE + here.noise)
        if arrived.any():
            # So near the minimum, rounding hides the gain of a step that still doubles the digits.
            reached = surface.deviance(start + step)
            good = arrived & (reached <= here.deviance + here.noise)
            points[active[good]], value[active[good]] = (start + step)[good], reached[good]

        waiting = np.flatnonzero(~arrived)
        for lengths in LENGTHS:
            if not waiting.size:
                break
            trials = start[waiting, None] + lengths[:, None] * step[waiting, None]
            trials = trials.reshape(-1, points.shape[1])
            reached = np.nan_to_num(surface.deviance(trials), nan=np.inf)
            best = reached.reshape(len(waiting), -1).argmin(axis=1)
            needed = 0.01 * lengths[best] * gain[waiting]
            best += len(lengths) * np.arange(len(waiting))
            good = reached[best] < here.deviance[waiting] - needed
            moved = active[waiting[good]]
            points[moved], value[moved] = trials[best[good]], reached[best[good]]
            waiting = waiting[~good]
        active = np.delete(active, np.append(waiting, np.flatnonzero(arrived)))
    return Minima(points, value, converged)


def newton_steps(
    surface: Surface, points: Floats, here: Local, held: Ints | None, *, along: bool = False
) -> tuple[Floats, Bools]:
    """Return Newton's step from each of `points` (B, k + p), and which needed no damping.

    With `along`, the step is instead how the minimum moves for each unit that `held` moves.
    """
    steps, convex = np.zeros(points.shape), np.zeros(len(points), dtype=bool)
    size = max(BATCH // (points.shape[1] * surface.pattern.p**2), 1)
    for first in range(0, len(points), size):
        batch = np.arange(first, min(first + size, len(points)))
        hessian = surface.hessian(here.K[batch], here.M[batch])
        force = -here.gradient[batch]
        if held is not None:
            own = np.arange(len(batch)), held[batch]
            force = -hessian[own] if along else force
            force[own] = along
            _hold(hessian, held[batch], 1)
        for b, matrix, side in zip(batch, hessian, force, strict=True):
            _, steps[b], failure = dposv(matrix, side)
            convex[b] = not failure

        failed = batch[~convex[batch]]
        if failed.size:
            information = surface.information(points[failed], here.K[failed])
            if held is not None:
                _hold(information, held[failed], 0)
            for b, expected in zip(failed, information, strict=True):
                steps[b] = _damped(hessian[b - first], expected, force[b - first])
    return steps, convex


def _damped(hessian: Floats, information: Floats, force: Floats) -> Floats:
    """Solve with the least `DAMPING` that gives a positive definite matrix, found by bisection."""
    step, low, high = np.zeros_like(force), 0, len(DAMPING)
    while low < high:
        middle = (low + high) // 2
        _, solution, failure = dposv(hessian + DAMPING[middle] * information, force)
        if failure:
            low = middle + 1
        else:
            step, high = solution, middle
    return step


def _hold(matrices: Floats, held: Ints, diagonal: float) -> None:
    each = np.arange(len(matrices))
    matrices[each, held] = matrices[each, :, held] = 0
    matrices[each, held, held] = diagonal
