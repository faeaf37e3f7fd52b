"""The contents of the report on a validation."""

from typing import Any

import numpy as np

from pyrelr.model.evidence import lr_text
from pyrelr.report import figures
from pyrelr.report.checks import CAUTION, PASSED, RELEVANCE, UNCHECKED, Check
from pyrelr.report.record import counted, origin_facts, settings_facts
from pyrelr.validation.result import Tested, Validation

ROLES = ("Data", "Test controls", "Test recovered samples")


def contents(validation: Validation) -> dict[str, Any]:
    """Return the values of ``validation.html``."""
    return {
        "design": validation.design,
        "notes": validation.notes,
        "systems": [_system(system) for system in validation.systems],
        "checks": _checks(validation),
        "inputs_used": dict(zip(ROLES, map(origin_facts, validation.inputs), strict=False)),
        "lr_text": lr_text,
        "counted": counted,
    }


def _system(system: Tested) -> dict[str, Any]:
    raw, log10_lr, _ = system.outcome
    same = raw.same_source
    return {
        **system.row(),
        "name": system.name,
        "calibrated": bool(system.settings.calibrator),
        "sources": np.count_nonzero(np.bincount(raw.control[same])),
        "lowest": float(log10_lr.min()),
        "highest": float(log10_lr.max()),
        "lowest_same": float(log10_lr[same].min()),
        "highest_different": float(log10_lr.max(where=~same, initial=-np.inf)),
        "plots": figures.scores(log10_lr, same),
        "settings": settings_facts(system.columns, system.settings),
    }


def _checks(validation: Validation) -> list[Check]:
    doubtful = [system.name for system in validation.systems if system.high.cllr >= 1]
    return [
        Check(
            "The LRs are better than saying nothing.",
            CAUTION if doubtful else PASSED,
            f"The 95% interval of Cllr reaches 1 for: {'; '.join(doubtful)}."
            if doubtful
            else "Every 95% interval of Cllr lies below 1.",
        ),
        Check(
            "Replicates are independent, no value is grossly off, and no row or label serves "
            "twice.",
            CAUTION if validation.notes else PASSED,
            "See the notes in the conclusion."
            if validation.notes
            else "No check raised a note. Independence can be checked only in sources with three "
            "or more replicates, and only between neighbouring rows.",
        ),
        Check(
            "Different labels name different sources.",
            UNCHECKED,
            "Sources are kept apart by their labels. One source under two labels could serve both "
            "to fit and to test.",
        ),
        RELEVANCE._replace(
            assumption="The tested samples are like those of casework, in kind, in measurement "
            "and in their numbers of replicates."
        ),
    ]
