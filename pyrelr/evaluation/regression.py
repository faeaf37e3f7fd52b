"""Plain logistic regression, by Newton's method."""

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.evaluation.metrics import softplus
from pyrelr.evaluation.scores import pieces

# Features (k, n) and weights (n,) of one kind of pair.
Cases = tuple[Floats, Floats]

# Enough to keep separated data finite, and too little to show in any other fit.
TRACE_OF_RIDGE = 1e-12


def regress(
    same: Cases, different: Cases, *, precision: float | None = None, rising: bool = True
) -> tuple[float, Floats]:
    """Return the intercept and the slopes (k,) of the natural log odds of being same-source.

    The weights sum to about 1. `precision` is that of a normal prior about 0 on each slope;
    without it the fit is by maximum likelihood. `rising` holds the slopes at 0 or above.
    """
    centre, spread = _standard_units(same[0], different[0])
    ridge = np.full(len(centre) + 1, TRACE_OF_RIDGE)
    if precision is not None:
        ridge[1:] += precision / spread**2

    def expand(beta: Floats) -> tuple[float, Floats, Floats]:
        """Return the cost, its gradient and its Hessian."""
        cost, gradient, hessian = ridge @ beta**2 / 2, ridge * beta, np.diag(ridge)
        for sign, (features, weights) in ((-1, same), (1, different)):
            for piece in pieces(len(weights)):
                weight = weights[piece]
                design = np.ones((len(beta), len(weight)))
                design[1:] = (features[:, piece] - centre[:, None]) / spread[:, None]
                against = (sign * beta) @ design
                costs = softplus(against)
                wrong = weight * np.exp(against - costs)
                cost += np.einsum("i,i", weight, costs)
                gradient += sign * (design @ wrong)
                hessian += np.einsum("in,jn->ij", design * (wrong * np.exp(-costs)), design)
        return float(cost), gradient, hessian

    beta = np.zeros(len(ridge))
    floor = np.append(-np.inf, np.full(len(centre), 0.0 if rising else -np.inf))
    cost, gradient, hessian = expand(beta)
    for _ in range(500):
        step = _newton_step(gradient, hessian, beta <= floor)
        if -gradient @ step <= 1e-13 * cost:
            beta = np.maximum(beta + step, floor)
            break
        for halvings in range(60):
            trial = np.maximum(beta + step / 2**halvings, floor)
            expansion = expand(trial)
            if expansion[0] < cost:
                break
        else:
            break
        beta, (cost, gradient, hessian) = trial, expansion
    slopes = beta[1:] / spread
    return float(beta[0] - slopes @ centre), slopes


def _newton_step(gradient: Floats, hessian: Floats, at_floor: np.ndarray) -> Floats:
    """Return Newton's step, holding still each coefficient that it would take below its floor."""
    free = ~(at_floor & (gradient > 0))
    while True:
        step = np.zeros(len(gradient))
        # Scaled to a unit diagonal, so that only true collinearity is cut off.
        unit = np.sqrt(np.diag(hessian)[free])
        scaled = hessian[np.ix_(free, free)] / np.outer(unit, unit)
        step[free] = -np.linalg.lstsq(scaled, gradient[free] / unit)[0] / unit
        blocked = at_floor & (step < 0)
        if not blocked.any():
            return step
        free &= ~blocked


def _standard_units(same: Floats, different: Floats) -> tuple[Floats, Floats]:
    """Return a centre and a spread (k,) for each feature, which repeated pairs do not change."""
    lows = np.array([same.min(axis=1), different.min(axis=1)])
    highs = np.array([same.max(axis=1), different.max(axis=1)])
    # The fit is decided where the two kinds overlap or face each other, not at the far ends.
    low, high = lows.max(axis=0), highs.min(axis=0)
    spread = np.abs(high - low)
    spread = np.where(spread > 1e-20, spread, highs.max(axis=0) - lows.min(axis=0))
    return (low + high) / 2, np.where(spread > 1e-20, spread, 1.0)
