"""The original R functions and lir, set up to be timed."""

import os
from functools import partial
from pathlib import Path

import numpy as np
from lir.lrsystems.two_level import TwoLevelModelNormalKDE
from timing import best_time

from pyrelr.harness.session import Script, evaluate

# Timed inside R, so that R does not pay for the bridge.
R_TIME = """
columns <- 2:ncol(background)
uc <- UC(background, columns, 1)
h <- bandwidth(nrow(uc$group.means), length(columns))
work <- switch(which,
  UC = function() UC(background, columns, 1),
  density = function() density(y1, y2, 3, 2, columns, uc$U, uc$C, uc$group.means, h))
min(replicate(4, system.time(for (i in 1:calls) work())[["elapsed"]])) / calls
"""


def r_timers(background, y1, y2):
    """Return timers of one `calculate.UC` and one `MVRA.density`; the source column is first."""
    script = Script(Path(os.environ["PYRELR_ORIGINALS"], "mvra.R"))
    names = {"UC": "calculate.UC", "density": "MVRA.density", "bandwidth": "calculate.h.opt"}
    functions = {key: script[name] for key, name in names.items()}
    time = partial(evaluate, R_TIME, background=background, y1=y1, y2=y2, **functions)
    return partial(time, which="UC", calls=1), partial(time, which="density", calls=20)


class Lir:
    """lir's kernel model of a table whose first column is the source."""

    def __init__(self, background):
        self.values, self.sources = background.to_numpy(float)[:, 1:], background.iloc[:, 0].values
        self.fit()

    def fit(self):
        self.model = TwoLevelModelNormalKDE().fit_on_unpaired_instances(self.values, self.sources)

    def timer(self, controls, recovereds, pairs, sample=100):
        """lir loops over pairs, so its time for a `sample` of them gives its time for all."""
        first, second = (_padded(table, sample) for table in (controls, recovereds))
        return lambda: best_time(lambda: self.model.transform(second, first), 0.3) * pairs / sample


def _padded(table, most):
    """lir takes samples as one array, in which NaN fills the missing replicates."""
    samples = [rows.to_numpy(float)[:, 1:] for _, rows in table.groupby(table.columns[0])][:most]
    array = np.full((len(samples), max(map(len, samples)), table.shape[1] - 1), np.nan)
    for padded, rows in zip(array, samples, strict=True):
        padded[: len(rows)] = rows
    return array
