from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from reported_cases import fitted, simulated
from scipy.spatial.distance import cdist

import pyrelr
from pyrelr.plots.evidence import Pair


@pytest.fixture(scope="module")
def model():
    return fitted(simulated(30), calibrate=False)


@pytest.mark.filterwarnings("ignore::pyrelr.errors.PyrelrWarning")
@pytest.mark.parametrize(("sources", "p"), [(15, 1), (20_000, 2), (15, 50)])
def test_the_plot_shows_mahalanobis_distances(sources, p):
    table = simulated(sources + 1, p, replicates=6)
    model = fitted(table[:-6], calibrate=False)
    control, recovered = table[-6:-2], table[-2:]
    ax = Figure().subplots()
    assert pyrelr.plots.case(model.compare(control, recovered), ax) is ax
    means = [sample.drop(columns="item").mean() for sample in (control, recovered)]
    metric = {"metric": "mahalanobis", "VI": np.linalg.inv(model.U * (1 / 4 + 1 / 2) * p)}
    between, *curves = ax.lines
    assert between.get_xdata()[0] == pytest.approx(cdist(means[:1], means[1:], **metric).item())
    for curve, mean in zip(curves, means, strict=True):
        distances = np.sort(cdist([mean], model.background.means, **metric)[0])
        reach, ranks = curve.get_xydata()[1:].T
        assert reach == pytest.approx(distances[ranks.astype(int) - 1])
        assert (ranks[0], ranks[-1]) == (1, sources)
        assert len(ranks) <= 400


def test_the_band_holds_99_percent_of_same_source_pairs_though_u_is_estimated(model):
    rng, background, inside = np.random.default_rng(0), model.background, []
    for rows in rng.normal(size=(1500, 10, 3)):
        estimate = background.estimate._replace(U=rows.T @ rows / 10)
        small = replace(background, counts=np.full(5, 3), usual=estimate)
        pair = Pair(small, np.zeros(3), np.zeros(3), 0.25)
        distances = pair.distances(rng.normal(0, 0.5, (100, 3)), pair.control)
        inside.append(distances <= pair.noise_reach)
    assert np.mean(inside) == pytest.approx(0.99, abs=0.003)


@pytest.mark.filterwarnings("ignore::pyrelr.errors.PyrelrWarning")
@settings(max_examples=12)
@given(st.lists(st.floats(-1e50, 1e50), min_size=6, max_size=6))
def test_any_case_lies_within_the_axes(model, values):
    evidence = model.compare([values[:3]], [values[3:]])
    ax = pyrelr.plots.case(evidence, Figure().subplots())
    low, high = ax.get_xlim()
    assert all(low < x < high < np.inf for line in ax.lines for x in line.get_xdata())


def test_other_things_are_refused(model):
    with pytest.raises(pyrelr.InputError, match="got Model"):
        pyrelr.plots.case(model)
    with pytest.raises(pyrelr.InputError, match="ax must be"):
        pyrelr.plots.case(model.compare([[1, 2, 3]], [[2, 3, 4]]), "left")
