"""The suite for Lucy's mvra.R. Each function gets the same arguments in R and in pyrelr."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyrelr.arrays import Floats
from pyrelr.errors import InputError
from pyrelr.harness.mvra_lr import ONE_VARIABLE, Case, compare_lr, condition
from pyrelr.harness.session import REFERENCE_FOLDER, RError, Script
from pyrelr.harness.studies import Study, simulated_study, standard_studies, study_of, table_of
from pyrelr.harness.suite import Comparison, Note, Suite, described, relative_difference
from pyrelr.harness.tolerances import CONDITION
from pyrelr.rcompat import mvra
from pyrelr.tables.measurements import Measurements

FUNCTIONS = (
    "calculate.UC",
    "y1.y2.means",
    "calculate.h.opt",
    "minu",
    "MVRA.density",
    "MVRA.normal",
)

UNUSED_LEVELS = "Unused factor levels: R takes them for items with no rows, and stops."
ONE_ROW = "A matrix of one row: R reads it as several rows of one variable."
MISSING = "Missing values: R gives NA; pyrelr stops and names the row and column."

SMALL = Case(
    "the small case",
    control_mean=np.array([0, 0.5]),
    recovered_mean=np.array([0.05, 0.45]),
    Nc=3,
    Nr=2,
    U=0.01 * np.eye(2),
    C=np.array([[1, 0.3], [0.3, 1]]),
    group_means=np.array([[-1, -1], [0, 0.5], [1, 0], [0.5, 1.5]]),
    h=mvra.calculate_h_opt(4, 2),
)
EDGES = (
    SMALL,
    SMALL._replace(name="samples far apart", recovered_mean=np.array([4, 0.5])),
    SMALL._replace(name="an LR near 1e-320", recovered_mean=np.array([3.53, 0.5])),
    SMALL._replace(
        name="samples far from the background",
        control_mean=np.array([30.0, 30]),
        recovered_mean=np.array([30.05, 29.95]),
    ),
    SMALL.rescaled(np.array([1e-5, 1e5]))._replace(name="units of 1e-5 and 1e5"),
    SMALL._replace(name="singular U", U=np.full((2, 2), 0.01)),
    SMALL._replace(name="one negative variance in C", C=np.diag([1, -0.001])),
    SMALL._replace(name="two negative variances in C", C=np.diag([-0.001, -0.001])),
)


def compare_study(script: Script, study: Study) -> Iterator[Comparison]:
    """Take a study through every function, as an analysis in R would."""
    yield from _compare_UC(script, study.name, study.population)
    U, C, means, _ = mvra.calculate_UC(*_UC_arguments(study.population))
    h = mvra.calculate_h_opt(*means.shape)
    yield from _compare(script, "calculate.h.opt", study.name, means.shape, {"h": (h, h)})

    for pair in study.pairs:
        name = f"{study.name}, {pair.name}"
        # The variables stand in other columns of each table, which R must tell apart.
        columns = list(range(2, len(U) + 2))
        control, recovered = table_of("c", pair.control), table_of("r", pair.recovered[:, ::-1])
        arguments = (control, columns, recovered, columns[::-1])
        y = mvra.y1_y2_means(*arguments)
        size = np.abs(np.vstack([pair.control, pair.recovered])).max(axis=0)
        yield from _compare(script, "y1.y2.means", name, arguments, _means_fields(y, size))

        both = (y.control_mean, y.recovered_mean)
        yield from _compare(script, "minu", name, both, {"y - x": (mvra.minu(*both), size)})
        case = Case(name, *both, y.Nc, y.Nr, U, C, means, h)
        yield from compare_lr(script, "MVRA.density", case)
        yield from compare_lr(script, "MVRA.normal", case)


def compare_edges(script: Script) -> Iterator[Comparison]:
    """Try the inputs on which the original and the port are known to part."""
    for case in EDGES:
        yield from compare_lr(script, "MVRA.density", case)
        yield from compare_lr(script, "MVRA.normal", case)

    table = simulated_study(6, 3, 2).population
    yield _compare_refusal(script, "unequal replicates", table.iloc[1:])
    yield _compare_refusal(script, "a missing value", table.assign(x1=table.x1.shift()))

    levels = table.assign(item=pd.Categorical(table["item"], [*table["item"].unique(), "unused"]))
    for found in _compare_UC(script, "unused factor levels", levels):
        known = found.fails and "Not all items have the same number" in found.detail
        yield replace(found, documented=UNUSED_LEVELS) if known else found

    row, rows, columns = np.array([[1.0, 2, 6]]), np.arange(6.0).reshape(2, 3), [1, 2, 3]
    arguments = (row, columns, rows, columns)
    y = mvra.y1_y2_means(*arguments)
    misread = y._replace(control_mean=row.mean(), Nc=row.size)
    right, as_misread = (
        _compare(script, "y1.y2.means", "a one-row matrix", arguments, _means_fields(means, 1.0))
        for means in (y, misread)
    )
    known = all(found.agrees for found in as_misread)
    yield from (replace(c, documented=ONE_ROW) if known and c.fails else c for c in right)


def _run(path: Path, data: Measurements | None) -> Iterator[Comparison | Note]:
    own = None if data is None else study_of(data)
    script = Script(path)
    missing = [name for name in FUNCTIONS if name not in script]
    for name in missing:
        yield Comparison(name, "definition", path.name, detail="the script does not define it")
    parts = [compare_study(script, study) for study in standard_studies()]
    parts.append(compare_edges(script))
    if data is not None and own is not None:
        parts.append(compare_study(script, own))
        yield from _notes(data, own)
    yield from (found for part in parts for found in part if found.function not in missing)


def _notes(data: Measurements, own: Study) -> Iterator[Note]:
    U, C, means, _ = mvra.calculate_UC(*_UC_arguments(own.population))
    yield Note(
        f"{data.name}: {len(own.pairs)} pairs of samples, against a background of {len(means)} "
        f"sources x {len(own.population) // len(means)} rows x {len(C)} variables."
    )
    if len(own.population) < len(data.values):
        yield Note(
            f"{data.name}: the background is {len(own.population)} of its {len(data.values)} rows, "
            "because R needs equal replicates and is slow on very many sources."
        )
    if np.isinf(condition(C)):
        yield Note(f"{data.name}: C is not positive definite, so it has no LR to compare.")
    elif (worst := max(condition(U), condition(C))) > CONDITION:
        yield Note(
            f"{data.name}: the variables are nearly collinear (condition number {worst:.0e}), so "
            "rounding alone may exceed the tolerance. If only this table's cases fail, leave out "
            "a variable that follows from the others."
        )


def _UC_arguments(population: pd.DataFrame) -> tuple[pd.DataFrame, list[int], int]:
    return population, list(range(2, population.shape[1] + 1)), 1


def _compare_UC(script: Script, case: str, population: pd.DataFrame) -> list[Comparison]:
    arguments = _UC_arguments(population)
    U, C, means, mean = mvra.calculate_UC(*arguments)
    size = np.abs(population.iloc[:, 1:].to_numpy()).max(axis=0)
    # C is a difference, so its error is on the scale of the two terms, not of what is left.
    within, total = np.sqrt(U.diagonal()), np.sqrt(U.diagonal() + means.var(axis=0, ddof=1))
    fields = {
        "U": (U, np.outer(within, within)),
        "C": (C, np.outer(total, total)),
        "group.means": (means, size),
        "all.means": (mean, size),
    }
    found = _compare(script, "calculate.UC", case, arguments, fields)
    if len(U) == 1 and found[0].quantity == "result":
        # Given the one variable twice, R must give its estimates in every cell.
        twice = _compare_UC(
            script, f"{case}, its variable twice", population.assign(x2=population.x1)
        )
        known = all(c.agrees for c in twice)
        return [replace(found[0], documented=ONE_VARIABLE if known else ""), *twice]
    return found


def _compare_refusal(script: Script, case: str, population: pd.DataFrame) -> Comparison:
    """Compare `calculate.UC` on a table that has no valid answer."""
    record = Comparison("calculate.UC", "refusal", case)
    arguments = _UC_arguments(population)
    try:
        mvra.calculate_UC(*arguments)
    except InputError as refusal:
        ours = f"pyrelr stops: {refusal}"
    else:
        return replace(record, detail="pyrelr gives an answer where none is valid")
    try:
        value = script.call("calculate.UC", *arguments)
    except RError as error:
        return replace(record, difference=0.0, detail=f"R stops: {error}; {ours}")
    U = value.get("U") if isinstance(value, dict) else None
    known = population.isna().any(axis=None) and isinstance(U, np.ndarray) and np.isnan(U).any()
    return replace(
        record, detail=f"R gives U = {described(U)}; {ours}", documented=MISSING if known else ""
    )


def _means_fields(y: mvra.Means, size: Floats | float) -> dict[str, tuple[Any, Any]]:
    return {
        "recovered.mean": (y.recovered_mean, size),
        "control.mean": (y.control_mean, size),
        "Nc": (y.Nc, 1),
        "Nr": (y.Nr, 1),
    }


def _compare(
    script: Script,
    function: str,
    case: str,
    arguments: tuple[Any, ...],
    fields: dict[str, tuple[Any, Any]],
) -> list[Comparison]:
    """Compare R's result with `fields` (name: our value, its scale); several make a named list."""
    try:
        result = script.call(function, *arguments)
    except RError as error:
        return [Comparison(function, "result", case, detail=f"R stops: {error}")]
    if len(fields) == 1:
        result = dict.fromkeys(fields, result)
    found = []
    for name, (ours, scale) in fields.items():
        in_r = result.get(name) if isinstance(result, dict) else None
        record = Comparison(function, name, case, relative_difference(in_r, ours, scale))
        if not record.agrees:
            record = replace(
                record, detail=f"R gives {described(in_r)}; pyrelr gives {described(ours)}"
            )
        found.append(record)
    return found


SUITE = Suite(
    name="mvra.R",
    reference=REFERENCE_FOLDER / "mvra.R",
    recognises=lambda names: not names.isdisjoint(FUNCTIONS),
    run=_run,
)
