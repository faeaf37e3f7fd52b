"""pyrelr likelihood"""

from pathlib import Path
from typing import Annotated

import typer

FORMATS = ("png", "pdf", "svg")


def command(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A table. Default: R's attitude data, columns 1-3."),
    ] = None,
    variables: Annotated[
        str | None, typer.Option(help="The columns: a,b,c or first:last. Default: all in FILE.")
    ] = None,
    step: Annotated[float, typer.Option(help="The grid's step, for 2 or 3 variables.")] = 0.1,
    negative: Annotated[
        bool | None,
        typer.Option(
            "--negative/--no-negative",
            help="Put negative correlations on the grid. Default: if the sample has any.",
        ),
    ] = None,
    fixed: Annotated[
        list[str] | None, typer.Option(help="Fix a correlation: 'a~b=0'. Can be repeated.")
    ] = None,
    equal: Annotated[
        list[str] | None,
        typer.Option(help="Make correlations equal: 'a~b=a~c', or 'all'. Can be repeated."),
    ] = None,
    level: Annotated[float, typer.Option(help="The confidence of the intervals.")] = 0.95,
    plot: Annotated[Path, typer.Option(help="Where to draw the plot: .png, .pdf or .svg.")] = Path(
        "likelihood.png"
    ),
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Draw nothing.")] = False,
) -> None:
    """Show how likely each correlation is: the best grid point, the fit and its intervals."""
    from pyrelr.datasets import attitude
    from pyrelr.errors import InputError
    from pyrelr.files import check_output, write_whole
    from pyrelr.lesson.fit import fit_correlation
    from pyrelr.rcompat.likelihood import likelihood_3var, likelihood_demo
    from pyrelr.tables.table import as_table

    inputs, kind = [file] if file else [], plot.suffix.lower()[1:]
    if not no_plot:
        check_output(plot, inputs)
        if kind not in FORMATS:
            raise InputError(f"Cannot draw {plot}: its name must end in .png, .pdf or .svg.")
    if file is None and variables is None:
        variables = "rating:privileges"
    table = as_table(file or attitude(), "attitude")

    fit = fit_correlation(table, variables, fixed=fixed, equal=equal, level=level)
    if negative is None:
        negative = bool((fit.table["sample"] < 0).any())
    grid = None
    if len(fit.sd) <= 3:
        script = likelihood_demo if len(fit.sd) == 2 else likelihood_3var
        grid = script(table, variables=variables, step=step, negative=negative)
        typer.echo(f"{grid}\n")
    else:
        typer.echo(f"No grid: it takes 2 or 3 variables, and there are {len(fit.sd)}.", err=True)
    typer.echo(fit)

    if not no_plot:
        from matplotlib import pyplot

        pyplot.switch_backend("agg")
        figure = (grid or fit).plot().figure.figure
        with write_whole(plot, inputs=inputs) as stream:
            figure.savefig(stream, format=kind, dpi=150)
        pyplot.close(figure)
        typer.echo(f"Wrote {plot}", err=True)
