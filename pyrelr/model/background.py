"""What a model keeps of its background, and the checks of its assumptions on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Bools, Floats, Ints
from pyrelr.blocks import CACHE_CELLS, spans
from pyrelr.core.basis import MIN_VARIANCE, whitener
from pyrelr.core.components import Components
from pyrelr.core.groups import Groups
from pyrelr.model.samples import Origin, Samples

# Where more rows than this recur in other sources, values are so coarse that rows match by chance.
COARSE = 0.05
UNUSUAL = 0.99  # the quantile of the background past which a case is pointed out
NEIGHBOUR_SAMPLE = 500
SERIAL = 4.0  # standard errors
SERIAL_NOTE = (
    "Within the background's sources, neighbouring rows are more alike than others, so they are "
    "not independent replicates. Raw LRs are then too strong, and cross-validation compares each "
    "source's first rows with its last. If the rows are repeated measurements of one fragment, "
    "name its column as replicate (--replicate)."
)


class Checks(NamedTuple):
    """How the background's replicates behave."""

    noisy_share: float  # of sources whose scatter one common U gives a chance below 0.1%
    noise_limit: float  # the 99th percentile of the sources' variances, in units of U
    serial_z: float  # how much more alike neighbouring rows are than others, in standard errors

    @property
    def serial(self) -> bool:
        """Whether the rows of a source are clearly not independent of their order."""
        return self.serial_z > SERIAL


@dataclass(frozen=True, eq=False)
class Background:
    """The m sources, without their labels and single rows."""

    origin: Origin
    counts: Ints  # (m,)
    means: Floats  # (m, p)
    estimate: Components
    held: int  # directions in which C is held at zero
    checks: Checks
    fingerprints: frozenset[int]  # of the rows; empty if they are too coarse to tell apart

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user of any model of this background should know."""
        notes = []
        if self.held:
            notes.append(
                f"In {self.held} of {self.means.shape[1]} directions the background's sources "
                "differ no more than measurement noise explains. The between-source covariance C "
                "is held at zero there, so those directions carry next to no evidence."
            )
        if self.checks.serial:
            notes.append(SERIAL_NOTE)
        return tuple(notes)

    def outside(self, samples: Groups) -> Bools:
        """Return which samples lie farther from every source than 99% of sources do from theirs."""
        # A mean of fewer replicates than the background's strays farther by noise alone.
        extra = np.maximum(1 / samples.counts - np.mean(1 / self.counts), 0)
        allowance = 3 * extra * np.trace(self._white.T @ self.estimate.U @ self._white)
        return self._nearest(samples.means) > self._usual_distance + allowance

    def noisy(self, samples: Groups) -> Bools:
        """Return which samples' replicates differ more than those of nearly every source."""
        variances, limits = _variances(samples, samples.residuals @ whitener(self.estimate.U))
        return variances > np.maximum(limits, self.checks.noise_limit)

    @cached_property
    def _white(self) -> Floats:
        return whitener(self.estimate.C + self.estimate.U * np.mean(1 / self.counts))

    @cached_property
    def _usual_distance(self) -> float:
        ordered = self.means[np.lexsort(self.means.T)]
        distances = self._nearest(ordered[:: -(-len(ordered) // NEIGHBOUR_SAMPLE)], left_out=True)
        return _quantile(distances, UNUSUAL)

    def _nearest(self, means: Floats, left_out: bool = False) -> Floats:
        """Return the squared distance to the nearest source.

        With `left_out` the means are sources, each measured as a new sample would be: against the
        others, in a metric that it did not help to fit (Sherman and Morrison's downdate).
        """
        sources, points = ((x - self.estimate.mean) @ self._white for x in (self.means, means))
        sizes, nearest = np.vecdot(sources, sources), np.vecdot(points, points)
        share = len(sources) / (len(sources) - 1) ** 2
        for rows in spans(len(points), max(8, CACHE_CELLS // len(sources))):
            products, own = points[rows] @ sources.T, nearest[rows, None]
            distances = sizes - 2 * products
            if left_out:
                itself = distances.argmin(axis=1)[:, None]
                distances += (own - products) ** 2 * (share / np.maximum(1 - share * own, 0.05))
                np.put_along_axis(distances, itself, np.inf, axis=1)
            nearest[rows] += distances.min(axis=1)
        return nearest


def describe(sources: Samples, estimate: Components, held: int) -> Background:
    """Return what a model keeps of `sources`."""
    groups = sources.groups
    residuals = groups.residuals @ whitener(estimate.U)
    variances, limits = (array[groups.counts > 1] for array in _variances(groups, residuals))
    checks = Checks(
        float(np.mean(variances > limits)),
        _quantile(variances, UNUSUAL),
        serial_z(groups),
    )
    return Background(
        sources.origin, groups.counts, groups.means, estimate, held, checks, telling_rows(sources)
    )


def _variances(groups: Groups, residuals: Floats) -> tuple[Floats, Floats]:
    """Return each group's variance in units of U, and its 99.9% limit if the noise is N(0, U)."""
    freedom = np.maximum(groups.counts - 1, 1) * residuals.shape[1]
    variances = np.bincount(groups.codes, np.vecdot(residuals, residuals)) / freedom
    # Wilson and Hilferty's approximation of the chi-square quantile.
    spread = 2 / (9 * freedom)
    return variances, (1 - spread + 3.09 * np.sqrt(spread)) ** 3


def serial_z(groups: Groups) -> float:
    """Test whether each row is nearer to the next row of its source than to the one after that."""
    order = np.argsort(groups.codes, kind="stable")
    rows, codes = groups.residuals.take(order, axis=0), groups.codes[order]
    rows /= np.sqrt(np.einsum("np,np->p", rows, rows) + MIN_VARIANCE)
    step, leap = rows[1:] - rows[:-1], rows[2:] - rows[:-2]
    steps, leaps = np.vecdot(step, step), np.vecdot(leap, leap)
    votes = (np.sign(leaps - steps[1:]) + np.sign(leaps - steps[:-1])) * (codes[2:] == codes[:-2])
    by_source = np.bincount(codes[2:], votes)
    return float(by_source.sum() / np.sqrt(max(float(by_source @ by_source), 1)))


def telling_rows(sources: Samples) -> frozenset[int]:
    """Return the fingerprints of the rows, or none if rows match by chance."""
    hashes = sources.fingerprints()
    distinct = frozenset(hashes)
    if len(distinct) < len(hashes) and sources.read and sources.read.source:
        owned = set(zip(hashes, sources.read.source.codes.tolist(), strict=True))
        if len(owned) - len(distinct) > COARSE * len(owned):
            return frozenset()
    return distinct


def _quantile(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])
