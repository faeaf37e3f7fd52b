"""Run R inside this process. The only module that imports rpy2.

Values cross as values, and are never pasted into code.

=========================  ==============================  ======================
Python                     R                               back in Python
=========================  ==============================  ======================
number, bool, str          vector of length 1              float, bool, str
list, tuple, 1-D array     vector                          1-D array, list of str
2-D array                  matrix                          2-D array
DataFrame                  data.frame (categories: factor) dict of columns
dict                       named list                      dict
None                       NULL                            None
=========================  ==============================  ======================

R's integers come back as floats, so that NA can be NaN.
"""

import functools
import importlib.metadata
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyrelr.errors import InputError, PyrelrError

_PACKAGE = Path(__file__).parents[1]
# The wheel holds a copy of the folder that a checkout has at its top level.
REFERENCE_FOLDER = (
    _PACKAGE / "r_reference"
    if (_PACKAGE / "r_reference").is_dir()
    else _PACKAGE.parent / "r_reference"
)

HOW_TO_GET_R = """\
Get both in one of these ways, on Linux or macOS (on Windows, inside WSL):
  with conda:  conda create -n pyrelr -c conda-forge python pip r-base=4.5 rpy2=3.6
               conda activate pyrelr
               then install pyrelr into that environment with pip
  without:     install R (Debian, Ubuntu: sudo apt install r-base r-base-dev), check that
               `R --version` runs, then: pip install rpy2
               (with R 4.2: pip install rpy2==3.5.17)
Nothing else in pyrelr needs R."""


class RUnavailableError(PyrelrError):
    """R or rpy2 is missing. The message says how to get them."""


class RError(PyrelrError):
    """R code stopped with an error. The message is R's."""


class Script:
    """A script that R has run, as it is but for ``return(a, b)``.

    It runs in a temporary folder that holds `files` (name: text), with `values` (name: value)
    visible to it, and with its plots and its printed output sent nowhere.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        files: Mapping[str, str] | None = None,
        values: Mapping[str, Any] | None = None,
    ) -> None:
        self.path = Path(path).resolve()
        with tempfile.TemporaryDirectory() as folder:
            for name, text in (files or {}).items():
                Path(folder, name).write_text(text, encoding="utf-8")
            self._names = _call(_loader()["load_script"], str(self.path), folder, values or {})
        self._traced: dict[str, Any] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._names.keys()  # noqa: SIM118 (`in` would not stop at this script)

    def __getitem__(self, name: str) -> Any:
        """Return the value that the script left in a variable."""
        return _from_r(self._find(name))

    def call(self, function: str, /, *arguments: Any) -> Any:
        """Call one of the script's functions."""
        return _from_r(_call(self._function(function), *arguments))

    def trace(
        self, function: str, /, *arguments: Any, keep: Iterable[str]
    ) -> tuple[Any, dict[str, Any]]:
        """Call a function; return its value, and those local variables in `keep` that it set."""
        if function not in self._traced:
            self._traced[function] = _call(_loader()["with_locals"], self._function(function))
        result = _from_r(_call(self._traced[function], _r_list(arguments), list(keep)))
        return result["value"], result["locals"] or {}

    def _find(self, name: str) -> Any:
        if name not in self:
            raise RError(f"{self.path.name} does not define {name}")
        return self._names[name]

    def _function(self, name: str) -> Any:
        function = self._find(name)
        if function.typeof != _r().RTYPES.CLOSXP:
            raise RError(f"{name} is not a function in {self.path.name}")
        return function


def evaluate(code: str, /, **values: Any) -> Any:
    """Evaluate R code in which each keyword is a variable, and return the last value."""
    return _from_r(_call(_loader()["evaluate"], code, values))


def names_assigned_in(path: str | os.PathLike[str]) -> frozenset[str]:
    """Return the names that a script assigns to, without running it."""
    code = _call(_loader()["read_script"], str(Path(path).resolve()))
    return frozenset(_call(_loader()["assigned_names"], code))


def r_versions() -> dict[str, str]:
    """Return the versions of R and rpy2. Starts R, so it also tells whether R can be started."""
    return {
        "R": evaluate("as.character(getRversion())"),
        "rpy2": importlib.metadata.version("rpy2"),
    }


@functools.cache
def _r() -> Any:
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except Exception as error:  # rpy2 raises a different type for each way that R can be absent.
        raise RUnavailableError(
            f"This needs R and rpy2, which could not be started ({error}).\n{HOW_TO_GET_R}"
        ) from error
    return rinterface


@functools.cache
def _loader() -> Any:
    base = _r().baseenv
    names = base["new.env"](parent=base)
    base["sys.source"](str(REFERENCE_FOLDER / "loader.R"), names)
    return names


def _call(function: Any, *arguments: Any) -> Any:
    result = _loader()["quietly"](function, _r_list(arguments))
    if result.names[0] == "error":
        raise RError(result[0][0].strip())
    return result[0]


def _r_list(values: Iterable[Any]) -> Any:
    return _r().ListSexpVector([_to_r(value) for value in values])


def _to_r(value: Any) -> Any:
    r = _r()
    if value is None:
        return r.NULL
    if isinstance(value, r.Sexp):
        return value
    if isinstance(value, Mapping | pd.DataFrame):
        items = _r_list(item for _, item in value.items())
        items = r.baseenv["names<-"](items, r.StrSexpVector([str(name) for name in value]))
        return items if isinstance(value, Mapping) else r.baseenv["list2DF"](items)
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        levels = _to_r(value.dtype.categories)
        return r.baseenv["factor"](_to_r(np.asarray(value)), levels=levels)

    array = np.asarray(value)
    cells = array.ravel(order="F").tolist()
    if array.dtype.kind in "iuf":
        vector = r.FloatSexpVector(cells)
    elif array.dtype.kind == "b":
        vector = r.BoolSexpVector(cells)
    elif all(isinstance(cell, str) and "\0" not in cell for cell in cells):
        vector = r.StrSexpVector(cells)
    else:
        raise InputError(f"R takes numbers or text, not mixed, without NUL; got {value!r:.80}.")
    # A 1-D R array would not recycle as a vector does.
    return r.baseenv["dim<-"](vector, r.IntSexpVector(array.shape)) if array.ndim > 1 else vector


def _from_r(value: Any) -> Any:
    r = _r()
    kind, base = value.typeof, r.baseenv
    if kind == r.RTYPES.NILSXP:
        return None
    if kind == r.RTYPES.VECSXP:
        items = [_from_r(item) for item in value]
        names = base["names"](value)
        return items if names is r.NULL or "" in names else dict(zip(names, items, strict=True))
    if kind == r.RTYPES.STRSXP or base["is.factor"](value)[0]:
        text = [None if cell is r.NA_Character else cell for cell in base["as.character"](value)]
        return text[0] if len(text) == 1 else text
    if kind not in (r.RTYPES.REALSXP, r.RTYPES.INTSXP, r.RTYPES.LGLSXP):
        return value
    # Adding 0 turns R's NA, a signalling NaN that makes NumPy warn, into a quiet one.
    array = np.array(base["+"](base["as.double"](value), 0.0))
    if kind == r.RTYPES.LGLSXP and not np.isnan(array).any():
        array = array.astype(bool)
    shape = base["dim"](value)
    if shape is not r.NULL:
        return array.reshape(tuple(shape), order="F")
    return array.item() if array.size == 1 else array
