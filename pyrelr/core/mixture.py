"""The two-level likelihood ratio with Gaussian mixtures between and within sources.

A source belongs to one of K families, and its true mean is drawn from N(mu_k, C_k). Each sample
of it has one of J noise classes, and its replicates have covariance U_j. The LR is

    p(recovered | control) / p(recovered)

Given the control's family and class, the source's mean is Gaussian. Given the recovered sample's
class too, what remains is the normal model, so each of the K J^2 terms has a whitened basis.
"""

from typing import NamedTuple

import numpy as np

from pyrelr.arrays import LN10, Floats, Ints
from pyrelr.blocks import CACHE_CELLS, for_each, spans
from pyrelr.core.basis import Basis, diagonalise, from_basis, whitener
from pyrelr.core.gaussian import CANCELLATION, centre_features, ln_gaussian, ln_sum_exp, queries
from pyrelr.core.groups import Groups

KEPT_BASES = 8


class Families(NamedTuple):
    """The mixture between sources."""

    weights: Floats  # (K,)
    means: Floats  # (K, p)
    C: Floats  # (K, p, p)


class NoiseClasses(NamedTuple):
    """The mixture within sources."""

    weights: Floats  # (J,)
    U: Floats  # (J, p, p)


class _Samples(NamedTuple):
    means: Floats  # (k, p)
    counts: Ints  # (k,)
    ln_own: Floats  # (J, k): each class's weight and scatter likelihood, over the whole density
    ln_share: Floats  # (K, J, k): the posterior probability of each family and class

    def take(self, rows: Ints | slice) -> "_Samples":
        return _Samples(
            self.means[rows], self.counts[rows], self.ln_own[:, rows], self.ln_share[..., rows]
        )


