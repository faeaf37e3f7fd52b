"""The contents of the report on one comparison, and the parts that a table of them shares."""

import math
from typing import Any

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.model.case import Case, label_text
from pyrelr.model.evidence import Evidence, lr_text
from pyrelr.model.model import Model
from pyrelr.model.samples import Samples
from pyrelr.plots.evidence import NOISE_SHARE, Pair
from pyrelr.report import figures
from pyrelr.report.checks import case_checks
from pyrelr.report.record import case_inputs, counted, replicates, settings_facts

MOST_DRAWN = 50  # variables: more would not fit on a page


def contents(evidence: Evidence) -> dict[str, Any]:
    """Return the values of ``case.html``."""
    return {
        **shared_contents(evidence.case),
        "evidence": evidence,
        "notes": evidence.notes,
        "picture": picture(evidence.case, 0, 0),
    }


def shared_contents(case: Case) -> dict[str, Any]:
    """Return what every report on a case says of its model, assumptions and inputs."""
    model = case.model
    calibration, performance = model.system.calibration, model.system.performance
    return {
        "model": model,
        "performance": performance,
        "plots": calibration and performance and figures.cross_validation(calibration, performance),
        "kernel_departures": _kernel_departures(model),
        "checks": case_checks(case),
        "inputs_used": case_inputs(case),
        "settings": settings_facts(model.columns, model.settings),
        "lr_text": lr_text,
        "counted": counted,
    }


def picture(case: Case, control: int, recovered: int) -> dict[str, Any]:
    """Return the figures and numbers that set one pair against the background."""
    pair, names = Pair.of(case, control, recovered), case.model.variables
    sources, differences = pair.background.means, pair.differences
    shown = np.sort(np.argsort(-np.abs(differences), kind="stable")[:MOST_DRAWN])
    values = np.vstack([pair.control, pair.recovered, np.quantile(sources, [0.025, 0.975], axis=0)])
    texts = map(_measured, values.T, pair.errors)
    return {
        "control": _sample(case.controls, control),
        "recovered": _sample(case.recovereds, recovered),
        "apart": pair.apart,
        "noise_reach": pair.noise_reach,
        "noise_share": NOISE_SHARE,
        "as_close": int((pair.distances(sources, pair.control) <= pair.apart).sum()),
        "distances": figures.distances(pair),
        "variables": figures.variables(pair, shown, names),
        "drawn": len(shown),
        "rows": [
            (name, a, b, f"{z:+.1f}" if abs(z) < 1e6 else f"{z:+.1e}", f"{low} to {high}")
            for name, z, (a, b, low, high) in zip(names, differences, texts, strict=True)
        ],
    }


def _measured(values: Floats, error: float) -> list[str]:
    """Keep two digits of the `error`: refractive indices, say, differ only in the fifth place."""
    places = max(0, 1 - math.floor(math.log10(error)))
    plain = places <= 10 and np.abs(values).max() < 1e10
    return [f"{value:.{places}f}" if plain else f"{value:.6e}" for value in values]


def _sample(samples: Samples, place: int) -> str:
    count = replicates(samples.groups.counts[[place]])
    return f"“{label_text(samples.labels[place])}” ({count})"


def _kernel_departures(model: Model) -> list[str]:
    """Return the reasons why Lucy's R code would not give this model's kernel LR."""
    counts = model.background.counts
    reasons = {
        "the background's sources have unequal numbers of replicates": counts.min() < counts.max(),
        "the between-source covariance is held at zero in some direction": model.background.held,
        "the bandwidth was set by hand": model.settings.bandwidth,
    }
    return [reason for reason, holds in reasons.items() if holds]
