"""The assumptions behind a case's LRs, each with what its check found."""

from typing import NamedTuple

import numpy as np

from pyrelr.arrays import Bools
from pyrelr.core.methods import CLASSICAL
from pyrelr.model.background import SERIAL
from pyrelr.model.case import Case
from pyrelr.model.model import Model
from pyrelr.report.record import counted, replicates

PASSED, CAUTION, UNCHECKED = "No concern", "Caution", "Not checked"
# Ten times the share that equal noise would give.
NOISY_SHARE_LIMIT = 0.01


class Check(NamedTuple):
    """One row of a report's table of assumptions."""

    assumption: str
    verdict: str
    finding: str


RELEVANCE = Check(
    "The background represents the relevant population, and was measured as the case was.",
    UNCHECKED,
    "No calculation can show this. It is for the expert to judge.",
)


def case_checks(case: Case) -> list[Check]:
    """Return the checks on the samples, then those on the background."""
    on_samples = [check(case) for check in (_inside, _quiet, _used_once, _counts)]
    on_background = [
        check(case.model) for check in (_no_slips, _independent, _equal_noise, _distinct)
    ]
    return [*on_samples, *on_background, RELEVANCE]


def _inside(case: Case) -> Check:
    outside = case.model.background.extent.outside
    who = _flagged(outside(case.controls.groups), outside(case.recovereds.groups))
    return Check(
        "The samples lie within the range of the background.",
        CAUTION if who else PASSED,
        "Well beyond the range of a variable, or farther from every background source than 99% of "
        f"those are from their nearest neighbour: {who or 'no sample'}.",
    )


def _quiet(case: Case) -> Check:
    assumption = "Each sample has one source, and the usual measurement noise."
    sides = case.controls.groups, case.recovereds.groups
    who = _flagged(*map(case.model.background.noisy, sides))
    single = _flagged(*(side.counts == 1 for side in sides))
    if all(side.counts.max() == 1 for side in sides):
        return Check(assumption, UNCHECKED, "No sample has a second replicate to show its noise.")
    finding = f"Noisier than 99% of the background's sources: {who or 'no sample'}."
    if single:
        finding += f" Not checked, for lack of a second replicate: {single}."
    return Check(assumption, CAUTION if who else PASSED, finding)


def _used_once(case: Case) -> Check:
    assumption = "No measurement is used twice."
    if case.repeats:
        return Check(assumption, CAUTION, "Some rows stand twice: see the notes.")
    if not len(case.model.background.fingerprints):
        return Check(assumption, UNCHECKED, "With so few digits, rows can be equal by chance.")
    finding = "The control, recovered and background tables have no row in common."
    return Check(assumption, PASSED, finding)


def _counts(case: Case) -> Check:
    assumption = "The calibration was learnt on samples with as many replicates as these."
    if not case.model.system.performance:
        return Check("The LR is calibrated and bounded.", CAUTION, "It is neither.")
    if notes := case.counts_note():
        return Check(assumption, CAUTION, notes[0])
    first, second = (replicates(side.groups.counts) for side in (case.controls, case.recovereds))
    return Check(assumption, PASSED, f"It covers {first} against {second}.")


def _no_slips(model: Model) -> Check:
    gross = len(model.background.gross)
    return Check(
        "The background holds no gross error.",
        CAUTION if gross else PASSED,
        f"Sources with a value over 17 standard deviations off: {gross or 'none'}.",
    )


def _independent(model: Model) -> Check:
    assumption = "The background's replicates are independent."
    if model.background.counts.max() < 3:
        return Check(assumption, UNCHECKED, "The check needs sources with three replicates.")
    z = model.background.checks.serial_z
    return Check(
        assumption,
        CAUTION if model.background.checks.serial else PASSED,
        f"Neighbouring rows of a source are {'more' if z > 0 else 'less'} alike than its other "
        f"rows by {abs(z):.1f} standard errors. More alike by over {SERIAL:g} is a concern. "
        "This finds repeated measurements only if they stand in neighbouring rows.",
    )


def _equal_noise(model: Model) -> Check:
    share = model.background.checks.noisy_share
    finding = (
        f"{share:.1%} of the background's sources are noisier than a limit that 0.1% would pass "
        "if all had the same Gaussian noise."
    )
    if model.method not in CLASSICAL:
        finding += " This model allows sources to differ in noise."
    # In a small background one source passes the limit by chance often enough.
    tested = np.count_nonzero(model.background.counts > 1)
    unequal = model.method in CLASSICAL and share > max(NOISY_SHARE_LIMIT, 1.5 / tested)
    if unequal:
        finding += " This model assumes that they have."
        finding += " Calibration corrects for that only on average." if model.bounds else ""
    return Check(
        "The model describes the measurement noise.", CAUTION if unequal else PASSED, finding
    )


def _distinct(model: Model) -> Check:
    held, p = model.background.held, len(model.variables)
    return Check(
        "Sources differ by more than measurement noise.",
        CAUTION if held else PASSED,
        f"They do in {p - held} of {counted(p, 'direction')} (combinations of the variables).",
    )


def _flagged(controls: Bools, recovereds: Bools) -> str:
    return " and ".join(
        f"the {role} sample"
        if len(flags) == 1
        else f"{flags.sum():,} of {len(flags):,} {role} samples"
        for role, flags in (("control", controls), ("recovered", recovereds))
        if flags.any()
    )
