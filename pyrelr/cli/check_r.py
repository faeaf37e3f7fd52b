"""pyrelr check-r"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    scripts: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SCRIPT.R ...]",
            help="Your copies of the R scripts, which will be run. Default: pyrelr's R reference.",
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="Your own measurements, to use beside the simulated ones.")
    ] = None,
    source: Annotated[str | None, typer.Option(help="The column that names the source.")] = None,
    variables: Annotated[
        str | None, typer.Option(help="The measurement columns: a,b,c or first:last.")
    ] = None,
    log10: Annotated[
        bool, typer.Option("--log10", help="Take log10 of the measurements first.")
    ] = False,
    drop_incomplete: Annotated[
        bool, typer.Option("--drop-incomplete", help="Drop rows that lack a measurement.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML record, with versions and hashes.")
    ] = None,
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
        log10=log10,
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
