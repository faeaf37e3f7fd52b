"""Gaussian densities with diagonal covariance, and sums of them, in log space.

Every density here leaves out the factor (2 pi)^(-p/2), which cancels in a likelihood ratio.
"""

from typing import Any

import numpy as np

from pyrelr.arrays import Floats

# exp is ten times slower where it underflows, and a term this far below the largest is nothing.
NEGLIGIBLE = -700.0
# Writing |y - x|^2 as |y|^2 - 2 x.y + |x|^2 makes it a matrix product, at the price of an error
# of 1e-16 |y|^2. Up to this ratio of |y|^2 to the result, the result keeps ten digits.
CANCELLATION = 1e6


def ln_gaussian(deviation: Floats, precision: Floats) -> Floats:
    """Return the log density (...) at `deviation` (..., p), given inverse variances (..., p)."""
    squares = np.vecdot(deviation * precision, deviation)
    return 0.5 * (np.add.reduce(np.log(precision), axis=-1) - squares)


def centre_features(centres: Floats, ln_weights: Floats | float) -> Floats:
    """Return (..., 2p + 2, m): centres (..., m, p) in the form that `queries` multiply."""
    m, p = centres.shape[-2:]
    features = np.empty((*centres.shape[:-2], 2 * p + 2, m))
    features[..., :p, :] = centres.mT
    np.square(features[..., :p, :], out=features[..., p:-2, :])
    features[..., -2, :], features[..., -1, :] = 1.0, ln_weights
    return features


def queries(y: Floats, precision: Floats, offset: Floats | float) -> Floats:
    """Return (..., k, 2p + 2) for points y (..., k, p), each with an `offset` (..., k).

    Its product with the features of a centre x is ln N(y; x) - ln N(y; 0) + offset + ln weight.
    """
    p = y.shape[-1]
    query = np.empty((*y.shape[:-1], 2 * p + 2))
    query[..., :p] = y * precision
    query[..., p:-2] = -0.5 * precision
    query[..., -2], query[..., -1] = offset, 1.0
    return query


def ln_sum_exp(terms: Floats, axis: int = -1) -> Floats:
    """Return the log of the sum of `exp(terms)` along `axis`. Overwrites `terms`."""
    top = np.maximum.reduce(terms, axis=axis, keepdims=True)
    terms -= top
    np.exp(terms.clip(NEGLIGIBLE, 0.0, out=terms), out=terms)
    return np.log(np.add.reduce(terms, axis=axis)) + top.squeeze(axis)


def pool(y1: Floats, n1: Any, y2: Floats, n2: Any) -> tuple[Any, Floats, Floats]:
    """Return n1 + n2, the pooled mean y*, and ln N(y1 - y2; 0, U/n1 + U/n2), where U = I.

    The counts are numbers, or arrays (..., 1) beside the means (..., p).
    """
    n = n1 + n2
    difference, precision = y1 - y2, n1 * n2 / n
    squares = np.vecdot(difference, difference)[..., None]
    ln_match = 0.5 * y1.shape[-1] * np.log(precision) - 0.5 * precision * squares
    return n, y2 + n1 / n * difference, ln_match[..., 0]
