"""The two-level likelihood ratio with Gaussian mixtures between and within sources.

A source belongs to one of K families, and its true mean is drawn from N(mu_k, C_k). Each sample
of it has one of J noise classes, and its replicates have covariance U_j. The LR is

    p(recovered | control) / p(recovered)

Given the control's family k and class j, the source's mean is Gaussian. Given the recovered
sample's class too, what remains is the normal model, so each term has a whitened basis of its own.
"""

from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Floats, Ints
from pyrelr.core.basis import Basis, diagonalise, from_basis, whitener
from pyrelr.core.blocks import CACHE_CELLS, for_each, spans
from pyrelr.core.gaussian import CANCELLATION, centre_features, ln_gaussian, ln_sum_exp, queries
from pyrelr.core.groups import Groups

KEPT_BASES = 8


class Samples(NamedTuple):
    """k samples, each explained by a mixture on its own."""

    means: Floats  # (k, p)
    counts: Ints  # (k,)
    ln_scatter: Floats  # (J, k): the likelihood of the scatter under each noise class
    ln_share: Floats  # (K, J, k): the posterior probability of each family and class
    ln_density: Floats  # (k,)

    def take(self, rows: Ints | slice) -> "Samples":
        """Return some of the samples."""
        return Samples(self.means[rows], *(field[..., rows] for field in self[1:]))


