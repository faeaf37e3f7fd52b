"""R's names and the model on the NFI background, beside the original R and lir."""

import itertools
import os
from pathlib import Path

import numpy as np
import pandas as pd
from peers import Lir, r_seconds
from timing import Row, best_time, peak_megabytes

import pyrelr
from pyrelr import comparison

COLUMNS = {"source": "Item", "variables": "K39:Pb208"}
KERNEL = {**COLUMNS, "method": "kernel", "calibrate": False}


def read(name):
    path = Path(os.environ["PYRELR_DATA"], "nfi_glass", f"{name}.csv")
    return pd.read_csv(path).drop(columns=["id", "Piece"])


def enlarged(table, m, seed):
    """Return m simulated samples: those of `table` in turn, each moved a little."""
    n = len(table) // table.Item.nunique()
    values = np.resize(table.to_numpy()[:, 1:], (m * n, table.shape[1] - 1))
    values += np.random.default_rng(seed).normal(0, 0.02, (m, values.shape[1])).repeat(n, axis=0)
    frame = pd.DataFrame(values, columns=table.columns[1:])
    frame.insert(0, "Item", np.arange(m).repeat(n))
    return frame


def each(work, cases):
    """Return the time of one call in a loop over different cases."""
    return best_time(lambda: [work(*case) for case in cases]) / len(cases)


def rows():
    training, triplo, duplo = map(read, ("training", "triplo", "duplo"))
    positions = list(range(2, 12))
    samples = [table.to_numpy()[:, 1:].reshape(320, -1, 10) for table in (triplo, duplo)]
    means = [sample.mean(axis=1) for sample in samples]
    r = r_seconds(training, means[0][0], means[1][0])
    lir = Lir(training)
    lir_pair = lir.seconds_per_pair(triplo, duplo)

    U, C, group_means, _ = pyrelr.calculate_UC(training, positions, 1)
    h = pyrelr.calculate_h_opt(659, 10)
    yield Row(
        "`calculate_UC`",
        best_time(lambda: pyrelr.calculate_UC(training, positions, 1)),
        "R",
        r["UC"],
        50,
    )

    def density(y1, y2, h=h):
        return pyrelr.MVRA_density(y1, y2, 3, 2, positions, U, C, group_means, h)

    fresh = list(zip(*means, h + 1e-9 * np.arange(320), strict=True))
    yield Row(
        "`MVRA_density`, a new background each call", each(density, fresh), "R", r["density"], 100
    )
    pairs = list(zip(*means, strict=True))
    yield Row("`MVRA_density` in a loop", each(density, pairs), "R", r["density"], 200)
    background = comparison.two_level_components(training, positions, 1)
    items = [[comparison.makeCompItem(rows) for rows in side] for side in samples]
    cases = list(zip(*items, itertools.repeat(background)))
    seconds = each(comparison.two_level_density_LR, cases)
    yield Row("`two_level_density_LR` in a loop", seconds, "R", r["density"], 200)

    seconds = best_time(lambda: pyrelr.fit(training, **KERNEL))
    yield Row("kernel `fit`, uncalibrated", seconds, "lir", lir.fit_seconds, 5)
    seconds = best_time(lambda: pyrelr.fit(training, **COLUMNS))
    yield Row("default `fit`", seconds, "R, 1,000 LRs", 1000 * r["density"], 1)
    seconds = best_time(lambda: pyrelr.validate(training, **KERNEL, leave_pair_out=True), least=1)
    yield Row("`validate`, leave-pair-out, 434,281 LRs", seconds, "R", 659**2 * r["density"], 100)

    arrays = list(zip(*(map(np.ascontiguousarray, side) for side in samples), strict=True))
    frames = [(triplo[3 * i : 3 * i + 3], duplo[2 * i : 2 * i + 2]) for i in range(100)]
    many = enlarged(triplo, 5000, 1), enlarged(duplo, 5000, 2)
    kernel = pyrelr.fit(training, **KERNEL)
    for name, model, targets in (
        ("kernel", kernel, (5, None, 40, 3000)),
        ("default", pyrelr.fit(training, **COLUMNS), (None, None, None, 50)),
    ):

        def one(*case, model=model):
            return model.compare(*case).log10_lr

        timed = (
            ("`compare` in a loop, arrays", each(one, arrays), 1),
            ("`compare` in a loop, DataFrames", each(one, frames), 1),
            ("`compare_matched`, 5,000 pairs", _table(model.compare_matched, *many), 5000),
            ("`compare_all`, triplo x duplo", _table(model.compare_all, triplo, duplo), 320**2),
        )
        for (work, seconds, count), target in zip(timed, targets, strict=True):
            yield Row(f"{name} {work}", seconds, "lir", count * lir_pair, target)

    left, right = np.random.default_rng(0).random((2, 5000, 659))
    work = "kernel `compare_all`, 5,000 x 5,000"
    bare = best_time(lambda: left @ right.T, 3)
    yield Row(work, _table(kernel.compare_all, *many, 3), "the bare product", bare, at_most=1.25)
    peak = peak_megabytes(lambda: kernel.compare_all(*many).log10_lr)
    yield Row(f"{work}: memory", peak, "the result + 300 MB", 500, at_most=1, unit="MB")


def _table(compare, controls, recovereds, seconds=1.0):
    return best_time(lambda: compare(controls, recovereds).log10_lr, seconds)
