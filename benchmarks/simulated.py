"""Simulated backgrounds and cases, of kinds that real material shows."""

import numpy as np
import pandas as pd

KINDS = ("gaussian", "heavy-tailed", "skewed", "censored", "clustered")


class Population:
    """Sources of one kind, with `p` variables."""

    def __init__(self, kind, p, seed=0):
        self.kind, self.p, self.rng = kind, p, np.random.default_rng([seed, p, KINDS.index(kind)])
        self.variables = [f"x{i + 1}" for i in range(p)]
        # Sources differ less in each variable where there are many, or no pair would be in doubt.
        self.between = self._mixing() * (1 + 6 / p**0.7)
        self.within = self._mixing()
        self.clusters = self.rng.normal(size=(6, p)) * 100

    def _mixing(self):
        return np.eye(self.p) + self.rng.normal(size=(self.p, self.p)) * 0.5 / self.p**0.5

    def sources(self, m):
        """Return m sources: their true means, and the scale of their noise."""
        means = self.rng.normal(size=(m, self.p)) @ self.between
        noise = np.ones(m)
        if self.kind == "heavy-tailed":
            means *= np.sqrt(5 / self.rng.chisquare(5, (m, 1)))
            noise = self.rng.lognormal(0, 0.4, m)
        elif self.kind == "clustered":
            means += self.clusters[self.rng.integers(len(self.clusters), size=m)]
        return means, noise

    def measure(self, sources, replicates):
        """Return a table with `replicates` rows (one count, or one for each) of every source."""
        means, noise = sources
        item = np.arange(len(means)).repeat(replicates)
        errors = self.rng.normal(size=(len(item), self.p)) @ self.within * noise[item, None]
        if self.kind == "heavy-tailed":
            errors *= np.sqrt(4 / self.rng.chisquare(4, (len(item), 1)))
        values = means[item] + errors
        spread = np.linalg.norm(self.between, axis=0)
        if self.kind == "skewed":
            values = np.exp(0.7 * values / spread)
        elif self.kind == "censored":
            # Every third variable has a detection limit, below which a constant is written.
            low = (values < -0.5 * spread) & (np.arange(self.p) % 3 == 0)
            values = np.where(low, -8 * spread + 0.05 * errors, values)
        return pd.DataFrame({"Item": item, **dict(zip(self.variables, values.T, strict=True))})

    def background(self, m, replicates=3):
        """Return a table of m new sources."""
        return self.measure(self.sources(m), replicates)

    def case(self, m, control=3, recovered=2):
        """Return a control and a recovered table of the same m new sources."""
        sources = self.sources(m)
        return self.measure(sources, control), self.measure(sources, recovered)
