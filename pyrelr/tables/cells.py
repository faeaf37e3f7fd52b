"""What one cell means: a number, a missing value or text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from pyrelr.arrays import Floats
from pyrelr.errors import listed

# float() alone would also take "1_0", "nan", "infinity" and the digits of other scripts.
_NUMBER = re.compile(r"[-+\u2212]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+\u2212]?[0-9]+)?")
_PLAIN_CHARACTERS = re.compile(r"[-+0-9.eE ]*")
_MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NOT_MEASURED = re.compile(r"[<>\u2264\u2265#].*|\D*", re.DOTALL)

_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\u200b\ufeff")

SWAP_MARKS = str.maketrans(".,", ",.")


def fold(name: str) -> str:
    """Return the form in which names are compared: no outer spaces, no letter case."""
    return tidy(name).casefold()


def tidy(text: str) -> str:
    """Return `text` without outer spaces, and without differences that nobody can see."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())


def is_blank(cell: Any) -> bool:
    """Say whether `cell` is empty text, None, NaN, or pandas' NA or NaT."""
    if isinstance(cell, str):
        return not cell.strip()
    if cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(cell, Real | np.datetime64) and bool(cell != cell)


def is_not_measured(cell: Any) -> bool:
    """Say whether `cell` stands for an absent value, as "", "NA", "n.d." and "<0.1" do."""
    return bool(_NOT_MEASURED.fullmatch(cell.strip())) if isinstance(cell, str) else is_blank(cell)


def looks_like_number(text: str) -> bool:
    """Say whether `text` is a number with either decimal mark."""
    return _NUMBER.fullmatch(text.strip()) is not None


def may_be_thousands(text: str) -> bool:
    """Say whether the mark in `text` could separate thousands, as in 1,234 but not in 0,234."""
    return _MAYBE_THOUSANDS.fullmatch(text.strip()) is not None


def mark_of(text: str) -> str | None:
    """Return the point or the comma of a number that has one; else None."""
    mark = "." if "." in text else "," if "," in text else None
    return mark if mark and looks_like_number(text) else None


def to_number(cell: Any, decimal: str = ".") -> float:
    """Return the number in `cell`, or NaN if it holds anything else."""
    if isinstance(cell, str):
        if decimal.translate(SWAP_MARKS) in cell or not looks_like_number(cell):
            return math.nan
        return float(cell.strip().replace(",", ".").replace("\u2212", "-"))
    if isinstance(cell, bool | np.timedelta64) or not isinstance(cell, Real | Decimal):
        return math.nan
    try:
        return float(cell)
    except (OverflowError, ValueError):
        return math.inf


def to_numbers(cells: Sequence[Any] | np.ndarray, decimal: str = ".") -> Floats:
    """Return `to_number` of each of N cells, shape (N,)."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu":
        return cells.astype(np.float64, copy=False)
    try:
        # A column of clean text needs no look at each cell.
        if decimal == "." and _PLAIN_CHARACTERS.fullmatch("".join(cells)):
            return np.fromiter(map(float, cells), np.float64, len(cells))
    except (TypeError, ValueError):
        pass
    return np.array([to_number(cell, decimal) for cell in cells], dtype=np.float64)


def to_text(cell: Any) -> str:
    """Return a cell of a spreadsheet or an R file as its user sees it: 1, not 1.0."""
    if is_blank(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def quoted(cell: Any) -> str:
    """Return `cell` for a message: short, and with no control characters."""
    text = repr(str(cell)) if isinstance(cell, str) else str(cell)
    return text if len(text) <= 60 else f"{text[:57]}..."


def all_quoted(items: Sequence[Any], most: int = 20) -> str:
    """Return the first `most` of `items` for a message, each as `quoted` gives it."""
    return listed(items, most, quoted)
