"""The `pyrelr` program: its commands, and how it ends when something goes wrong."""

import os
import signal
import sys
import warnings
from typing import Annotated

import typer

import pyrelr
from pyrelr.cli import check_r, compare, demo, fit, likelihood, validate
from pyrelr.cli.messages import Messages
from pyrelr.errors import PyrelrError, PyrelrWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (demo, compare, fit, validate, likelihood, check_r):
    app.command(module.__name__.rpartition(".")[2].replace("_", "-"))(module.command)


def _version(asked: bool) -> None:
    if asked:
        print(f"pyrelr {pyrelr.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Likelihood ratios for forensic evidence. Start with: pyrelr demo"""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Expected failures end with one message, and no traceback."""
    messages = Messages()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", PyrelrWarning)
            warnings.showwarning = lambda message, *_, **__: messages.say("Warning", str(message))
            try:
                app(arguments, prog_name="pyrelr", obj=messages)
            finally:
                sys.stdout.flush()
    except PyrelrError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: there is not enough memory for this job. Try it on a part of the data.")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        # Python would otherwise try once more to flush what cannot be written, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1 if isinstance(error, BrokenPipeError) else f"Error: {error}.")
