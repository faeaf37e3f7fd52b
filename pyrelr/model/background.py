"""What a model keeps of its background, and the checks of its assumptions on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Bools, Floats, Ints
from pyrelr.core.basis import MIN_VARIANCE, whitener
from pyrelr.core.components import Components
from pyrelr.core.gross import gross_errors
from pyrelr.core.groups import Groups
from pyrelr.core.methods import Recipe
from pyrelr.errors import listed
from pyrelr.model.extent import Extent, unusual
from pyrelr.model.samples import Hashes, Origin, Samples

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
    """The m sources, without their single rows."""

    origin: Origin
    counts: Ints  # (m,)
    means: Floats  # (m, p)
    estimate: Components
    held: int  # directions in which C is held at zero
    gross: Ints  # the sources with a gross error
    usual: Components  # the estimate without them
    checks: Checks
    notes: tuple[str, ...]  # what the user of any model of this background should know
    fingerprints: Hashes  # of the rows, sorted; empty if rows can be equal by chance

    @cached_property
    def extent(self) -> Extent:
        """The region that the sources cover."""
        kept = np.delete(np.arange(len(self.counts)), self.gross)
        return Extent(self.counts[kept], self.means[kept], self.usual)

    def noisy(self, samples: Groups) -> Bools:
        """Return which samples' replicates differ more than those of nearly every source."""
        variances, limits = _variances(samples, self.usual.U)
        return variances > np.maximum(limits, self.checks.noise_limit)


def describe(
    sources: Samples, recipe: Recipe, fingerprints: Hashes, notes: list[str]
) -> Background:
    """Return what a model keeps of `sources`, with its own findings added to `notes`."""
    groups = rest = sources.groups
    estimate, held = recipe.estimate(groups)
    usual = estimate
    errors = gross_errors(groups)
    gross = np.flatnonzero(errors.any(axis=1))
    if len(gross):
        rest = groups.without(gross)
        usual = recipe.estimate(rest)[0]
    variances, limits = (array[rest.counts > 1] for array in _variances(rest, usual.U))
    checks = Checks(float(np.mean(variances > limits)), unusual(variances), serial_z(groups))
    notes = [*notes, *gross_note(sources, errors), *[SERIAL_NOTE] * checks.serial]
    if held:
        notes.append(
            f"In {held} of {len(usual.U)} directions the background's sources differ no more than "
            "measurement noise explains. The between-source covariance C is held at zero there, so "
            "those directions carry next to no evidence."
        )
    sizes = sources.origin, groups.counts, groups.means
    return Background(*sizes, estimate, held, gross, usual, checks, tuple(notes), fingerprints)


def gross_note(sources: Samples, errors: Bools) -> list[str]:
    """Name the sources and variables in which `gross_errors` found something."""
    assert sources.read
    places = [
        f"{sources.labels[source]} in {sources.read.variables[variable]}"
        for source, variable in np.argwhere(errors).tolist()
    ]
    if not places:
        return []
    return [
        f"In {sources.origin.name}, these sources have a value over 17 standard deviations off: "
        f"{listed(places)}. Check them for a slip. The mixtures are fitted without them; the "
        "kernel and normal models keep them, as R does."
    ]


def _variances(groups: Groups, U: Floats) -> tuple[Floats, Floats]:
    """Return each group's variance in units of U, and its 99.9% limit if the noise is N(0, U)."""
    freedom, residuals = np.maximum(groups.counts - 1, 1) * len(U), groups.residuals @ whitener(U)
    variances = np.bincount(groups.codes, np.vecdot(residuals, residuals)) / freedom
    # Wilson and Hilferty's approximation of the chi-square quantile.
    spread = 2 / (9 * freedom)
    return variances, (1 - spread + 3.09 * np.sqrt(spread)) ** 3


def serial_z(groups: Groups) -> float:
    """Test whether each row is nearer to the next row of its source than to the one after that."""
    rows, codes = groups.residuals.take(groups.order, axis=0), groups.codes[groups.order]
    rows /= np.sqrt(np.einsum("np,np->p", rows, rows) + MIN_VARIANCE)
    step, leap = rows[1:] - rows[:-1], rows[2:] - rows[:-2]
    steps, leaps = np.vecdot(step, step), np.vecdot(leap, leap)
    votes = (np.sign(leaps - steps[1:]) + np.sign(leaps - steps[:-1])) * (codes[2:] == codes[:-2])
    by_source = np.bincount(codes[2:], votes)
    return float(by_source.sum() / np.sqrt(max(float(by_source @ by_source), 1)))
