"""What is needed to repeat a result: its inputs and its settings."""

import hashlib

from pyrelr.arrays import Floats, Ints
from pyrelr.errors import listed
from pyrelr.model.case import Case
from pyrelr.model.samples import Columns, Origin
from pyrelr.model.training import Settings

MOST_DROPPED = 200


def case_inputs(case: Case) -> dict[str, dict[str, str]]:
    """Return the facts of each input of a case, by its role."""
    model, background = case.model, case.model.background
    inputs = {}
    if model.file:
        inputs["Saved model"] = {**origin_facts(model.file), "Fitted by": model.fitted_by}
    inputs["Background"] = {
        **origin_facts(background.origin, background.means, "source means"),
        "Size": _size(background.counts, "source"),
    }
    for role, samples in (("Control", case.controls), ("Recovered", case.recovereds)):
        inputs[role] = {
            **origin_facts(samples.origin, samples.rows, "log10 " * model.columns.log10 + "values"),
            "Size": _size(samples.groups.counts, "sample"),
        }
    return inputs


def origin_facts(
    origin: Origin, values: Floats | None = None, of: str = "values"
) -> dict[str, str]:
    """Return the name, hash and dropped rows of an input. `values` stand in for a missing file."""
    if origin.sha256:
        facts = {"File": origin.name, "SHA-256": origin.sha256}
    else:
        facts = {"File": "None: the table came from memory, so there is no file hash."}
        if values is not None:
            digest = hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()
            facts[f"SHA-256 of its {of}"] = f"{digest} (little-endian doubles, row by row)"
    if origin.dropped:
        facts["Incomplete rows left out"] = listed(origin.dropped, MOST_DROPPED)
    return facts


def settings_facts(columns: Columns, settings: Settings) -> dict[str, str]:
    """Return the arguments of `fit`, by their names."""
    return {
        "source": columns.source,
        "variables": ", ".join(columns.variables),
        "replicate": columns.replicate or "none: each row is a replicate",
        "log10": "yes" if columns.log10 else "no",
        "method": settings.method,
        "calibrator": settings.calibrator or "none: not calibrated",
        "estimator": settings.estimator,
        "bandwidth": repr(settings.bandwidth) if settings.bandwidth else "default",
        "seed": str(settings.seed),
    }


def counted(count: int, noun: str) -> str:
    """Return "1 source" or "1,200 sources"."""
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def replicates(counts: Ints) -> str:
    """Return "3 replicates" or "2 to 5 replicates"."""
    low, high = int(counts.min()), int(counts.max())
    return f"{low:,} to " * (low < high) + counted(high, "replicate")


def _size(counts: Ints, noun: str) -> str:
    return f"{counted(len(counts), noun)} of {replicates(counts)}"
