import pytest
from reported_cases import report_on, simulated

import pyrelr
from pyrelr.files import sha256_of


def test_systems_stand_side_by_side(tmp_path):
    data = tmp_path / "data.csv"
    simulated(40).to_csv(data, index=False)
    result = pyrelr.validate(
        data, source="item", variables={"<b>one</b>": "x1", "all": "x1:x3"}, method="normal"
    )
    page = report_on(result, tmp_path)
    assert page.row("Metric") == ["normal, <b>one</b>", "normal, all"]
    assert "b" not in page.tags
    for cell, system in zip(page.row("Cllr"), result.systems, strict=True):
        assert (
            cell
            == f"{system.metrics.cllr:#.3g} ({system.low.cllr:#.3g} to {system.high.cllr:#.3g})"
        )
    assert result.design in page.text
    assert page.row("SHA-256") == [sha256_of(data)]
    assert len(page.addresses) == 2
    assert "not fit to report" not in page.text
    with pytest.raises(pyrelr.InputError, match="would replace the input"):
        pyrelr.write_report(result, data)


def test_a_useless_system_is_called_so(tmp_path):
    controls, unrelated = simulated(20, seed=1), simulated(20, seed=2)
    result = pyrelr.validate(
        simulated(30),
        source="item",
        variables="x1:x3",
        method="kernel",
        calibrate=False,
        controls=controls,
        recovereds=unrelated,
    )
    page = report_on(result, tmp_path)
    assert result.notes
    for words in ("no better than saying nothing", "not fit to report", *result.notes):
        assert words in page.text
    assert page.text.count("no file hash") == 3
    assert page.row("The LRs are better")[0] == "Caution"
