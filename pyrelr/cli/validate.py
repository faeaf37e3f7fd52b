"""pyrelr validate"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pyrelr.cli import options


def command(
    context: typer.Context,
    data: Annotated[Path, typer.Argument(help="Measurements of known sources.")],
    source: options.Source = None,
    variables: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMNS", help=f"{options.VARIABLES_HELP} Repeat to compare sets."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{options.METHOD_HELP} Repeat to compare methods."),
    ] = None,
    calibrate: options.Calibrate = None,
    replicate: options.Replicate = None,
    log10: options.Log10 = None,
    drop_incomplete: options.DropIncomplete = False,
    folds: Annotated[
        int | None, typer.Option(metavar="N", help="The number of folds; 5 by default.")
    ] = None,
    control: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Test on these controls instead of folds.")
    ] = None,
    recovered: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The recovered samples of that test.")
    ] = None,
    leave_pair_out: Annotated[
        bool, typer.Option("--leave-pair-out", help="Instead of folds; for kernel and normal.")
    ] = False,
    form: options.Format = "table",
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write every pair's LR, as CSV.")
    ] = None,
    report: options.Report = None,
    calibrator: options.Calibrator = None,
    estimator: options.Estimator = None,
    bandwidth: options.Bandwidth = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
) -> None:
    """Measure how well a method weighs sources that it has not seen."""
    import json

    from pyrelr.arrays import one_of
    from pyrelr.files import write_whole
    from pyrelr.tables.writing import write_csv
    from pyrelr.validation.validating import validate

    one_of(form, "--format", options.FORMATS)
    options.check_outputs([scores, report], [data, control, recovered])
    arguments = options.fit_arguments(context)
    sets = arguments["variables"]
    arguments["variables"] = sets[0] if len(sets) == 1 else {names: names for names in sets}
    result = validate(
        data,
        folds=folds,
        controls=control,
        recovereds=recovered,
        leave_pair_out=leave_pair_out,
        **arguments,
    )
    if scores:
        with write_whole(scores) as stream:
            write_csv(stream, result.blocks())
        context.obj.say("Wrote", str(scores))
    if report:
        from pyrelr.report.writing import write_report

        write_report(result, report)
        context.obj.say("Wrote", str(report))
    rows = [{"system": system.name, **system.row()} for system in result.systems]
    if form == "table":
        print(result)
    elif form == "json":
        print(json.dumps({"design": result.design, "notes": result.notes, "systems": rows}))
    else:
        for note in result.notes:
            context.obj.say("Note", note)
        write_csv(sys.stdout.buffer, [{key: [row[key] for row in rows] for key in rows[0]}])
