"""The deviance of a constrained model as a function of its parameters, with its derivatives."""

from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.correlation.likelihood import Supposed, deviance, factorise
from pyrelr.correlation.pattern import Pattern
from pyrelr.correlation.sample import Sample

# A standard deviation e^50 times the sample's is never the best, and much more would overflow.
MAX_LN_SD = 50


class Local(NamedTuple):
    """The surface at B points. K is the inverse of R, and M is S in the supposed units."""

    deviance: Floats  # (B,)
    gradient: Floats  # (B, k + p)
    noise: Floats  # (B,): how far rounding may have moved the deviance
    K: Floats  # (B, p, p)
    M: Floats  # (B, p, p)


class Surface(NamedTuple):
    """A point holds the k unknown correlations, then the p logs of supposed over sample sd.

    Every method takes B points, as (B, k + p). An impossible point gives NaN.
    """

    sample: Sample
    pattern: Pattern

    def deviance(self, points: Floats) -> Floats:
        """Return (B,)."""
        return deviance(self.sample, *self._split(points))

    def local(self, points: Floats) -> Local:
        """Return the deviance with its gradient."""
        supposed, ln_sd = self._split(points)
        value = deviance(self.sample, supposed, ln_sd)
        whitener = np.ascontiguousarray(supposed.whitener.transpose(2, 0, 1))
        K = np.ascontiguousarray(whitener.mT) @ whitener
        scale = np.exp(-ln_sd.T)
        M = np.einsum("bi,bj->bij", scale, scale, order="C")
        M *= self.sample.correlation
        KM = K @ M
        gradient = np.hstack([self.pattern.totals(K - KM @ K), 2 - 2 * np.einsum("bii->bi", KM)])
        weight = self.sample.n - 1
        noise = 2e-15 * (weight + value) * np.einsum("bii->b", K)
        return Local(value, weight * gradient, noise, K, M)

    def hessian(self, K: Floats, M: Floats) -> Floats:
        """Return the second derivatives (B, k + p, k + p), from the matrices of a `Local`."""
        k, p = self.pattern.k, self.pattern.p
        KM = K @ M
        KE = K[:, None] @ self.pattern.basis
        products = KE.reshape(len(K), k * p, p) @ (2 * KM @ K - K)
        hessian = np.empty((len(K), k + p, k + p))
        hessian[:, :k, :k] = self.pattern.totals(products.reshape(KE.shape))
        hessian[:, :k, k:] = 2 * np.einsum("bcij,bij->bci", KE, M @ K)
        hessian[:, k:, :k] = hessian[:, :k, k:].mT
        hessian[:, k:, k:] = 2 * (K * M + KM * np.eye(p))
        hessian *= self.sample.n - 1
        return hessian

    def information(self, points: Floats, K: Floats) -> Floats:
        """Return the expected Hessian, which unlike the observed one is positive definite."""
        return self.hessian(K, self.pattern.matrices(points[:, : self.pattern.k]).T)

    def _split(self, points: Floats) -> tuple[Supposed, Floats]:
        r, ln_sd = points[:, : self.pattern.k], points[:, self.pattern.k :].T.copy()
        ln_sd[np.abs(ln_sd) > MAX_LN_SD] = np.nan
        return factorise(self.pattern.matrices(r)), ln_sd