class Mixture:
    """The model, with a whitened basis for each family and noise class."""

    def __init__(self, families: Families, noise: NoiseClasses) -> None:
        self.families, self.noise = families, noise
        self.white = whitener(noise.U)
        self.axes, self.spread = diagonalise(noise.U, families.C[:, None])  # (K, J, ...)
        self.back = self.axes.mT @ noise.U
        # The determinant turns a density in a whitened basis into one in the units of the data.
        self.ln_class = (np.log(noise.weights) + ln_det(self.white))[:, None]
        self.terms = len(families.weights) * len(noise.weights) ** 2
        self.cells = self.terms * self.spread.shape[-1]  # numbers for each sample of a pair
        self._bases: dict[int, Basis] = {}

    def log10_lr_matched(self, controls: Groups, recovereds: Groups) -> Floats:
        """Return log10 LR (k,) of each control with the recovered sample in the same place."""
        return self._one_by_one(self._explain(controls), self._explain(recovereds)) / LN10

    def log10_lr_all(self, controls: Groups, recovereds: Groups) -> Floats:
        """Return log10 LR (controls, recovereds)."""
        first, second = self._explain(controls), self._explain(recovereds)
        out = np.empty((len(controls), len(recovereds)))

        def fill(rows: Ints) -> None:
            basis = self._basis(first.counts[rows[0]])
            one = first.take(rows)
            features = centre_features(self._predict(one, basis), one.ln_share[:, :, None])
            for columns in spans(len(recovereds), max(8, 2 * CACHE_CELLS // self.cells)):
                block = self._block(one, features, second.take(columns), basis)
                out[rows, columns] = block.T / LN10

        most = max(32, 16 * CACHE_CELLS // max(self.cells, 6000))
        for_each(fill, _sharing_a_count(first.counts, most), cells=out.size * self.terms)
        return out

    def _explain(self, samples: Groups) -> _Samples:
        ln_noise = ln_scatter(samples, self.white) + self.ln_class
        ln_joint = np.log(self.families.weights)[:, None, None] + ln_noise
        for rows in spans(len(samples), 2 * CACHE_CELLS // self.spread.size):
            y, precision = self._project(samples.means[rows], samples.counts[rows])
            ln_joint[..., rows] += ln_gaussian(y, precision)
        ln_density = ln_sum_exp(ln_joint.reshape(-1, len(samples)).copy(), axis=0)
        ln_joint -= ln_density
        return _Samples(samples.means, samples.counts, ln_noise - ln_density, ln_joint)

    def _one_by_one(self, first: _Samples, second: _Samples) -> Floats:
        out = np.empty(len(first.counts))

        def fill(rows: Ints) -> None:
            one, two = first.take(rows), second.take(rows)
            basis = self._basis(one.counts[0])
            y, precision = self._observe(two, basis)
            y -= self._predict(one, basis)
            terms = ln_gaussian(y, precision) + one.ln_share[:, :, None] + two.ln_own
            out[rows] = ln_sum_exp(terms.reshape(self.terms, -1), axis=0)

        batches = _sharing_a_count(first.counts, max(8, 2 * CACHE_CELLS // self.cells))
        for_each(fill, batches, cells=out.size * self.cells)
        return out

    def _block(self, one: _Samples, features: Floats, two: _Samples, basis: Basis) -> Floats:
        """Return ln LR (recovereds, controls), with every term's exponents as a matrix product."""
        y, precision = self._observe(two, basis)
        at_origin = ln_gaussian(y, precision)
        terms = queries(y, precision, at_origin + two.ln_own) @ features
        out = ln_sum_exp(terms.reshape(self.terms, *terms.shape[-2:]), axis=0)
        size = -at_origin.reshape(self.terms, -1).min(axis=0)[:, None]
        if size.max() > CANCELLATION:
            j, i = np.nonzero(np.maximum(np.abs(out), 1) * CANCELLATION < size)
            out[j, i] = self._one_by_one(one.take(i), two.take(j))
        return out

    def _basis(self, n: int) -> Basis:
        """Return the basis (K, J, J, ...) of each term, for controls of n replicates."""
        if (basis := self._bases.get(n)) is None:
            uncertainty = from_basis(self.back, self.spread / (1 + n * self.spread))
            basis = diagonalise(self.noise.U, uncertainty[:, :, None])
            self._bases = dict([(n, basis), *self._bases.items()][:KEPT_BASES])
        return basis

    def _project(self, means: Floats, counts: Ints) -> tuple[Floats, Floats]:
        """Return `means` (k, p) in each basis, (K, J, k, p), and their inverse variances there."""
        y = (means - self.families.means[:, None, None]) @ self.axes
        return y, _precision(self.spread, counts)

    def _predict(self, controls: _Samples, basis: Basis) -> Floats:
        """Return the expected mean of each control's source in each term, (K, J, J, k, p)."""
        y, precision = self._project(controls.means, controls.counts)
        source = (y * (precision * self.spread[..., None, :])) @ self.back
        return source[:, :, None] @ basis.axes

    def _observe(self, recovereds: _Samples, basis: Basis) -> tuple[Floats, Floats]:
        """Return the means in each term's basis, (K, J, J, k, p), and their inverse variances."""
        y = (recovereds.means - self.families.means[:, None, None, None]) @ basis.axes
        return y, _precision(basis.spread, recovereds.counts)


def ln_scatter(samples: Groups, white: Floats) -> Floats:
    """Return the log likelihood (J, k) of each scatter matrix, given whiteners (J, p, p) of U."""
    whitened = (samples.residuals @ one for one in white)
    squares = np.array([np.bincount(samples.codes, np.vecdot(rows, rows)) for rows in whitened])
    return ln_det(white)[:, None] * (samples.counts - 1) - 0.5 * squares


def ln_det(white: Floats) -> Floats:
    """Return the log determinants (...) of whiteners (..., p, p), which are triangular."""
    return np.log(white.diagonal(0, -2, -1)).sum(axis=-1)


def _precision(spread: Floats, counts: Ints) -> Floats:
    noise = 1 / (counts[:1] if (counts == counts[0]).all() else counts)
    return 1 / (spread[..., None, :] + noise[:, None])


def _sharing_a_count(counts: Ints, most: int) -> list[Ints]:
    order = np.argsort(counts, kind="stable")
    sets = np.split(order, np.flatnonzero(np.diff(counts[order])) + 1)
    return [members[span] for members in sets for span in spans(len(members), most)]
