"""What every suite shares: the record of one comparison, and the measure of a difference."""

import math
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pyrelr.arrays import as_floats
from pyrelr.errors import InputError
from pyrelr.harness.tolerances import RELATIVE

if TYPE_CHECKING:
    from pyrelr.tables.measurements import Measurements


@dataclass(frozen=True)
class Comparison:
    """One quantity, computed by R and by pyrelr from the same input."""

    function: str  # R's name for it; for a script with no functions, the script's usual name
    quantity: str  # "U", "ln LR"
    case: str  # the input, in words
    difference: float = math.inf  # infinite where the two cannot be compared at all
    tolerance: float = RELATIVE
    detail: str = ""  # what each side gave
    documented: str = ""  # the known difference that this has been shown to be

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance

    @property
    def fails(self) -> bool:
        return not (self.agrees or self.documented)


@dataclass(frozen=True)
class Note:
    """Something about how a check was run that its reader should know."""

    text: str


@dataclass(frozen=True)
class Suite:
    """The checks for one kind of script. `pyrelr.harness.check.SUITES` lists them all."""

    name: str  # the original's file name
    reference: Path  # our own R script of this kind
    # Given the names that a script assigns to, is it of this kind?
    recognises: Callable[[frozenset[str]], bool]
    # Given the script and perhaps the user's data. An RError that escapes fails the script.
    run: Callable[[Path, "Measurements | None"], Iterable[Comparison | Note]]


def relative_difference(in_r: Any, ours: Any, scale: Any = None) -> float:
    """Return the largest of ``|in_r - ours| / scale``; by default, scale is the largest of ours.

    Axes of length 1 do not count, since R returns vectors as matrices. Another shape, text or a
    NaN on either side makes the difference infinite.
    """
    ours = np.asarray(ours, dtype=np.float64)
    try:
        in_r = as_floats(in_r, "R's value")
    except InputError:
        return math.inf
    if in_r.squeeze().shape != ours.squeeze().shape:
        return math.inf
    with np.errstate(all="ignore"):
        gap = np.abs(in_r.reshape(ours.shape) - ours)
        scale = np.abs(ours).max(initial=0) if scale is None else scale
        largest = float(np.where(gap == 0, 0, gap / scale).max(initial=0))
    return math.inf if math.isnan(largest) else largest


def described(value: Any) -> str:
    """Return a value from either side as one short line."""
    if isinstance(value, float | np.ndarray | np.number):
        cells = np.ravel(value)
        return ", ".join(f"{cell:.15g}" for cell in cells[:4]) + ", ..." * (cells.size > 4)
    return "nothing" if value is None else reprlib.repr(value)
