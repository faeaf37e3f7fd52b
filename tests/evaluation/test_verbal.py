import json
import math
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrelr import InputError
from pyrelr.calibration import ENFSI, VerbalScale


@pytest.mark.parametrize(
    ("lr", "word"),
    [
        (1, None),
        (1.99, None),
        (2, "weak"),
        (9.99, "weak"),
        (10, "moderate"),
        (100, "moderately strong"),
        (999, "moderately strong"),
        (1000, "strong"),
        (10_000, "very strong"),
        (999_999, "very strong"),
        (1e6, "extremely strong"),
        (math.inf, "extremely strong"),
    ],
)
def test_the_default_scale_in_both_directions(lr, word):
    assert ENFSI.strength(math.log10(lr)) == ENFSI.strength(-math.log10(lr)) == word


@given(st.floats(allow_nan=False))
def test_the_sentence_is_about_the_findings_and_leads_with_the_supported_side(log10_lr):
    sentence = ENFSI(log10_lr)
    assert sentence.startswith("The findings are ")
    if abs(log10_lr) < math.log10(2):
        assert "neither" in sentence
    else:
        assert (sentence.index("same") < sentence.index("different")) == (log10_lr > 0)
        assert f" {ENFSI.strength(log10_lr)} support" in sentence


def test_a_laboratorys_own_scale():
    scale = VerbalScale.from_mapping({"100": "{much}", 1: "some"}, citation="Manual, section 4")
    assert [scale.strength(x) for x in (0, 0.01, -2)] == [None, "some", "{much}"]
    assert "{much} support" in scale(2)
    assert VerbalScale(**json.loads(json.dumps(asdict(scale)))) == scale


@pytest.mark.parametrize(
    "fields",
    [
        ([], []),
        ([0.5], ["a"]),
        ([10, 10], ["a", "b"]),
        ([10, math.nan], ["a", "b"]),
        ([2, 10], "ab"),
        ([2, 10], ["a"]),
        ([2], [" "]),
        ([2], [3]),
        (None, None),
        ([2], ["a"], 5),
    ],
)
def test_a_bad_scale_is_refused(fields):
    with pytest.raises(InputError, match="verbal scale"):
        VerbalScale(*fields)


@pytest.mark.parametrize("mapping", [["a"], {}, {"weak": 10}, {0: "a"}])
def test_a_bad_mapping_is_refused(mapping):
    with pytest.raises(InputError, match="verbal scale"):
        VerbalScale.from_mapping(mapping)


@pytest.mark.parametrize("value", [math.nan, None, "strong", [1, 2]])
def test_no_words_without_a_number(value):
    with pytest.raises(InputError, match="log10_lr"):
        ENFSI(value)
