"""The options that several commands share, and their meaning in Python."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from pyrelr.errors import InputError

if TYPE_CHECKING:
    from pyrelr.model.model import Model

METHOD_HELP = "auto (the default), kernel, normal, mixture or warped-mixture."
VARIABLES_HELP = "The measured columns: a,b,c or first:last."

Source = Annotated[
    str | None, Option(metavar="COLUMN", help="The column that names each row's source.")
]
Variables = Annotated[str | None, Option(metavar="COLUMNS", help=VARIABLES_HELP)]
Method = Annotated[str | None, Option(metavar="NAME", help=METHOD_HELP)]
Calibrate = Annotated[
    bool | None,
    Option("--calibrate/--no-calibrate", help="Calibrate and bound the LR (the default), or not."),
]
Replicate = Annotated[
    str | None,
    Option(metavar="COLUMN", help="A column of fragments, whose rows are averaged first."),
]
Log10 = Annotated[bool | None, Option("--log10", help="Take log10 of every measurement.")]
DropIncomplete = Annotated[
    bool, Option("--drop-incomplete", help="Drop and list the rows that lack a measurement.")
]
Calibrator = Annotated[
    str | None, Option(metavar="NAME", help="logistic (the default), pav or bi-gaussian.")
]
Estimator = Annotated[
    str | None,
    Option(metavar="NAME", help="reml (the default), or weighted as in R's two.level.components."),
]
Bandwidth = Annotated[float | None, Option(metavar="H", help="The kernel method's bandwidth.")]
VerbalScale = Annotated[
    Path | None,
    Option(metavar="FILE", help="Your own verbal scale: a table with the columns lr and words."),
]
Seed = Annotated[int | None, Option(metavar="N", help="The seed of the folds; 0 by default.")]
Workers = Annotated[int | None, Option(metavar="N", help="How many tasks run at once.")]
Format = Annotated[str, Option("--format", metavar="NAME", help="table, csv or json.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")]

# Fixed when a model is fitted, and saved with it.
SAVED = (
    *("source", "variables", "method", "calibrate", "replicate", "log10", "calibrator"),
    *("estimator", "bandwidth", "verbal_scale", "seed"),
)
FORMATS = ("table", "csv", "json")


def given(context: Context, names: tuple[str, ...]) -> dict[str, Any]:
    """Return those of the options `names` that the user gave; Python has the defaults."""
    values = ((name, context.params.get(name)) for name in names)
    return {name: value for name, value in values if value not in (None, (), [])}


def fit_arguments(context: Context) -> dict[str, Any]:
    """Return the options as arguments of `fit` or `validate`."""
    arguments = given(context, (*SAVED, "drop_incomplete", "workers"))
    if missing := [f"--{name}" for name in ("source", "variables") if name not in arguments]:
        raise InputError(
            f"Give {' and '.join(missing)}, as in: --source Item --variables K39:Pb208. Columns "
            "are never guessed, since a row counter would pass for a measurement."
        )
    return arguments


def fit_model(context: Context, background: Path) -> "Model":
    """Fit the model that the options describe."""
    from pyrelr.model.fitting import fit

    arguments = fit_arguments(context)
    if "verbal_scale" in arguments:
        arguments["verbal_scale"] = _read_scale(Path(arguments["verbal_scale"]))
    return fit(background, **arguments)


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse, before any long work, outputs that would replace an input or each other."""
    from pyrelr.files import check_output

    targets = [path for path in outputs if path]
    for path in targets:
        check_output(path, [path for path in inputs if path])
    if len({path.resolve() for path in targets}) < len(targets):
        raise InputError("Two outputs have the same name. Give each its own file.")


def _read_scale(path: Path) -> Any:
    from pyrelr.evaluation import verbal
    from pyrelr.tables.measurements import select
    from pyrelr.tables.table import as_table

    read = select(as_table(path, "verbal scale"), ["lr"], source="words")
    assert read.source
    steps = sorted(zip(read.values[:, 0].tolist(), read.source.to_array(), strict=True))
    thresholds, words = zip(*steps, strict=True)
    return verbal.VerbalScale(thresholds, words, f"The laboratory's own scale, from {path.name}")
