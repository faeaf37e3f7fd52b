"""The same numbers as lir and llreval, on simulated scores."""

import numpy as np
import pytest
from simulated_scores import gaussian, two_level

from pyrelr import calibration, metrics

pytestmark = pytest.mark.peers


@pytest.fixture(params=["gaussian", "tied", "two-level"])
def case(request):
    scores, same = two_level(300, 2000) if request.param == "two-level" else gaussian(300, 2000)
    return scores.round(1) + 0.055 if request.param == "tied" else scores, same


def for_lir(scores, same):
    from lir import LLRData

    return LLRData(features=scores, hypothesis=same.astype(int))


def test_llreval(case):
    from llreval.cllr import cross_entropy
    from llreval.quick_eval import tarnon_2_eer_cllr_mincllr

    scores, same = case
    high, low = scores[same] * np.log(10), scores[~same] * np.log(10)
    eer, cllr, cllr_min = tarnon_2_eer_cllr_mincllr(high, low)
    ours = metrics.summary(scores, same_source=same)
    assert (ours.cllr, ours.cllr_min) == pytest.approx((cllr, cllr_min), rel=1e-10)
    # llreval finds its EER by a numerical search.
    assert ours.eer == pytest.approx(eer, abs=1e-6)
    found = metrics.ece(scores, same_source=same, log10_prior_odds=-1)
    assert found == pytest.approx(cross_entropy(high, low, Ptar=1 / 11), rel=1e-10)


def test_lir_metrics(case):
    from lir.metrics import cllr, cllr_cal, cllr_min
    from lir.plotting.expected_calibration_error import calculate_ece

    scores, same = case
    ours = metrics.summary(scores, same_source=same)
    theirs = [metric(for_lir(scores, same)) for metric in (cllr, cllr_min, cllr_cal)]
    assert [ours.cllr, ours.cllr_min, ours.cllr_cal] == pytest.approx(theirs, rel=1e-9)
    odds = np.array([0.01, 1, 30])
    expected = calculate_ece(10**scores, same.astype(int), odds / (1 + odds))
    found = metrics.ece(scores, same_source=same, log10_prior_odds=np.log10(odds))
    assert found == pytest.approx(expected, rel=1e-9)


def test_lir_logistic(case):
    from lir.algorithms.logistic_regression import LogitCalibrator

    scores, same = case
    data = for_lir(scores, same)
    theirs = LogitCalibrator(C=1e12, tol=1e-12).fit(data).apply(data).llrs
    ours = calibration.fit_logistic(scores, same_source=same, robust=False)(scores)
    # Far from LR = 1, lir loses digits by way of a posterior probability.
    near = np.abs(ours) < 6
    assert ours[near] == pytest.approx(theirs[near], abs=1e-5)


def test_lir_pav():
    from lir.algorithms.isotonic_regression import IsotonicCalibrator

    scores, same = gaussian(300, 2000)
    data = for_lir(scores, same)
    theirs = IsotonicCalibrator(add_misleading=1).fit(data).apply(data).llrs
    assert calibration.fit_pav(scores, same_source=same)(scores) == pytest.approx(theirs, abs=1e-9)


def test_lir_elub(case):
    from lir.algorithms.bayeserror import elub

    scores, same = case
    theirs = elub(for_lir(scores, same), step_size=0.005)
    assert calibration.elub(scores, same_source=same) == pytest.approx(theirs, abs=0.005)
