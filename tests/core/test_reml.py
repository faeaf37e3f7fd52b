"""REML, against its likelihood written out in full."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated_sources import draw, groups

from pyrelr.core.components import moments
from pyrelr.core.groups import group_rows
from pyrelr.core.reml import reml


def deviance(sources, U, C):
    inverses = np.linalg.inv(C + U / sources.counts[:, None, None])
    total = inverses.sum(axis=0)
    deviations = sources.means - np.linalg.solve(
        total, np.einsum("mab,mb->a", inverses, sources.means)
    )
    return (
        (len(sources.codes) - len(sources)) * np.linalg.slogdet(U)[1]
        + np.trace(np.linalg.solve(U, sources.scatter()))
        - np.linalg.slogdet(inverses)[1].sum()
        + np.einsum("ma,mab,mb", deviations, inverses, deviations)
        + np.linalg.slogdet(total)[1]
    )


@given(
    m=st.integers(3, 40),
    p=st.integers(1, 6),
    most=st.sampled_from([1, 2, 5, 60]),
    spread=st.sampled_from([0.0, 0.3, 1.0, 30.0]),
    seed=st.integers(0, 10_000),
)
def test_no_allowed_step_improves_on_the_estimate(m, p, most, spread, seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, most + 1, m) if most > 1 else np.full(m, 4)
    counts[0] += (p + 2) * (most > 1)
    sources = groups(m, p, counts, seed, spread)
    (U, C, _), held = reml(sources)
    values, vectors = np.linalg.eigh(C)
    assert values.min() > -1e-12 * np.trace(U + C)
    assert held == np.count_nonzero(values < 1e-7 * U.trace() / p)
    root, best = vectors * np.sqrt(values.clip(0)), deviance(sources, U, C)
    for _ in range(20):
        a, b = rng.normal(size=(2, p, p)) * 1e-3
        for sign in (1, -1):
            turned, moved = np.eye(p) + sign * a, root + sign * b
            assert deviance(sources, turned @ U @ turned.T, moved @ moved.T) > best - 1e-8


def test_equal_replicates_give_lucys_estimate():
    sources = groups(50, 4)
    estimate, held = reml(sources)
    assert held == 0
    for found, expected in zip(estimate, moments(sources), strict=True):
        assert (found == expected).all()


def test_units_do_not_matter():
    values, codes = draw(25, 3, np.arange(25) % 4 + 1, spread=0.6)
    scale = np.array([1e-6, 1.0, 1e7])
    plain, scaled = (reml(group_rows(v, codes))[0] for v in (values, values * scale))
    for name in ("U", "C"):
        found = getattr(scaled, name) / np.outer(scale, scale)
        assert found == pytest.approx(getattr(plain, name), abs=1e-7)
