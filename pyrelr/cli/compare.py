"""pyrelr compare"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pyrelr.cli import options
from pyrelr.errors import InputError

if TYPE_CHECKING:
    from pyrelr.model.model import Model


def command(
    context: typer.Context,
    background: Annotated[
        Path, typer.Argument(help="Measurements of known sources, or a model (.json).")
    ],
    control: Annotated[Path, typer.Argument(help="The control sample or samples.")],
    recovered: Annotated[Path, typer.Argument(help="The recovered sample or samples.")],
    source: options.Source = None,
    variables: options.Variables = None,
    method: options.Method = None,
    calibrate: options.Calibrate = None,
    replicate: options.Replicate = None,
    log10: options.Log10 = None,
    drop_incomplete: options.DropIncomplete = False,
    matched: Annotated[
        bool, typer.Option("--matched", help="Compare only samples with equal labels.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(metavar="K", help="Only each recovered sample's K best controls.")
    ] = None,
    form: options.Format = "table",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write results here.")
    ] = None,
    report: options.Report = None,
    calibrator: options.Calibrator = None,
    estimator: options.Estimator = None,
    bandwidth: options.Bandwidth = None,
    verbal_scale: options.VerbalScale = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
) -> None:
    """Weigh every control sample against every recovered sample.

    A file without the source column is one sample.
    """
    from pyrelr.arrays import as_count, one_of
    from pyrelr.cli.pairs import write_pairs
    from pyrelr.model import comparing
    from pyrelr.tables.table import as_table

    one_of(form, "--format", options.FORMATS)
    if matched and top is not None:
        raise InputError("Give either --matched or --top.")
    top = None if top is None else as_count(top, "--top")
    options.check_outputs([output, report], [background, control, recovered, verbal_scale])
    # A mistyped name should not have to wait for the fit.
    tables = as_table(control, "control"), as_table(recovered, "recovered")
    model = _model(context, background)
    case = model.case(*tables, drop_incomplete)
    result: comparing.Result | None = None  # all pairs stream, and are never held
    if top:
        result = comparing.best(case, top)
    elif matched:
        result = comparing.matched(case)
    elif len(case.controls.labels) == len(case.recovereds.labels) == 1:
        result = comparing.one(case)
    elif report:
        result = comparing.every(case)
    if result and report:
        from pyrelr.report.writing import write_report

        write_report(result, report)
        context.obj.say("Wrote", str(report))
    write_pairs(case, result, form, output, context.obj)


def _model(context: typer.Context, background: Path) -> "Model":
    from pyrelr.model.model import load

    if background.suffix.lower() != ".json":
        return options.fit_model(context, background)
    if fixed := options.given(context, options.SAVED):
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in fixed)
        flags = flags.replace("--calibrate", "--[no-]calibrate")
        raise InputError(
            f"{background} is a saved model, which holds its own settings. Leave out {flags}, or "
            "fit a new model."
        )
    return load(background)
