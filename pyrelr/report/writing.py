"""`write_report`: from a result to one HTML file."""

import warnings

from matplotlib import style

from pyrelr.errors import InputError
from pyrelr.files import PathLike, check_output
from pyrelr.model.evidence import Evidence, EvidenceTable
from pyrelr.report import case, pairs, validation
from pyrelr.report.page import write_page
from pyrelr.validation.result import Validation


def write_report(result: Evidence | EvidenceTable | Validation, path: PathLike) -> None:
    """Write a report on `result` as one self-contained HTML file, whole or not at all.

    `result` comes from `validate`, or from a model's `compare`, `compare_all`, `compare_matched`
    or `search`. `path` may not be a file that the result was computed from.
    """
    if isinstance(result, Validation):
        origins = [*result.inputs]
    elif isinstance(result, (Evidence, EvidenceTable)):
        model, controls, recovereds, _ = result.case
        origins = [model.background.origin, controls.origin, recovereds.origin]
        origins += [model.file] if model.file else []
    else:
        raise InputError(
            "A report needs the result of pyrelr.validate, or of a model's compare, compare_all, "
            f"compare_matched or search; got {type(result).__name__}."
        )
    inputs = [origin.name for origin in origins if origin.sha256]
    check_output(path, inputs)
    # A report must look the same whatever style its user plots in.
    with style.context(["default", {"font.size": 9}]), warnings.catch_warnings():
        # A name that the plots' font lacks is still legible in the table beside them.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not sup")
        if isinstance(result, Validation):
            write_page(path, "validation.html", inputs=inputs, **validation.contents(result))
        elif isinstance(result, Evidence):
            write_page(path, "case.html", inputs=inputs, **case.contents(result))
        else:
            write_page(path, "pairs.html", inputs=inputs, **pairs.contents(result))
