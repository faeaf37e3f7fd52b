"""The contents of the report on many comparisons: a count of all, and a list of the strongest."""

import math
from typing import Any, NamedTuple

import numpy as np

from pyrelr.arrays import Floats, Ints
from pyrelr.blocks import spans
from pyrelr.model.case import label_text
from pyrelr.model.evidence import BOUND_WORDS, EvidenceTable, long_form, lr_text
from pyrelr.model.system import Pairs
from pyrelr.report.case import picture, shared_contents

HIGHEST, LOWEST = 50, 10
BLOCK = 2**18  # pairs at a time, so that the report needs no second copy of a large table


class Row(NamedTuple):
    """One listed pair."""

    rank: int
    control: str
    recovered: str
    lr: str
    support: str
    raw_log10_lr: float
    kernel_log10_lr: float
    flagged: tuple[bool, bool]  # whether the control, and the recovered sample, failed a check


def contents(table: EvidenceTable) -> dict[str, Any]:
    """Return the values of ``pairs.html``."""
    case, raw = table.case, table.raw.ravel()
    total = len(raw)
    if total <= HIGHEST + LOWEST:
        places, ranks = np.argsort(-raw, kind="stable"), np.arange(total)
    else:
        # A search has already thrown its lowest LRs away.
        lowest = _extremes(raw, LOWEST, -1)[::-1][: 0 if table.ranked else None]
        places = np.append(_extremes(raw, HIGHEST, 1), lowest)
        ranks = np.append(np.arange(HIGHEST), np.arange(total - len(lowest), total))
    pairs = _pairs_at(table, places)
    return {
        **shared_contents(case),
        "kind": "all" if table.pairs is None else "ranked" if table.ranked else "matched",
        "total": total,
        "controls": len(case.controls.labels),
        "recovereds": len(case.recovereds.labels),
        "highest": HIGHEST,
        "tally": _tally(table),
        "rows": _rows(table, raw[places], pairs, ranks),
        "notes": table.notes,
        "picture": picture(case, int(pairs.control[0]), int(pairs.recovered[0])),
    }


def _pairs_at(table: EvidenceTable, places: Ints) -> Pairs:
    if table.pairs is None:
        return Pairs(*np.divmod(places, table.raw.shape[1]))
    return Pairs(table.pairs.control[places], table.pairs.recovered[places])


def _extremes(raw: Floats, count: int, sign: int) -> Ints:
    """Return the places of the highest (`sign` 1) or lowest (-1) scores, most extreme first."""
    kept = np.empty(0, dtype=np.intp)
    for span in spans(len(raw), BLOCK):
        block = -sign * raw[span]
        limit = np.partition(block, min(count, len(block)) - 1)[:count].max()
        places = np.append(kept, span.start + np.flatnonzero(block <= limit))
        # Ties go to opposite ends for the two signs, so that no pair is both high and low.
        kept = places[np.lexsort((sign * places, -sign * raw[places]))[:count]]
    return kept


def _tally(table: EvidenceTable) -> list[tuple[str, int]]:
    """Return the number of pairs at each step of the verbal scale that has any, highest first."""
    model, raw = table.case.model, table.raw.ravel()
    starts = [math.log10(threshold) for threshold in model.verbal_scale.thresholds]
    steps = len(starts)
    counts = np.zeros(2 * steps + 1, dtype=np.intp)
    for span in spans(len(raw), BLOCK):
        log10_lr = table.case.reported(
            raw[span], _pairs_at(table, np.arange(span.start, span.stop))
        )
        step = np.searchsorted(starts, np.abs(log10_lr), "right") * np.sign(log10_lr).astype(int)
        counts += np.bincount(steps - step, minlength=len(counts))
    words = model.verbal_scale.words
    titles = [_support(word, 1) for word in words[::-1]]
    titles += [_support(None, 0), *(_support(word, -1) for word in words)]
    return [(title, count) for title, count in zip(titles, counts.tolist(), strict=True) if count]


def _rows(table: EvidenceTable, raw: Floats, pairs: Pairs, ranks: Ints) -> list[Row]:
    model, controls, recovereds, _ = table.case
    (first, down), (second, across) = (np.unique(side, return_inverse=True) for side in pairs)
    sides = controls.groups.take(first), recovereds.groups.take(second)
    kernel = model.kernel.log10_lr_all(*sides)[down, across]
    background = model.background
    flags = [background.extent.outside(side) | background.noisy(side) for side in sides]
    columns: dict[str, Any] = long_form(table.case, raw, pairs)
    return [
        Row(
            int(ranks[i]) + 1,
            label_text(controls.labels[pairs.control[i]]),
            label_text(recovereds.labels[pairs.recovered[i]]),
            f"{BOUND_WORDS[columns['bound'].codes[i]]} {lr_text(log10_lr)}".strip(),
            _support(model.verbal_scale.strength(log10_lr), log10_lr),
            float(raw[i]),
            float(kernel[i]),
            (bool(flags[0][down[i]]), bool(flags[1][across[i]])),
        )
        for i, log10_lr in enumerate(columns["log10_lr"].tolist())
    ]


def _support(word: str | None, log10_lr: float) -> str:
    if word is None:
        return "for neither"
    return f"{word}, for {'same source' if log10_lr > 0 else 'different sources'}"
