"""Estimates of U and C, the covariances within and between sources, that have a closed form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.core.basis import diagonalise, from_basis
from pyrelr.core.groups import Groups
from pyrelr.errors import InputError

MAX_VARIABLES = 500
MIN_BANDWIDTH, MAX_BANDWIDTH = 1e-6, 1e6


class Components(NamedTuple):
    """An estimate of the two-level model's parameters."""

    U: Floats  # (..., p, p)
    C: Floats  # (..., p, p)
    mean: Floats  # (..., p)


def moments(groups: Groups, *, weigh_within: bool = False) -> Components:
    """Return the analysis-of-variance estimate, whose C may have negative eigenvalues.

    With equal replicates it is Lucy's. With unequal ones it is that of `makeCompVar` in the R
    package comparison or, with `weigh_within`, that of its `two.level.components`.
    """
    m, (rows, p) = len(groups), groups.residuals.shape
    if p > MAX_VARIABLES:
        raise InputError(f"There are {p:,} variables; the limit is {MAX_VARIABLES}.")
    if m < 2:
        raise InputError(f"Variation between sources needs at least 2 sources; got {m}.")
    if rows == m:
        raise InputError(
            "Every source has one row, so nothing shows the variation within a source. "
            "Check that the source column names sources, and does not count rows."
        )
    n = rows / m
    U = groups.scatter(groups.counts / n if weigh_within else None) / (rows - m)
    mean = groups.counts @ groups.means / rows
    deviations = (groups.means - mean) * np.sqrt(groups.counts)[:, None]
    return Components(U, (deviations.T @ deviations / (m - 1) - U) / n, mean)


def hold_semidefinite(
    estimate: Components, m: int, n: float, names: Sequence[str] | None = None
) -> tuple[Components, int]:
    """Return the estimate with C positive semi-definite, and how many directions that changed.

    Where the m source means vary less than their n replicates explain, both kinds of variation
    are pooled into U, and C is zero. With equal replicates that is the constrained REML estimate
    (Amemiya 1985, The American Statistician 39, 112-117).
    """
    U, C, mean = estimate
    axes, ratio = diagonalise(U, U + n * C, names)
    shortfall = np.maximum(1 - ratio, 0.0)
    if not shortfall.any():
        return estimate, 0
    excess = from_basis(axes.mT @ U, shortfall)
    held = Components(U - excess * (m - 1) / (m * n - 1), C + excess / n, mean)
    return held, int(np.count_nonzero(shortfall))


def optimal_bandwidth(m: float, p: float) -> float:
    """Return Aitken and Lucy's kernel bandwidth for m sources and p variables."""
    return float((4 / ((2 * p + 1) * m)) ** (1 / (p + 4)))
