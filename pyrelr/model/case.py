"""The two sides of a comparison, and what a reader of its LRs must be told about them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyrelr.arrays import Bools, Floats, Ints
from pyrelr.errors import InputError, listed
from pyrelr.model.samples import Samples
from pyrelr.model.system import Pairs

if TYPE_CHECKING:
    from pyrelr.model.model import Model

UNCALIBRATED = (
    "This is the model's raw LR, neither calibrated nor bounded. It may be far too strong to "
    "report."
)
NO_CREDIT = "The LR gives no credit for being rarer than the nearest background source."


class Case(NamedTuple):
    """Control and recovered samples, as `model` read them."""

    model: "Model"
    controls: Samples
    recovereds: Samples
    repeats: tuple[str, ...]  # messages about rows that stand in two places

    def reported(self, raw: Floats, pairs: Pairs | None = None) -> Floats:
        """Return the log10 LRs to report for `raw`: all the pairs as a matrix, or some `pairs`."""
        return self.model.system.reported(raw, self.controls.groups, self.recovereds.groups, pairs)

    def notes(self) -> tuple[str, ...]:
        """Return every caveat that holds for these samples, whatever their LRs."""
        model = self.model
        notes = [*self.repeats]
        for role, samples in (("control", self.controls), ("recovered", self.recovereds)):
            if who := _named(role, samples, model.background.extent.outside(samples.groups)):
                notes.append(
                    f"Outside the background: {who}. Check the units, and that the background is "
                    "the relevant one. "
                    + (NO_CREDIT if model.bounds else "The LR rests on extrapolation.")
                )
            if who := _named(role, samples, model.background.noisy(samples.groups)):
                notes.append(
                    f"Replicates that differ more than those of 99% of the background's sources: "
                    f"{who}. Check for a faulty measurement, or fragments of several sources."
                )
        notes.extend(self.counts_note() if model.system.performance else [UNCALIBRATED])
        return (*notes, *model.notes)

    def counts_note(self) -> list[str]:
        """Return a note if the calibration was learnt on other numbers of replicates."""
        assert self.model.system.performance
        validated = self.model.system.performance.counts
        a, b = (
            (int(side.groups.counts.min()), int(side.groups.counts.max()))
            for side in (self.controls, self.recovereds)
        )
        # The LR is symmetric, so either side may be the larger sample.
        for larger, smaller in ((a, b), (b, a)):
            inside = validated[0] <= larger[0] and larger[1] <= validated[1]
            if inside and validated[2] <= smaller[0] and smaller[1] <= validated[3]:
                return []
        return [
            f"The case compares {_range(*a)} with {_range(*b)} replicates, but the calibration and "
            f"bounds were learnt on {_range(*validated[:2])} with {_range(*validated[2:])}."
        ]


def match_labels(first: Samples, second: Samples, source: str) -> tuple[Ints, Ints]:
    """Return the places, in each table, of the samples whose labels are in both."""
    for samples in (first, second):
        if not samples.labelled:
            raise InputError(
                f"{samples.origin.name} has no column {source!r}, so its samples cannot be matched."
            )
    if first.labels == second.labels:
        return np.arange(len(first.labels)), np.arange(len(first.labels))
    place = {label_text(label): index for index, label in enumerate(second.labels)}
    partners = np.array([place.get(label_text(label), -1) for label in first.labels])
    if (partners < 0).any():
        _refuse_lookalikes(
            [label_text(first.labels[i]) for i in np.flatnonzero(partners < 0)], place
        )
    if (partners < 0).all():
        raise InputError(
            f"No label is in both {first.origin.name} ({listed(first.labels, 3)}) and "
            f"{second.origin.name} ({listed(second.labels, 3)})."
        )
    return np.flatnonzero(partners >= 0), partners[partners >= 0]


def one_sided(first: Samples, second: Samples, pairs: tuple[Ints, Ints]) -> list[object]:
    """Return the labels that `match_labels` found no partner for."""
    return [
        samples.labels[index]
        for samples, used in zip((first, second), pairs, strict=True)
        for index in np.delete(np.arange(len(samples.labels)), used)
    ]


def label_text(label: object) -> str:
    """Return a label as text, so that 17 from a DataFrame meets "17" from a file."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _refuse_lookalikes(unmatched: list[str], others: dict[str, int]) -> None:
    folded = {label.casefold(): label for label in others}
    for label in unmatched:
        if other := folded.get(label.casefold()):
            raise InputError(
                f"The control {label!r} and the recovered sample {other!r} differ only in letter "
                "case. Spell them alike if they are one source, and clearly apart if not."
            )


def _named(role: str, samples: Samples, flagged: Bools) -> str:
    if not flagged.any():
        return ""
    if len(flagged) == 1:
        return f"the {role} sample"
    labels = [samples.labels[index] for index in np.flatnonzero(flagged)]
    return f"{role} sample{'s' * (len(labels) > 1)} {listed(labels)}"


def _range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"
