import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from simulated_scores import gaussian, labelled

from pyrelr import InputError
from pyrelr.calibration import Fusion, fit_fusion
from pyrelr.metrics import cllr

SEPARATIONS = np.array([1.0, 2.0, 1.5])
both = pytest.mark.parametrize("robust", [True, False])


def systems(n=1000):
    columns = [gaussian(n, 3 * n, d, seed) for seed, d in enumerate(SEPARATIONS)]
    return np.column_stack([column for column, _ in columns]), columns[0][1]


@both
def test_independent_systems_add_up(robust):
    scores, same = systems(20_000)
    fusion = fit_fusion(scores, same_source=same, robust=robust)
    assert fusion(np.eye(3)) == pytest.approx(SEPARATIONS / np.log(10), abs=0.03)


@both
def test_a_copy_is_not_counted_twice_and_a_backward_system_not_at_all(robust):
    scores, same = systems()
    expected = fit_fusion(scores[:, :2], same_source=same, robust=robust)(scores[:, :2])
    padded = np.column_stack([scores[:, [0, 1, 1]], -scores[:, 2], np.ones(len(same))])
    fusion = fit_fusion(padded, same_source=same, robust=robust)
    assert fusion.coefficients[3] == 0
    assert fusion(padded) == pytest.approx(expected, abs=0.02)


@both
@pytest.mark.parametrize("gap", [0, 10], ids=["overlapping", "separated"])
def test_repeating_one_class_changes_nothing(robust, gap):
    scores, same = systems(50)
    scores += gap * same[:, None]
    times = np.where(same, 10, 1)
    expected = pytest.approx(fit_fusion(scores, same_source=same, robust=robust)(scores), abs=1e-7)
    repeated = fit_fusion(scores.repeat(times, 0), same_source=same.repeat(times), robust=robust)
    assert repeated(scores) == expected
    assert fit_fusion(scores, same_source=same, weights=times, robust=robust)(scores) == expected


def test_extreme_scores_do_not_wreck_it():
    clean, same = systems()
    scores = clean.copy()
    scores[0, 0], scores[1, 1], scores[-1, 1], scores[2] = -20_000, -np.inf, np.inf, -300
    before, after = (fit_fusion(s, same_source=same)(clean) for s in (clean, scores))
    assert cllr(after, same_source=same) < cllr(before, same_source=same) + 0.01


@both
@given(labelled())
def test_any_scores_give_a_finite_monotone_fusion(robust, case):
    scores, given_ = case
    scores = scores if robust else scores.clip(-1e50, 1e50)
    fusion = fit_fusion(np.column_stack([scores, np.roll(scores, 1)]), robust=robust, **given_)
    grid = np.sort(np.append(scores, [-np.inf, np.inf]))
    values = fusion(np.stack(np.meshgrid(grid, grid), axis=-1))
    assert np.isfinite(values).all()
    assert (np.diff(values, axis=0) >= 0).all()
    assert (np.diff(values, axis=1) >= 0).all()


def test_shapes_and_a_trip_through_json():
    scores, same = systems(50)
    fusion = fit_fusion(scores, same_source=same)
    loaded = Fusion(**json.loads(json.dumps(asdict(fusion), default=np.ndarray.tolist)))
    assert loaded(scores[5]) == fusion(scores)[5]
    with pytest.raises(InputError, match="takes 3 scores"):
        fusion(scores.T)
    with pytest.raises(InputError, match="a column for each"):
        fit_fusion(scores[:, 0], same_source=same)
