"""Metrics for any system's log10 LRs: Cllr, EER, misleading evidence and cross-entropy."""

from pyrelr.evaluation.metrics import (
    MisleadingRates,
    Ranking,
    Summary,
    cllr,
    cllr_cal,
    cllr_min,
    ece,
    eer,
    misleading_rates,
    summary,
)

__all__ = [
    "MisleadingRates",
    "Ranking",
    "Summary",
    "cllr",
    "cllr_cal",
    "cllr_min",
    "ece",
    "eer",
    "misleading_rates",
    "summary",
]
