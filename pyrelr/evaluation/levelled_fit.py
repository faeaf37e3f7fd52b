"""The fit behind the default logistic calibration.

The parameters are the score at which the line passes 0; the pivot; and the natural logarithms of
the slope, of the depth from the pivot to the floor, and of the rise to the ceiling. The cost is
Cllr, scaled to the size of the data, plus a weak normal prior.

Heavy-tailed measurement errors make the true log LR steep among high scores and nearly flat among
low ones, and gross errors give it a floor. Two hyperbolas that meet at a fitted pivot follow both,
and no score, however extreme, can pull on them without bound.
"""

import math

import numpy as np

from pyrelr.arrays import LN10, MAX_MAGNITUDE, Floats
from pyrelr.evaluation.calibrator import effective_size
from pyrelr.evaluation.metrics import softplus
from pyrelr.evaluation.scores import Sample

# The prior is about the map that changes nothing. It is on logarithms, and on asinh of the first
# parameter, so it gives way to data in any units. Limits this far away leave a line, and it takes
# a likelihood ratio of about 20 to bring one of them near.
LN_FAR = math.log(1e4)
PRIOR_MEAN = np.array([0.0, 0.0, 0.0, LN_FAR, LN_FAR])
PRIOR_SD = np.array([1.0, 2.0, 1.0, 3.3, 3.3])

LOWEST = np.array([-np.inf, -10.0, -140.0, -5.0, -5.0])
HIGHEST = np.array([np.inf, 10.0, 60.0, LN_FAR, LN_FAR])

# Quantiles at which each kind's scores are cut into cells: closer together in the tails.
LEVELS = 1 / (1 + np.exp(-np.sinh(np.linspace(-3.5, 3.5, 200))))


def fit_levelled(same: Sample, different: Sample) -> tuple[float, float, float, float, float]:
    """Return the slope, offset, floor, pivot and ceiling for two sorted, finite samples."""
    problem = _Problem(same, different)
    # The cost is not convex: a line and a levelled curve can each be a local minimum.
    fits = [problem.descend(start) for start in problem.starts()]
    root, pivot, *logs = min(fits, key=lambda fit: fit[0])[1].tolist()
    slope, depth, rise = map(math.exp, logs)
    slope = min(slope, MAX_MAGNITUDE / 10 / max(abs(root), 1))
    return slope, -slope * root, pivot - depth, pivot, pivot + rise


class _Problem:
    """The cost on some hundreds of cells, which stand for any number of scores."""

    def __init__(self, same: Sample, different: Sample) -> None:
        quantiles = np.union1d(same.quantiles(LEVELS), different.quantiles(LEVELS))
        # A score at a quantile gets a cell of its own, so that an outlier is not averaged away.
        edges = np.append(quantiles, np.nextafter(quantiles, np.inf))
        high, low = same.condensed(edges), different.condensed(edges)
        self.scores = np.append(high.scores, low.scores)
        self.signs = np.repeat([-LN10, LN10], [len(high.scores), len(low.scores)])
        self.weights = np.append(high.shares(), low.shares()) * effective_size(same, different) / 2

    def starts(self) -> list[Floats]:
        """Return starting points that no extreme score can move."""
        order = np.argsort(self.scores, kind="stable")
        pooled = Sample(self.scores[order], self.weights[order])
        lower, below, above, upper = pooled.quantiles([0.25, 0.499, 0.501, 0.75])
        middle = below / 2 + above / 2
        reach = min((gap for gap in (middle - lower, upper - middle) if gap > 1e-20), default=1.0)
        line, near = [middle, 0.0, -math.log(reach)], math.log(3)
        return [np.array([*line, near, near]), np.array([*line, LN_FAR, LN_FAR]), PRIOR_MEAN]

    def expand(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Return the cost, its gradient and the Fisher information."""
        root, pivot, ln_slope, ln_depth, ln_rise = theta.tolist()
        slope = math.exp(ln_slope)
        line = slope * (self.scores - root)
        height = line - pivot
        low = height < 0
        ratio = height * np.where(low, -math.exp(-ln_depth), math.exp(-ln_rise))
        shrink = 1 / (1 + ratio)
        against = self.signs * (pivot + height * shrink)
        by_line, by_limit = shrink * shrink, (height * shrink) * (ratio * shrink)
        jacobian = self.signs * np.array(
            [-slope * by_line, 1 - by_line, line * by_line, by_limit * low, by_limit * ~low]
        )
        costs = softplus(against)
        wrong = self.weights * np.exp(against - costs)

        deviation = (np.array([math.asinh(root), *theta[1:]]) - PRIOR_MEAN) / PRIOR_SD
        pull = np.array([1 / math.hypot(1, root), 1, 1, 1, 1]) / PRIOR_SD
        return (
            float(self.weights @ costs + deviation @ deviation / 2),
            jacobian @ wrong + deviation * pull,
            (jacobian * (wrong * np.exp(-costs))) @ jacobian.T + np.diag(pull**2),
        )

    def descend(self, theta: Floats) -> tuple[float, Floats]:
        """Return the cost and the parameters at the nearest minimum.

        The Fisher information gives safe steps from afar, but misses the bend of the curve itself
        and so crawls at the end. There, BFGS updates of it take over.
        """
        cost, gradient, curvature = self.expand(theta)
        for _ in range(200):
            held = (theta <= LOWEST) & (gradient > 0) | (theta >= HIGHEST) & (gradient < 0)
            unit = ~held / np.sqrt(curvature.diagonal())
            scaled = curvature * np.outer(unit, unit) + np.diag(held + 1e-10)
            step = -unit * np.linalg.solve(scaled, unit * gradient)
            gain = -gradient @ step
            if gain < 1e-10:
                break
            step /= max(1.0, np.abs(step[1:]).max())
            for halvings in range(30):
                trial = (theta + step / 2**halvings).clip(LOWEST, HIGHEST)
                new_cost, new_gradient, information = self.expand(trial)
                if new_cost < cost:
                    break
            else:
                break
            step, change = trial - theta, new_gradient - gradient
            expected = curvature @ step
            if gain < 1 and 1e-3 * (expected @ step) < change @ step and expected @ step > 0:
                updated = curvature + np.outer(change, change / (change @ step))
                updated -= np.outer(expected, expected / (expected @ step))
                information = updated if updated.diagonal().min() > 0 else information
            theta, cost, gradient, curvature = trial, new_cost, new_gradient, information
        return cost, theta
