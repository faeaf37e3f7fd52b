"""Saved models."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated_sources import columns, study

import pyrelr
from pyrelr import InputError
from pyrelr.model.storage import _checksum

BACKGROUND, CONTROLS, RECOVEREDS = study(20, 5, 2)
COLUMNS = columns(BACKGROUND)
# Written by the first version of the format, from simulated data. Never write these again.
FIXTURES = Path(__file__).parent / "version_1"
SAVED = (FIXTURES / "warped-mixture.json").read_text()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "kernel", "bandwidth": 0.3, "calibrate": False, "estimator": "weighted"},
        {"method": "normal", "calibrator": "pav", "verbal_scale": {3: "<some>"}},
        {"method": "mixture", "calibrator": "bi-gaussian"},
        {"method": "warped-mixture"},
    ],
)
def test_a_loaded_model_is_the_same_model(tmp_path, options):
    model = pyrelr.fit(BACKGROUND[1:], **COLUMNS, **options)
    model.save(tmp_path / "model.json")
    loaded = pyrelr.load(tmp_path / "model.json")
    before, after = (one.compare_all(CONTROLS, RECOVEREDS) for one in (model, loaded))
    assert after.to_frame().equals(before.to_frame())
    assert after.notes == before.notes
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


@pytest.mark.parametrize("name", ["kernel", "warped-mixture"])
def test_version_1_files_still_give_their_lrs(name):
    model = pyrelr.load(FIXTURES / f"{name}.json")
    case = json.loads((FIXTURES / "case.json").read_text())
    evidence = model.compare(case["control"], case["recovered"])
    assert [evidence.log10_lr, evidence.raw_log10_lr] == pytest.approx(case[name], abs=1e-10)
    with pytest.warns(pyrelr.PyrelrWarning, match="in the background"):
        model.compare(case["control"], case["background_row"])


def test_indents_and_windows_line_ends_do_no_harm(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(SAVED), indent=2), newline="\r\n")
    assert pyrelr.load(tmp_path / "m.json").method == "warped-mixture"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAVED[:-100], "damaged"),
        (SAVED.replace('"lower": -', '"lower": -1'), "changed after it was written"),
        (SAVED.replace('"version": 1', '"version": 2'), "format version 2.*Upgrade"),
        ('{"a": 1}', "not a pyrelr model"),
        ("[" * 100_000, "not a pyrelr model"),
        ("", "not a pyrelr model"),
    ],
    ids=["cut short", "edited", "newer", "other JSON", "deep", "empty"],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(tmp_path, text, message):
    (tmp_path / "m.json").write_text(text)
    with pytest.raises(InputError, match=message):
        pyrelr.load(tmp_path / "m.json")


def test_a_model_never_replaces_its_background(tmp_path):
    path = tmp_path / "background.csv"
    BACKGROUND.to_csv(path)
    model = pyrelr.fit(path, **COLUMNS, method="normal", calibrate=False)
    with pytest.raises(InputError, match="would replace the input"):
        model.save(path)


@settings(max_examples=max(200, settings().max_examples))
@given(
    data=st.data(),
    name=st.sampled_from(["kernel", "warped-mixture"]),
    value=st.sampled_from([None, True, "x", -1, 0, 1e100, -1e100, 1e-300, 10**400, [], {}, [[1]]]),
)
def test_any_content_gives_finite_lrs_or_our_error(tmp_path_factory, data, name, value):
    document = json.loads((FIXTURES / f"{name}.json").read_text())
    parent, key = document, "model"
    for _ in range(data.draw(st.integers(1, 5))):
        if (node := parent[key]) and isinstance(node, dict | list):
            keys = list(node) if isinstance(node, dict) else range(len(node))
            parent, key = node, data.draw(st.sampled_from(keys))
    parent[key] = value
    document["sha256"] = _checksum(document["model"])
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_text(json.dumps(document))
    try:
        evidence = pyrelr.load(path).compare(CONTROLS[:2], RECOVEREDS[:2])
    except InputError:
        return
    assert np.isfinite([evidence.log10_lr, evidence.raw_log10_lr]).all()
    assert "nan" not in str(evidence)
