"""The million-point grid against Likelihood_3var.R, and 20 variables against lavaan."""

import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Row, best_time, race, timed

import pyrelr
from pyrelr.harness.session import evaluate

# Only the script's loops are timed, already compiled: not its plot, nor the loading of its data.
LOOPS = """
code <- parse(path)
loops <- Position(function(line) identical(line[[1]], quote(`for`)), code)
script <- new.env(parent = globalenv())
compiled <- compiler::compile(code[[loops]], script)
min(vapply(1:20, function(run) {
  eval(code[seq_len(loops - 1)], script)
  start <- Sys.time()
  eval(compiled, script)
  as.numeric(Sys.time() - start, units = "secs")
}, numeric(1)))
"""

# lavaan's default fit. It gives standard errors, which cost far less than profile intervals.
LAVAAN = """
fit <- lavaan::lavaan(model, data, likelihood = "wishart")
stopifnot(lavaan::lavInspect(fit, "converged"))
lavaan::lavInspect(fit, "test")$standard$stat
"""


def rows():
    """Yield the grid's row, then one for each model."""
    script = Path(os.environ["PYRELR_ORIGINALS"], "Likelihood_3var.R").resolve()
    yield Row(
        "`likelihood_3var(step=0.01)`",
        best_time(lambda: pyrelr.likelihood_3var(step=0.01)),
        "R, a million points",
        1000 * evaluate(LOOPS, path=str(script)),
        at_least=200,
    )

    rng = np.random.default_rng(20)
    names = [f"x{i}" for i in range(1, 21)]
    data = pd.DataFrame(rng.normal(size=(200, 20)) + rng.normal(size=(200, 1)), columns=names)
    pairs = list(combinations(names, 2))
    across = [(a, b) for a in names[:10] for b in names[10:]]
    for label, zero, equal in (
        ("free", [], []),
        ("all equal", [], pairs),
        ("one zero and three equal", pairs[:1], pairs[50:53]),
        ("two unrelated blocks", across, []),
        ("every third one zero", pairs[::3], []),
    ):
        model = lavaan_model(names, zero, equal)

        def ours(zero=zero, equal=equal):
            return pyrelr.fit_correlation(data, fixed=dict.fromkeys(zero, 0), equal=equal)

        def theirs(model=model):
            return evaluate(LAVAAN, model=model, data=data)

        np.testing.assert_allclose(ours().chi_square, theirs(), atol=1e-4)
        work = f"`fit_correlation` with intervals, 20 variables, {label}"
        yield race(work, timed(ours), "lavaan", timed(theirs), at_least=1)


def lavaan_model(names, zero, equal):
    """Return lavaan's quickest form of the model: covariances, unless correlations are equal."""
    prefix = "f" if equal else ""
    terms = dict.fromkeys(zero, "0*") | dict.fromkeys(equal, "r*")
    lines = [
        f"{prefix}{a} ~~ {terms.get((a, b), '')}{prefix}{b}" for a, b in combinations(names, 2)
    ]
    own = "f{0} =~ NA*{0}\nf{0} ~~ 1*f{0}\n{0} ~~ 0*{0}" if equal else "{0} ~~ {0}"
    return "\n".join([*map(own.format, names), *lines])
