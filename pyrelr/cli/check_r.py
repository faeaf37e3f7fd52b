"""pyrelr check-r"""

from pathlib import Path
from typing import Annotated

import typer

from pyrelr.cli import options


def command(
    scripts: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SCRIPT.R",
            help="Your copies of the R scripts, which will be run. Default: pyrelr's R reference.",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own measurements, to check on as well."),
    ] = None,
    source: options.Source = None,
    variables: options.Variables = None,
    log10: options.Log10 = None,
    drop_incomplete: options.DropIncomplete = False,
    report: options.Report = None,
) -> None:
    """Run R scripts beside pyrelr and compare the results. Exits with 1 if they differ."""
    from pyrelr.files import check_output
    from pyrelr.harness import check_r
    from pyrelr.harness.result import COLUMNS
    from pyrelr.report.page import write_page

    inputs = [path for path in (*(scripts or ()), data) if path]
    if report:
        check_output(report, inputs)
    result = check_r(
        scripts or None,
        data=data,
        source=source,
        variables=variables,
        log10=bool(log10),
        drop_incomplete=drop_incomplete,
    )
    typer.echo(result)
    if report:
        write_page(
            report,
            "check_r.html",
            inputs=inputs,
            result=result,
            columns=COLUMNS,
            versions=result.versions,
        )
        typer.echo(f"Wrote {report}", err=True)
    if not result.agrees:
        raise typer.Exit(1)
