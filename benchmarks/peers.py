"""The original R functions and lir, set up to be timed."""

import os
from pathlib import Path

import numpy as np
from lir.lrsystems.two_level import TwoLevelModelNormalKDE
from timing import best_time

from pyrelr.harness.session import Script, evaluate

# Timed inside R, so that R does not pay for the bridge.
R_TIMES = """
seconds <- function(work, calls) {
  work()
  min(replicate(5, system.time(for (i in 1:calls) work())[["elapsed"]])) / calls
}
columns <- 2:ncol(background)
uc <- UC(background, columns, 1)
h <- bandwidth(nrow(uc$group.means), length(columns))
lr <- function() density(y1, y2, 3, 2, columns, uc$U, uc$C, uc$group.means, h)
list(UC = seconds(function() UC(background, columns, 1), 3), density = seconds(lr, 40))
"""


def r_seconds(background, y1, y2):
    """Return R's time for one `calculate.UC` and one `MVRA.density`; the source column is first."""
    script = Script(Path(os.environ["PYRELR_ORIGINALS"], "mvra.R"))
    functions = {"UC": "calculate.UC", "density": "MVRA.density", "bandwidth": "calculate.h.opt"}
    functions = {key: script[name] for key, name in functions.items()}
    return evaluate(R_TIMES, background=background, y1=y1, y2=y2, **functions)


class Lir:
    """lir's kernel model of a table whose first column is the source."""

    def __init__(self, background):
        self.values, self.sources = background.to_numpy(float)[:, 1:], background.iloc[:, 0].values
        self.fit_seconds = best_time(self._fit, 0.3, least=1)

    def _fit(self):
        self.model = TwoLevelModelNormalKDE().fit_on_unpaired_instances(self.values, self.sources)

    def seconds_per_pair(self, controls, recovereds, pairs=200):
        """lir loops over pairs, so its time for some pairs gives its time for any number."""
        first, second = (_padded(table, pairs) for table in (controls, recovereds))
        return best_time(lambda: self.model.transform(second, first), 0.3, least=2) / len(first)


def _padded(table, most):
    """lir takes samples as one array, in which NaN fills the missing replicates."""
    samples = [rows.to_numpy(float)[:, 1:] for _, rows in table.groupby(table.columns[0])][:most]
    array = np.full((len(samples), max(map(len, samples)), table.shape[1] - 1), np.nan)
    for padded, rows in zip(array, samples, strict=True):
        padded[: len(rows)] = rows
    return array
