"""The fit behind the default logistic calibration.

The parameters are the neutral score (the one that maps to LR = 1) and the natural logarithms of
the slope, of minus the floor and of the ceiling. The cost is Cllr, scaled to the size of the
data, plus a weak normal prior.
"""

import math

import numpy as np

from pyrelr.arrays import LN10, Floats
from pyrelr.evaluation.calibrator import effective_size
from pyrelr.evaluation.metrics import softplus
from pyrelr.evaluation.scores import Sample

# The prior is about the map that changes nothing. It is on asinh(neutral score) and on logarithms,
# so it gives way to data in any units. Limits of 300 leave a line, and keep 10^x finite.
FAR_LIMIT = 300.0
PRIOR_MEAN = np.array([0.0, 0.0, math.log(FAR_LIMIT), math.log(FAR_LIMIT)])
PRIOR_SD = np.array([1.0, 1.0, 2.0, 2.0])

LOWEST = np.array([-np.inf, -140.0, math.log(0.01), math.log(0.01)])
HIGHEST = np.array([np.inf, 60.0, PRIOR_MEAN[2], PRIOR_MEAN[3]])

# Quantiles at which each kind's scores are cut into cells: closer together in the tails.
LEVELS = 1 / (1 + np.exp(-np.sinh(np.linspace(-3.5, 3.5, 200))))


def fit_levelled(same: Sample, different: Sample) -> tuple[float, float, float, float]:
    """Return the slope, offset, floor and ceiling for two sorted, finite samples."""
    problem = _Problem(same, different)
    # The cost is not convex: a line and a levelled curve can each be a local minimum.
    fits = [problem.descend(start) for start in problem.starts()]
    neutral, *logs = min(fits, key=lambda fit: fit[0])[1].tolist()
    slope, floor, ceiling = map(math.exp, logs)
    slope = min(slope, 1e49 / max(abs(neutral), 1))
    return slope, -slope * neutral, -min(floor, FAR_LIMIT), min(ceiling, FAR_LIMIT)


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
        near = math.log(2)
        return [
            np.array([middle, -math.log(reach), near, near]),
            np.array([middle, -math.log(reach), *PRIOR_MEAN[2:]]),
            PRIOR_MEAN,
        ]

    def expand(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Return the cost, its gradient and the Fisher information."""
        slope = math.exp(theta[1])
        line = slope * (self.scores - theta[0])
        low = line < 0
        ratio = line * line * np.where(low, math.exp(-2 * theta[2]), math.exp(-2 * theta[3]))
        flat = 1 / (1 + ratio)
        shrink = self.signs * np.sqrt(flat)
        against = line * shrink
        by_limit = against * (ratio * flat)
        jacobian = np.array(
            [-slope * shrink * flat, against * flat, by_limit * low, by_limit * ~low]
        )
        costs = softplus(against)
        wrong = self.weights * np.exp(against - costs)

        deviation = (np.array([math.asinh(theta[0]), *theta[1:]]) - PRIOR_MEAN) / PRIOR_SD
        pull = np.array([1 / math.hypot(1, theta[0]), 1, 1, 1]) / PRIOR_SD
        return (
            float(self.weights @ costs + deviation @ deviation / 2),
            jacobian @ wrong + deviation * pull,
            (jacobian * (wrong * np.exp(-costs))) @ jacobian.T + np.diag(pull**2),
        )

    def descend(self, theta: Floats) -> tuple[float, Floats]:
        """Return the cost and the parameters at the minimum that Fisher scoring reaches."""
        cost, gradient, information = self.expand(theta)
        for _ in range(200):
            held = (theta <= LOWEST) & (gradient > 0) | (theta >= HIGHEST) & (gradient < 0)
            unit = ~held / np.sqrt(np.diag(information))
            scaled = information * np.outer(unit, unit) + np.diag(held + 1e-10)
            step = -unit * np.linalg.solve(scaled, unit * gradient)
            if -gradient @ step < 1e-10:
                break
            step /= max(1.0, np.abs(step[1:]).max())
            for halvings in range(30):
                trial = (theta + step / 2**halvings).clip(LOWEST, HIGHEST)
                expansion = self.expand(trial)
                if expansion[0] < cost:
                    break
            else:
                break
            theta, (cost, gradient, information) = trial, expansion
        return cost, theta
