"""Simulated sources for the tests of the two-level model."""

import numpy as np
import pandas as pd

from pyrelr.core.groups import group_rows


def draw(m=30, p=3, n=3, seed=0, spread=4.0):
    """Return values and source codes; `n` is one count of replicates, or one for each source."""
    rng = np.random.default_rng(seed)
    codes = np.arange(m).repeat(n)
    between, within = np.eye(p) + rng.normal(size=(2, p, p)) * 0.3 / np.sqrt(p)
    means = rng.normal(size=(m, p)) @ between * spread
    return means[codes] + rng.normal(size=(len(codes), p)) @ within, codes


def groups(*args, **kwargs):
    return group_rows(*draw(*args, **kwargs))


def table(*args, **kwargs):
    values, codes = draw(*args, **kwargs)
    frame = pd.DataFrame(values).add_prefix("x")
    frame.insert(0, "item", [f"s{code}" for code in codes])
    return frame


def study(m=40, cases=12, p=3, n=4, seed=0, spread=4.0):
    """Return a background, and control and recovered tables of further sources."""
    frame = table(m + cases, p, n, seed, spread)
    rest = frame.iloc[m * n :]
    first = rest.groupby("item").cumcount() < n // 2
    return frame.iloc[: m * n], rest[first], rest[~first]


def columns(frame):
    return {"source": "item", "variables": [name for name in frame if name.startswith("x")]}