class Mixture:
    """`weights` (K, J) of family and class; `means` (K, p) and `C` (K, p, p); `U` (J, p, p)."""

    def __init__(self, weights: Floats, means: Floats, C: Floats, U: Floats) -> None:
        self.weights, self.means, self.C, self.U = weights, means, C, U
        self.white = whitener(U)
        self.ln_det = -2 * np.linalg.slogdet(self.white)[1]
        self.axes, self.spread = diagonalise(U, C[:, None])  # (K, J, p, p), (K, J, p)
        self.back = self.axes.mT @ U
        self.ln_weights = np.log(weights)
        self.ln_class = np.log(weights / weights.sum(axis=1, keepdims=True))
        self.terms = weights.size * len(U)
        self._bases: dict[int, Basis] = {}

    def explain(self, samples: Groups) -> Samples:
        """Return the density of each sample, and its posterior over families and classes."""
        ln_scatter = self.ln_scatter(samples)
        ln_joint = np.empty((*self.weights.shape, len(samples)))
        for rows in spans(len(samples), 4 * CACHE_CELLS // self.spread.size):
            y, precision = self.project(samples.means[rows], samples.counts[rows])
            ln_joint[..., rows] = ln_gaussian(y, precision)
        ln_joint += self.ln_weights[..., None] + ln_scatter
        ln_density = ln_sum_exp(ln_joint.reshape(-1, len(samples)).copy(), axis=0)
        return Samples(samples.means, samples.counts, ln_scatter, ln_joint - ln_density, ln_density)

    def ln_scatter(self, samples: Groups) -> Floats:
        """Return (J, k): all that a sample's log density owes to U_j but its mean's distance."""
        squares = [
            np.bincount(samples.codes, np.einsum("np,np->n", *[samples.residuals @ white] * 2))
            for white in self.white
        ]
        return -0.5 * (np.array(squares) + self.ln_det[:, None] * samples.counts)

    def project(self, means: Floats, counts: Ints) -> tuple[Floats, Floats]:
        """Return `means` (k, p) in each basis, (K, J, k, p), and their inverse variances there."""
        y = (means - self.means[:, None, None]) @ self.axes
        return y, _precision(self.spread, counts)

    def ln_lr_matched(self, controls: Groups, recovereds: Groups) -> Floats:
        """Return ln LR (k,) of each control with the recovered sample in the same place."""
        return self._ln_lr_matched(self.explain(controls), self.explain(recovereds))

    def ln_lr_all(self, controls: Groups, recovereds: Groups) -> Floats:
        """Return ln LR (controls, recovereds)."""
        first, second = self.explain(controls), self.explain(recovereds)
        out = np.empty((len(controls), len(recovereds)))
        most = max(16, 16 * CACHE_CELLS // (self.terms * self.spread.shape[-1]))

        def fill(rows: Ints) -> None:
            basis = self._basis(first.counts[rows[0]])
            one = first.take(rows)
            centres, ln_share = self._predict(one, basis)
            left = np.concatenate([centre_features(centres), ln_share[..., None, :]], axis=-2)
            for columns in spans(len(recovereds), most):
                out[rows, columns] = self._block(one, left, second.take(columns), basis)

        for_each(fill, _sharing_a_count(first.counts, most), cells=out.size * self.terms)
        return out

    def _ln_lr_matched(self, first: Samples, second: Samples) -> Floats:
        out = np.empty(len(first.counts))

        def fill(rows: Ints) -> None:
            basis = self._basis(first.counts[rows[0]])
            centres, ln_share = self._predict(first.take(rows), basis)
            y, precision, ln_own = self._observe(second.take(rows), basis)
            terms = ln_gaussian(y - centres, precision) + ln_share + ln_own
            out[rows] = ln_sum_exp(terms.reshape(self.terms, -1), axis=0)

        cells = self.terms * self.spread.shape[-1]
        for_each(
            fill, _sharing_a_count(first.counts, 4 * CACHE_CELLS // cells), cells=out.size * cells
        )
        return out

    def _block(self, one: Samples, left: Floats, two: Samples, basis: Basis) -> Floats:
        y, precision, ln_own = self._observe(two, basis)
        at_origin = ln_gaussian(y, precision)
        right = np.concatenate([queries(y, precision), np.ones((*y.shape[:-1], 1))], axis=-1)
        out = np.empty((len(two.counts), len(one.counts)))
        for band in spans(len(out), max(8, 4 * CACHE_CELLS // (self.terms * out.shape[1]))):
            terms = right[..., band, :] @ left
            terms += (at_origin[..., band] + ln_own[..., band])[..., None]
            out[band] = ln_sum_exp(terms.reshape(self.terms, -1, out.shape[1]), axis=0)
        size = -at_origin.reshape(self.terms, -1).min(axis=0)[:, None]
        if size.max() > CANCELLATION:
            j, i = np.nonzero(np.maximum(np.abs(out), 1) * CANCELLATION < size)
            out[j, i] = self._ln_lr_matched(one.take(i), two.take(j))
        return out.T

    def _basis(self, n: int) -> Basis:
        """Return the basis (K, J, J, ...) of each term, for controls of n replicates."""
        if (basis := self._bases.get(n)) is None:
            unknown = from_basis(self.back, self.spread / (1 + n * self.spread))
            basis = diagonalise(self.U, unknown[:, :, None])
            self._bases = {n: basis, **dict(list(self._bases.items())[: KEPT_BASES - 1])}
        return basis

    def _predict(self, controls: Samples, basis: Basis) -> tuple[Floats, Floats]:
        """Return each term's estimate of the source's mean (K, J, J, k, p), and its log weight."""
        y, precision = self.project(controls.means, controls.counts)
        source = (y * (precision * self.spread[..., None, :])) @ self.back
        ln_share = controls.ln_share[:, :, None] + self.ln_class[:, None, :, None]
        return source[:, :, None] @ basis.axes, ln_share

    def _observe(self, recovereds: Samples, basis: Basis) -> tuple[Floats, Floats, Floats]:
        """Return the means and inverse variances (K, J, J, k, p), and the rest of ln LR (J, k)."""
        y = (recovereds.means - self.means[:, None, None, None]) @ basis.axes
        ln_own = recovereds.ln_scatter - recovereds.ln_density
        return y, _precision(basis.spread, recovereds.counts), ln_own


def _precision(spread: Floats, counts: Ints) -> Floats:
    noise = 1 / (counts[:1] if (counts == counts[:1]).all() else counts)
    return 1 / (spread[..., None, :] + noise[:, None])


def _sharing_a_count(counts: Ints, most: int) -> list[Ints]:
    order = np.argsort(counts, kind="stable")
    sets = np.split(order, np.flatnonzero(np.diff(counts[order])) + 1)
    return [members[span] for members in sets for span in spans(len(members), most)]
