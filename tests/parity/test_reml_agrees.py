"""`fit` with unequal replicates, against REML in R's nlme."""

import numpy as np
import pytest
from simulated_sources import columns, table

import pyrelr

pytestmark = pytest.mark.r

NLME = """
function(values, item, p) {
  rows <- length(item)
  long <- data.frame(y = values, variable = factor(rep(1:p, each = rows)),
                     item = factor(rep(item, p)), row = factor(rep(1:rows, p)))
  long <- long[order(long$row), ]
  control <- nlme::lmeControl(maxIter = 500, msMaxIter = 500, msMaxEval = 2000, niterEM = 100)
  if (p == 1) {
    fit <- nlme::lme(y ~ 1, long, ~ 1 | item, control = control)
    return(c(fit$sigma^2, nlme::getVarCov(fit), nlme::fixef(fit)))
  }
  fit <- nlme::lme(y ~ 0 + variable, long, ~ 0 + variable | item, control = control,
                   weights = nlme::varIdent(form = ~ 1 | variable),
                   correlation = nlme::corSymm(form = ~ as.integer(variable) | item / row))
  deviations <- fit$sigma / nlme::varWeights(fit$modelStruct$varStruct)[1:p]
  U <- nlme::corMatrix(fit$modelStruct$corStruct)[[1]] * outer(deviations, deviations)
  C <- as.matrix(fit$modelStruct$reStruct[[1]]) * fit$sigma^2
  c(U, C, nlme::fixef(fit))
}
"""


@pytest.mark.parametrize("p", [1, 2, 3])
def test_estimates_agree_with_nlme(p):
    from rpy2 import robjects

    frame = table(30, p, np.arange(30) % 5 + 1, seed=p, spread=1.5)
    model = pyrelr.fit(frame, **columns(frame), method="normal", calibrate=False)
    values = robjects.FloatVector(frame.iloc[:, 1:].to_numpy().ravel("F"))
    expected = robjects.r(NLME)(values, robjects.StrVector(frame["item"].tolist()), p)
    found = np.concatenate([model.U.ravel(), model.C.ravel(), model.mean])
    # nlme's optimiser stops at about five digits; the moment estimate differs in the second.
    assert found == pytest.approx(np.array(expected), abs=1e-4)
