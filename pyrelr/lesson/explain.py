"""Whether a set of correlations can occur together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrelr.arrays import as_finite
from pyrelr.correlation.impossible import Explanation, explain
from pyrelr.correlation.sample import MAX_VARIABLES
from pyrelr.errors import InputError

# A matrix computed elsewhere may miss symmetry, or 1, by its rounding.
ROUNDING = 1e-12


def explain_correlations(correlations: Any, variables: Sequence[str] | None = None) -> Explanation:
    """Say whether a triplet (r12, r13, r23) or a square matrix is possible, and if not, why.

    `variables` gives the names to use; by default a DataFrame's columns, or else x1, x2, ...

    Examples
    --------
    >>> found = explain_correlations((0, 0.5, 0.9))
    >>> found.possible, round(found.eigenvalue, 4), [round(r, 3) for r in found.third_range]
    (False, -0.0296, [-0.866, 0.866])
    """
    matrix = as_finite(correlations, "correlations", 1 + ROUNDING)
    if matrix.shape == (3,):
        r12, r13, r23 = matrix
        matrix = np.array([[1, r12, r13], [r12, 1, r23], [r13, r23, 1]])
    p = len(np.atleast_1d(matrix))
    if matrix.shape != (p, p) or not 2 <= p <= MAX_VARIABLES:
        raise InputError(
            "correlations must be a triplet (r12, r13, r23), or a square matrix of 2 to "
            f"{MAX_VARIABLES:,} variables; its shape is {matrix.shape}."
        )
    if max(np.abs(matrix - matrix.T).max(), np.abs(matrix.diagonal() - 1).max()) > ROUNDING:
        raise InputError("A correlation matrix must be symmetric, with 1 all along its diagonal.")
    if variables is None:
        variables = list(getattr(correlations, "columns", [f"x{i + 1}" for i in range(p)]))
    names = variables.split(",") if isinstance(variables, str) else variables
    if np.shape(np.array(names, dtype=object)) != (p,):
        raise InputError(f"variables must be a list of {p} names; got {variables!r}.")
    return explain(matrix.clip(-1, 1), [str(name) for name in names])
