"""Compare `MVRA.density` and `MVRA.normal` with their ports, on one set of arguments."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyrelr.arrays import LN10, Floats
from pyrelr.errors import InputError
from pyrelr.harness.factors import LN_LARGEST, Factors, density_factors, ln, normal_factors
from pyrelr.harness.session import RError, Script
from pyrelr.harness.suite import Comparison, described
from pyrelr.harness.tolerances import CONDITION, LN_LR, LN_LR_IN_TAILS, RELATIVE
from pyrelr.rcompat import mvra

UNDERFLOW = "Underflow: R gives 0, Inf or NaN, or loses digits; pyrelr works in logarithms."
UNITS = "Units: R fails on variables of very unlike size, and agrees once they are rescaled."
ONE_VARIABLE = "One variable: R stops with an error; pyrelr works."
SINGULAR = 'Singular U: R gives the text "NA"; pyrelr stops and names the variables.'
INDEFINITE = "C not positive definite: R gives NaN or a meaningless number; pyrelr stops."


class Case(NamedTuple):
    """The arguments of both functions."""

    name: str
    control_mean: Floats  # (p,)
    recovered_mean: Floats  # (p,)
    Nc: int
    Nr: int
    U: Floats  # (p, p)
    C: Floats  # (p, p)
    group_means: Floats  # (m, p)
    h: float

    def arguments(self, function: str) -> tuple[Any, ...]:
        _, y1, y2, n1, n2, U, C, means, h = self
        if function == "MVRA.normal":
            return U, C, y2 - y1, n2, n1
        return y1, y2, n1, n2, list(range(1, len(U) + 1)), U, C, means, h

    def factors(self, function: str) -> Factors:
        _, y1, y2, n1, n2, U, C, means, h = self
        if function == "MVRA.normal":
            return normal_factors(y2 - y1, n1, n2, U, C)
        return density_factors(y1, y2, n1, n2, U, C, means, h)

    def rescaled(self, scale: Floats) -> "Case":
        """Return the same case with each variable multiplied by its `scale` (p,)."""
        return self._replace(
            control_mean=self.control_mean * scale,
            recovered_mean=self.recovered_mean * scale,
            U=self.U * np.outer(scale, scale),
            C=self.C * np.outer(scale, scale),
            group_means=self.group_means * scale,
        )


def compare_lr(script: Script, function: str, case: Case) -> list[Comparison]:
    """Compare ln LR, and each factor of it for which the script has the original's variable."""
    try:
        ours = getattr(mvra, function.replace(".", "_"))(*case.arguments(function), log=True)
    except InputError as refusal:
        return [_compare_refusal(script, function, case, refusal)]

    found = list(_compare(script, function, case, ours))
    if any(c.fails for c in found) and _badly_scaled(case):
        # Powers of 2 change no digit of the input.
        even = case.rescaled(2 ** -np.round(np.log2(case.U.diagonal()) / 2))
        if not any(c.fails for c in _compare(script, function, even, ours)):
            return [replace(c, documented=UNITS) if c.fails else c for c in found]
    return found


def condition(matrix: Floats) -> float:
    """Return the condition number in even units; inf unless clearly positive definite."""
    if not (matrix.diagonal() > 0).all():
        return math.inf
    scale = matrix.diagonal() ** -0.5
    values = np.linalg.eigvalsh(matrix * np.outer(scale, scale))
    return float(values[-1] / values[0]) if values[0] > RELATIVE else math.inf


def _compare(script: Script, function: str, case: Case, ours: float) -> Iterator[Comparison]:
    factors = case.factors(function)
    expected = factors.above | factors.below
    # A difference is put down to R only if the plain formulas vouch for pyrelr.
    largest = max(map(abs, expected.values()))
    vouched = abs(factors.ln_lr - ours) <= max(LN_LR, LN_LR_IN_TAILS * largest)
    record = Comparison(function, "ln LR", case.name, tolerance=LN_LR)
    answer = f"pyrelr gives log10 LR = {ours / LN10:.15g}"
    try:
        value, seen = script.trace(function, *case.arguments(function), keep=expected)
    except RError as error:
        known = ONE_VARIABLE if vouched and len(case.U) == 1 else ""
        yield replace(record, detail=f"R stops: {error}; {answer}", documented=known)
        return

    lr = _number(value)
    detail = f"R gives {described(value)}"
    if lr is None:
        yield replace(record, detail=f"{detail}; {answer}")
        return
    detail += f", log10 LR = {ln(lr) / LN10:.15g}" if 0 < lr < math.inf else ""
    record = replace(record, detail=f"{detail}; {answer}")
    lost = not abs(ln(lr) - factors.ln_lr) <= LN_LR
    yield _judged(record, ln(lr), ours, underflow=vouched and lost and factors.could_give(lr))

    for name, local in seen.items():
        if (factor := _number(local)) is not None:
            detail = f"R has {factor!r}; the formula gives 10^{expected[name] / LN10:.15g}"
            yield _judged(
                replace(record, quantity=f"ln {name}", detail=detail),
                ln(factor),
                expected[name],
                underflow=factors.range_of(expected[name]).holds(factor),
            )


def _judged(record: Comparison, in_r: float, ours: float, *, underflow: bool) -> Comparison:
    difference = abs(in_r - ours)
    record = replace(record, difference=math.inf if math.isnan(difference) else difference)
    return replace(record, documented=UNDERFLOW) if underflow and not record.agrees else record


def _compare_refusal(script: Script, function: str, case: Case, refusal: InputError) -> Comparison:
    record = Comparison(function, "refusal", case.name)
    singular, indefinite = math.isinf(condition(case.U)), math.isinf(condition(case.C))
    try:
        value = script.call(function, *case.arguments(function))
    except RError as error:
        record = replace(record, detail=f"R stops: {error}; pyrelr stops: {refusal}")
        return replace(record, difference=0.0) if singular or indefinite else record
    record = replace(record, detail=f"R gives {described(value)}; pyrelr stops: {refusal}")
    if singular:
        return replace(record, documented=SINGULAR if described(value) == "'NA'" else "")
    return replace(record, documented=INDEFINITE if indefinite else "")


def _badly_scaled(case: Case) -> bool:
    """Do the units alone strain R: in solve() and eigen(), or in the range of a determinant?"""
    variances = np.array([case.U.diagonal(), case.C.diagonal()])
    unlike = (variances.max(axis=1) > CONDITION * variances.min(axis=1)).any()
    return bool(unlike or np.abs(np.log(variances).sum(axis=1)).max() > LN_LARGEST / 2)


def _number(value: Any) -> float | None:
    if isinstance(value, float | np.ndarray) and np.size(value) == 1:
        return float(np.asarray(value).item())
    return None
