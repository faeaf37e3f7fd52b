"""Maximum likelihood under a pattern of constraints, with intervals and the test of fit."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri

from pyrelr.arrays import Floats, Ints
from pyrelr.blocks import serial_blas
from pyrelr.correlation.intervals import free_intervals, profile_intervals
from pyrelr.correlation.pattern import Pattern
from pyrelr.correlation.sample import Sample
from pyrelr.correlation.search import find_minima
from pyrelr.correlation.surface import Surface
from pyrelr.errors import InputError

# Limits for a constrained fit, whose cost grows with the cube of its unknowns.
MAX_CONSTRAINED_VARIABLES = 100
MAX_UNKNOWNS = 1225  # every correlation of 50 variables


class Estimate(NamedTuple):
    """The fitted model."""

    correlation: Floats  # (p, p)
    lower: Floats  # (p, p)
    upper: Floats  # (p, p)
    sd: Floats  # (p,)
    chi_square: float
    df: int
    p_value: float
    rivals: int  # other maxima of the likelihood that are high enough to lie in the intervals


def estimate(sample: Sample, pattern: Pattern, level: float, seed: int = 0) -> Estimate:
    """Fit `pattern` to `sample`, with intervals of confidence `level`."""
    rise, k, df = float(chdtri(1, 1 - level)), pattern.k, pattern.constraints
    if not df:
        ends = free_intervals(pattern.means(sample.correlation), sample.n, rise)
        lower, upper = map(pattern.matrix, ends)
        return Estimate(sample.correlation, lower, upper, sample.sd, 0.0, 0, 1.0, 0)
    if len(blocks := pattern.blocks()) > 1:
        return _by_blocks(sample, pattern, blocks, level, seed)
    if pattern.p > MAX_CONSTRAINED_VARIABLES or k > MAX_UNKNOWNS:
        raise InputError(
            f"A constrained fit takes at most {MAX_CONSTRAINED_VARIABLES} variables and "
            f"{MAX_UNKNOWNS:,} unknown correlations; this one has {pattern.p:,} and {k:,}. "
            "Leave out variables that no constraint mentions: the test does not depend on them."
        )
    surface, rng = Surface(sample, pattern), np.random.default_rng(seed)
    # On matrices this small, threads cost more than they save.
    with serial_blas():
        minima = find_minima(surface, rng)
        lower, upper = map(pattern.matrix, profile_intervals(surface, minima, rise, rng))
    best, chi_square = minima.points[0], float(minima.deviance[0])
    return Estimate(
        pattern.matrix(best[:k]),
        lower,
        upper,
        sample.sd * np.exp(best[k:]),
        chi_square,
        df,
        float(chdtrc(df, chi_square)),
        int((minima.deviance[1:] < chi_square + rise).sum()),
    )


def _by_blocks(
    sample: Sample, pattern: Pattern, blocks: list[Ints], level: float, seed: int
) -> Estimate:
    """Fit uncorrelated blocks one by one: the likelihood is the product of theirs."""
    matrices, sd = np.zeros((3, pattern.p, pattern.p)), np.empty(pattern.p)
    chi_square, rivals = -(sample.n - 1) * sample.ln_det, 0
    for block in blocks:
        part = sample.part(block)
        found = estimate(part, pattern.part(block), level, seed)
        matrices[:, block[:, None], block], sd[block] = found[:3], found.sd
        chi_square += found.chi_square + (sample.n - 1) * part.ln_det
        rivals += found.rivals
    correlation, lower, upper = matrices
    chi_square, df = max(float(chi_square), 0), pattern.constraints
    p_value = float(chdtrc(df, chi_square))
    return Estimate(correlation, lower, upper, sd, chi_square, df, p_value, rivals)
