"""Samples with chosen correlations, and an oracle for the fits that shares no code with them."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize


def sample_with(r, n):
    """Return n rows whose correlations, along the upper triangle's rows, are exactly `r`."""
    p = round((1 + np.sqrt(1 + 8 * len(r))) / 2)
    matrix = np.eye(p)
    matrix[np.triu_indices(p, 1)] = r
    noise = np.random.default_rng(0).normal(size=(n, p))
    white = np.linalg.qr(noise - noise.mean(axis=0))[0]
    return pd.DataFrame(white @ np.linalg.cholesky(matrix, upper=True), columns=list("abcdefg"[:p]))


def lowest_deviance(data, R):
    """Return the deviance of the correlation matrix R at its best variances."""
    S = np.corrcoef(data, rowvar=False)
    if np.linalg.eigvalsh(R)[0] < 1e-9:
        return np.inf
    Q = np.linalg.inv(R) * S

    def cost(u):
        a = np.exp(u)
        return a @ Q @ a - 2 * u.sum(), 2 * a * (Q @ a) - 2

    best = minimize(cost, -np.log(Q.diagonal()) / 2, jac=True, tol=1e-10).fun
    return (len(data) - 1) * (best + np.log(np.linalg.det(R) / np.linalg.det(S)) - len(R))
