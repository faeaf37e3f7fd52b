"""`pyrelr.fit` and its three ways to compare, beside an analysis that stays in R throughout."""

import math

import numpy as np
import pytest

import pyrelr
from pyrelr.arrays import LN10
from pyrelr.harness.factors import density_factors, ln
from pyrelr.harness.studies import simulated_study
from pyrelr.harness.tolerances import LN_LR, LN_LR_IN_TAILS

pytestmark = pytest.mark.r


def halves(table, source, first):
    """Split six sources into controls and recovered samples, with unequal numbers of rows."""
    table = table[table[source].isin(table[source].unique()[:6])]
    control = table.groupby(source).cumcount() < first(table.groupby(source).ngroup())
    return table[control], table[~control][::-1]


@pytest.fixture(params=["simulated", "nfi", "zadora", "vowels"])
def analysis(request):
    """A background, controls, recovered samples, the source column and the variables."""
    if request.param == "simulated":
        cases = halves(simulated_study(8, 5, 4).population, "item", lambda i: 1 + i % 4)
        return simulated_study(30, 3, 4).population, *cases, "item", ["x1", "x2", "x3", "x4"]
    data = request.getfixturevalue(request.param)
    if request.param == "nfi":
        variables = list(data["training"].columns[3:])
        return data["training"], data["triplo"][:18], data["duplo"][:12], "Item", variables
    if request.param == "zadora":
        cases = halves(data[:72], "item", lambda i: 3 + i)
        return data[72:], *cases, "item", list(data.columns[2:])
    data = data[data["vowel"] == "i"]
    cases = halves(data[:12], "speaker", lambda i: 1)
    return data[12:], *cases, "speaker", ["f0", "f1", "f2", "f3"]


@pytest.mark.filterwarnings("ignore::pyrelr.errors.PyrelrWarning")
def test_the_kernel_model_gives_the_lrs_of_r(mvra_script, analysis):
    background, controls, recovereds, source, variables = analysis
    model = pyrelr.fit(
        background, source=source, variables=variables, method="kernel", calibrate=False
    )
    every = model.compare_all(controls, recovereds).log10_lr
    matched = model.compare_matched(controls, recovereds).log10_lr
    assert (every.shape, matched.shape) == ((6, 6), (6,))

    uc = mvra_script.call("calculate.UC", background, variables, source)
    h = mvra_script.call("calculate.h.opt", *uc["group.means"].shape)
    estimates = (uc["U"], uc["C"], uc["group.means"], h)
    agreed = 0
    for i, control in controls.groupby(source):
        for j, recovered in recovereds.groupby(source):
            ours = [model.compare(control, recovered).log10_lr, every.loc[i, j]]
            ours = LN10 * np.array([*ours, matched.loc[i]] if i == j else ours)
            y = mvra_script.call("y1.y2.means", control, variables, recovered, variables)
            samples = (y["control.mean"], y["recovered.mean"], y["Nc"], y["Nr"])
            lr = mvra_script.call("MVRA.density", *samples, variables, *estimates)
            factors = density_factors(*samples, *estimates)
            if math.isclose(ln(lr), factors.ln_lr, rel_tol=0, abs_tol=LN_LR):
                assert ours == pytest.approx(ln(lr), rel=0, abs=LN_LR)
                agreed += 1
            else:
                assert factors.could_give(lr)
                assert ours == pytest.approx(factors.ln_lr, rel=LN_LR_IN_TAILS, abs=LN_LR)
    assert agreed >= 6
