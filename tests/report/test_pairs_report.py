from collections import Counter

import numpy as np
import pytest
from reported_cases import fitted, report_on, simulated

from pyrelr.report import pairs


@pytest.fixture(scope="module")
def model():
    return fitted(simulated(60), method="normal")


@pytest.fixture(scope="module")
def sides():
    table = simulated(40, seed=1)
    first = table.index % 4 < 2
    return table[first], table[~first][:60]


def listed(page):
    return [row for row in page.rows if len(row) == 7][1:]


def test_all_pairs_are_counted_and_the_strongest_listed(model, sides, tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "BLOCK", 97)
    table = model.compare_all(*sides)
    page = report_on(table, tmp_path)
    frame = table.to_frame().sort_values("raw_log10_lr", ascending=False, ignore_index=True)
    rows = listed(page)
    assert [int(row[0].replace(",", "")) for row in rows] == [*range(1, 51), *range(1191, 1201)]
    for rank, control, recovered, lr, _, raw, kernel in rows:
        pair = frame.iloc[int(rank.replace(",", "")) - 1]
        assert (control.split()[0], recovered.split()[0]) == (pair.control, pair.recovered)
        assert raw == f"{pair.raw_log10_lr:.2f}"
        labels = pair.control, pair.recovered
        one = model.compare(*(s[s.item == name] for s, name in zip(sides, labels, strict=True)))
        assert kernel == f"{one.kernel_log10_lr:.2f}"
        assert lr.startswith("at ") == bool(one.bound)
    steps = Counter((model.verbal_scale.strength(x), x > 0) for x in frame.log10_lr)
    for (word, same), count in steps.items():
        if word:
            title = f"{word}, for {'same source' if same else 'different sources'}"
            assert page.row(title) == [f"{count:,}"]
    assert page.row("for neither") == [str(steps[None, True] + steps[None, False])]
    assert "This is a selection: of 1,200 pairs" in page.text
    assert "A search over many controls is not one comparison" in page.text


def test_a_search_states_how_many_pairs_it_went_through(model, sides, tmp_path):
    page = report_on(model.search(*sides, top=3), tmp_path)
    assert "1,200 pairs. Each recovered sample's best 3 controls gave the 90 pairs" in page.text
    assert "not one comparison" in page.text
    assert len(listed(page)) == pairs.HIGHEST


def test_a_few_matched_pairs_are_all_listed(sides, tmp_path):
    raw = fitted(simulated(20), calibrate=False)
    page = report_on(raw.compare_matched(sides[0][:10], sides[1][:10]), tmp_path)
    assert sorted(row[1].split()[0] for row in listed(page)) == [f"s{i}" for i in range(5)]
    assert "This is a selection" not in page.text
    assert "these LRs are not fit to report" in page.text


def test_tied_scores_are_never_listed_twice():
    highest, lowest = (pairs._extremes(np.zeros(61), n, sign) for n, sign in ((50, 1), (10, -1)))
    assert len({*highest, *lowest}) == 60
