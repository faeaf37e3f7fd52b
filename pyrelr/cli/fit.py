"""pyrelr fit"""

from pathlib import Path
from typing import Annotated

import typer

from pyrelr.cli import options
from pyrelr.errors import InputError


def command(
    context: typer.Context,
    background: Annotated[Path, typer.Argument(help="Measurements of known sources.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.json", help="Where to save the model.")
    ],
    source: options.Source = None,
    variables: options.Variables = None,
    method: options.Method = None,
    calibrate: options.Calibrate = None,
    replicate: options.Replicate = None,
    log10: options.Log10 = None,
    drop_incomplete: options.DropIncomplete = False,
    calibrator: options.Calibrator = None,
    estimator: options.Estimator = None,
    bandwidth: options.Bandwidth = None,
    verbal_scale: options.VerbalScale = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
) -> None:
    """Fit a model and save it, for use in pyrelr compare."""
    options.check_outputs([output], [background, verbal_scale])
    if output.suffix.lower() != ".json":
        raise InputError(f"A model's name must end in .json, by which it is known; got {output}.")
    model = options.fit_model(context, background)
    model.save(output)
    print(model)
    context.obj.say("Wrote", str(output))
