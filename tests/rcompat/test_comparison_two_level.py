"""The two-level functions, against recorded outputs of the R package comparison 1.0.8."""

import json

import numpy as np
import pytest
from simulated_sources import study

import pyrelr
from pyrelr import InputError, PyrelrWarning, comparison

BACKGROUND, CONTROLS, RECOVEREDS = study()
LRS = {
    "normal": (comparison.two_level_normal_LR, "mvn"),
    "density": (comparison.two_level_density_LR, "kde"),
    "lindley": (comparison.two_level_lindley_LR, "lindley"),
}


@pytest.fixture(scope="module")
def recorded(data_folder):
    return json.loads((data_folder.parent / "expected" / "comparison-1.0.8.json").read_text())


def unbalanced(glass):
    number = np.arange(1, len(glass) + 1)
    return glass[(number % 7 > 0) & (number % 10 > 0)]


def assert_components(found, expected):
    for name in ("v_within", "v_between", "overall_means"):
        wanted = np.reshape(expected[name], getattr(found, name).shape)
        assert getattr(found, name) == pytest.approx(wanted, rel=1e-10, abs=0)


@pytest.mark.parametrize("index", range(6))
def test_recorded_components_and_lrs(recorded, zadora, index):
    expected = recorded["two_level"][index]
    balanced, columns = expected["background"] == "balanced", expected["columns"]
    data = zadora if balanced else unbalanced(zadora)
    background = comparison.two_level_components(data, columns, 1)
    assert_components(background, expected)
    assert (background.balanced, background.n_items, background.n_vars) == (
        balanced,
        200,
        len(columns),
    )
    assert background.n_observations == background.item_n.sum() == len(data)
    control = comparison.two_level_comparison_items(zadora[:6], columns)
    for rows, lrs in expected["lr_by_recovered_rows"].items():
        first, last = map(int, rows.split(":"))
        recovered = comparison.two_level_comparison_items(zadora[first - 1 : last], columns)
        for name, lr in lrs.items():
            function, method = LRS[name]
            assert function(control, recovered, background) == pytest.approx(lr, rel=1e-9)
            ln_lr = comparison.calcLR(control, recovered, background, method, log=True)
            assert ln_lr == pytest.approx(np.log(lr), abs=1e-9)


def test_recorded_make_comp_var(recorded, zadora):
    data = unbalanced(zadora)
    for found in (
        comparison.makeCompVar(data.iloc[:, [0, 6, 7, 8]], 1),
        comparison.makeCompVar("item ~ logKO + logCaO + logFeO", data=data),
        comparison.makeCompVar("item ~ .", data[["logKO", "logCaO", "item", "logFeO"]]),
    ):
        assert_components(found, recorded["makeCompVar_unbalanced_columns_7_to_9"])


@pytest.mark.parametrize(("method", "name"), [("kernel", "kde"), ("normal", "mvn")])
def test_the_weighted_estimator_reproduces_the_package(method, name):
    data = BACKGROUND.drop(index=[0, 1, 9, 30])
    background = comparison.two_level_components(data, [2, 3, 4], 1)
    model = pyrelr.fit(
        data, source="item", variables="x0:x2", method=method, estimator="weighted", calibrate=False
    )
    assert (background.v_within == model.U).all()
    assert (background.v_between == model.C).all()
    items = [
        comparison.makeCompItem("item ~ x0 + x1 + x2", data=t[:2]) for t in (CONTROLS, RECOVEREDS)
    ]
    found = model.compare(CONTROLS[:2], RECOVEREDS[:2]).log10_lr
    assert 10**found == pytest.approx(comparison.calcLR(*items, background, name), rel=1e-12)


def test_one_variable_and_lindley_work():
    background = comparison.makeCompVar(BACKGROUND[["item", "x0"]], "item")
    items = [comparison.makeCompItem(t[["x0"]][:2]) for t in (CONTROLS, RECOVEREDS)]
    lindley = comparison.calcLR(*items, background, "lindley")
    assert lindley == comparison.two_level_normal_LR(*items, background) > 1


def test_incomplete_rows_are_dropped_with_a_warning():
    data = BACKGROUND.copy()
    data.loc[2, "x1"] = np.nan
    with pytest.warns(PyrelrWarning, match="dropped 1 incomplete row: 3"):
        assert comparison.makeCompVar(data, 1).n_observations == 159
    with pytest.warns(PyrelrWarning, match="dropped 1 incomplete row: 3"):
        assert comparison.two_level_comparison_items(data[:4], [2, 3]).n_replicates == 3


def test_mismatched_arguments_are_refused():
    background = comparison.makeCompVar(BACKGROUND, 1)
    item, turned, short = (
        comparison.two_level_comparison_items(CONTROLS[:2], c) for c in ([2, 3, 4], [3, 2, 4], [2])
    )
    for arguments, message in (
        ((item, turned, background), "x1, x0, x2.*one order"),
        ((item, short, background), "each of the 3 variables"),
        ((item, item, background, "lindley"), "one variable"),
        ((item, background, item), "background must come from"),
        ((CONTROLS, item, background), "control must come from"),
    ):
        with pytest.raises(InputError, match=message):
            comparison.calcLR(*arguments)
