"""The ways to pair the samples of a case."""

import warnings

import numpy as np

from pyrelr.arrays import LN10
from pyrelr.core.search import best_controls
from pyrelr.core.two_level import TwoLevel
from pyrelr.errors import InputError, PyrelrWarning, listed
from pyrelr.model.case import Case, match_labels, one_sided
from pyrelr.model.evidence import Evidence, EvidenceTable
from pyrelr.model.system import Pairs

Result = Evidence | EvidenceTable

MAX_PAIRS = 500_000_000  # 4 GB of results
MAX_RANKED = 100_000_000


def one(case: Case) -> Evidence:
    """Weigh the only control sample against the only recovered sample."""
    model, controls, recovereds, _ = case
    for samples in (controls, recovereds):
        if len(samples.labels) > 1:
            raise InputError(
                f"{samples.origin.name} holds {len(samples.labels):,} sources "
                f"({listed(samples.labels, 3)}). Use compare_all for each of them, or drop the "
                f"column {model.columns.source!r} if they are one sample."
            )
    first, second, scorer = controls.groups, recovereds.groups, model.system.scorer
    if isinstance(scorer, TwoLevel):
        means = np.concatenate([first.means, second.means])
        return Evidence(case, scorer.ln_lr_one(means, len(first.codes), len(second.codes)) / LN10)
    return Evidence(case, float(scorer.log10_lr_matched(first, second)[0]))


def every(case: Case) -> EvidenceTable:
    """Weigh every control sample against every recovered sample."""
    first, second = case.controls.groups, case.recovereds.groups
    _limit(len(first) * len(second), MAX_PAIRS)
    return EvidenceTable(case, case.model.system.scorer.log10_lr_all(first, second))


def matched(case: Case) -> EvidenceTable:
    """Weigh the samples that have equal labels."""
    model, controls, recovereds, _ = case
    pairs = Pairs(*match_labels(controls, recovereds, model.columns.source))
    if alone := one_sided(controls, recovereds, pairs):
        message = f"These labels are on one side only, and are left out: {listed(alone)}."
        warnings.warn(message, PyrelrWarning, stacklevel=3)
    first, second = controls.groups.take(pairs.control), recovereds.groups.take(pairs.recovered)
    return EvidenceTable(case, model.system.scorer.log10_lr_matched(first, second), pairs)


def best(case: Case, top: int) -> EvidenceTable:
    """Find each recovered sample's `top` controls."""
    first, second = case.controls.groups, case.recovereds.groups
    top = min(top, len(first))
    _limit(top * len(second), MAX_RANKED)
    controls, raw = best_controls(case.model.system.scorer, first, second, top)
    pairs = Pairs(controls.ravel(), np.arange(len(second)).repeat(top))
    return EvidenceTable(case, raw.ravel(), pairs, ranked=True)


def _limit(pairs: int, limit: int) -> None:
    if pairs > limit:
        raise InputError(
            f"The result would hold {pairs:,} pairs; the limit is {limit:,}. Keep only the few "
            "best with model.search (--top). Without --top and --report, the command line writes "
            "any number of pairs."
        )
