"""The two-level LR straight from its definition, with 60 digits and no change of basis."""

import mpmath
import numpy as np


def _matrix(array):
    return mpmath.matrix(np.asarray(array, dtype=float).tolist())


def _mean_density(y, centres, covariance):
    inverse = covariance**-1
    terms = (mpmath.exp(-((y - x).T * inverse * (y - x))[0] / 2) for x in centres)
    return mpmath.fsum(terms) / len(centres) / mpmath.sqrt(mpmath.det(covariance))


def log10_lr(y1, n1, y2, n2, U, H, centres):
    with mpmath.workdps(60):
        y1, y2, U, H = map(_matrix, (y1, y2, U, H))
        centres = [_matrix(centre) for centre in centres]
        n1, n2 = int(n1), int(n2)
        pooled = (n1 * y1 + n2 * y2) / (n1 + n2)
        g12, g1, g2 = (
            _mean_density(y, centres, H + U / n) for y, n in ((pooled, n1 + n2), (y1, n1), (y2, n2))
        )
        return float(mpmath.log10(_mean_density(y1, [y2], U / n1 + U / n2) * g12 / g1 / g2))
