import numpy as np
import pytest
from hypothesis import given
from simulated_scores import TIED, gaussian, labelled

from pyrelr.calibration import elub


def on_a_grid(scores, same, step):
    """The definition: walk out from LR = 1 while the system's expected cost is the lower."""
    high, low = np.append(scores[same], -np.inf), np.append(scores[~same], np.inf)
    bounds = []
    for direction in (-1, 1):
        t = direction * np.arange(step / 2, 4, step)
        cost = (high <= t[:, None]).mean(axis=1) + 10**t * (low > t[:, None]).mean(axis=1)
        bounds.append(t[np.argmax(cost > np.minimum(1, 10**t))])
    return bounds


@pytest.mark.parametrize(("slope", "offset"), [(1.3, 0), (0.3, 0), (5, 0), (1, 2), (-1, 0)])
def test_agrees_with_the_definition(slope, offset):
    scores, same = gaussian(100, 400)
    scores = slope * scores + offset
    assert elub(scores, same_source=same) == pytest.approx(on_a_grid(scores, same, 1e-3), abs=1e-3)


@given(TIED)
def test_ties_and_weights_agree_with_the_definition(case):
    scores, given_ = case
    times = given_["weights"] or 1
    expected = on_a_grid(scores.repeat(times), given_["same_source"].repeat(times), 0.01)
    assert elub(scores, **given_) == pytest.approx(expected, abs=0.01)


def test_perfect_scores_are_bounded_by_their_number():
    same = np.arange(1008) < 9
    scores = np.where(same, np.inf, -np.inf)
    lower, upper = elub(scores, same_source=same)
    assert (10**lower, 10**upper) == pytest.approx(((1 / 10) / (999 / 1000), (9 / 10) * 1000))
    lighter = elub(scores, same_source=same, weights=np.where(same, 1, 99 / 999))
    assert 10**lighter.upper == pytest.approx(90)


def test_saying_nothing_supports_nothing():
    assert elub(np.zeros(100), same_source=np.arange(100) < 50) == (0, 0)


@given(labelled())
def test_any_scores_give_finite_bounds_within_their_range(case):
    scores, given_ = case
    lower, upper = elub(scores, **given_)
    assert min(scores.min(), 0) <= lower <= 0 <= upper <= max(scores.max(), 0)
    assert np.isfinite([lower, upper]).all()
