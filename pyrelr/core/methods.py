"""The models by name, and how each is fitted."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from pyrelr.arrays import Floats
from pyrelr.core.components import Components, hold_semidefinite, moments, optimal_bandwidth
from pyrelr.core.em import fit_mixture
from pyrelr.core.gross import without_gross
from pyrelr.core.groups import Groups
from pyrelr.core.reml import reml
from pyrelr.core.two_level import TwoLevel
from pyrelr.core.warp import WarpedMixture, fit_warp
from pyrelr.errors import InputError

CLASSICAL = ("normal", "kernel")
METHODS = (*CLASSICAL, "mixture", "warped-mixture")  # simplest first
ESTIMATORS = ("reml", "weighted")


class Scorer(Protocol):
    """A fitted model."""

    def log10_lr_all(self, controls: Groups, recovereds: Groups) -> Floats:
        """Return log10 LR (controls, recovereds)."""

    def log10_lr_matched(self, controls: Groups, recovereds: Groups) -> Floats:
        """Return log10 LR (k,) of each control with the recovered sample in the same place."""


class Recipe(NamedTuple):
    """All that fitting a model depends on, besides the data."""

    method: str
    estimator: str = "reml"
    bandwidth: float | None = None
    seed: int = 0
    names: Sequence[str] | None = None  # of the variables, for messages

    def estimate(self, sources: Groups) -> tuple[Components, int]:
        """Return U, C and the mean, and the number of directions in which C is held at zero."""
        m, (rows, p) = len(sources), sources.values.shape
        if m < rows < m + p:
            raise InputError(
                f"{rows} rows from {m} sources leave {rows - m} degrees of freedom within "
                f"sources, too few for {p} variables. Add replicates or use fewer variables."
            )
        if self.estimator == "reml":
            return reml(sources, self.names)
        return hold_semidefinite(moments(sources, weigh_within=True), m, rows / m, self.names)

    def fit(self, sources: Groups, estimate: Components | None = None) -> Scorer:
        """Return the model of `sources`, whose `estimate` may be known already."""
        if self.method in CLASSICAL:
            return self.classical(estimate or self.estimate(sources)[0], sources.means)
        sources = without_gross(sources)
        if self.method == "mixture":
            return fit_mixture(sources, self.estimate(sources)[0], self.seed)
        warp = fit_warp(sources.values)
        warped = warp(sources)
        return WarpedMixture(warp, fit_mixture(warped, self.estimate(warped)[0], self.seed))

    def classical(self, estimate: Components, means: Floats) -> TwoLevel:
        """Return the normal model, or the kernel model on the source `means` (..., m, p)."""
        U, C, mean = estimate
        if self.method == "normal":
            return TwoLevel(U, C, mean[..., None, :], self.names)
        h = self.bandwidth or optimal_bandwidth(*means.shape[-2:])
        return TwoLevel(U, h * h * C, means, self.names)
