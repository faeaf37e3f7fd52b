"""What every report shares: the templates, the record of versions, and embedded figures.

A report is a template in ``templates/`` that extends ``base.html`` and fills its blocks `title`
and `content`. Every value is escaped. ``parts.html`` has macros for tables and figures.
"""

import base64
import importlib.metadata
import io
import os
import platform
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import jinja2

import pyrelr
from pyrelr.files import write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The libraries that a number passes through.
LIBRARIES = ("numpy", "scipy", "pandas")


def render_page(template: str, /, *, versions: Mapping[str, str] = {}, **values: Any) -> str:
    """Return the page of `template`. `versions` adds rows to the table of software."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pyrelr.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["image"] = _image
    software = {
        "pyrelr": pyrelr.__version__,
        **versions,
        "Python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in LIBRARIES},
        "System": f"{platform.system()} {platform.machine()}",
    }
    made = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    return environment.get_template(template).render(values, software=software, made=made)


def write_page(
    path: str | os.PathLike[str],
    template: str,
    /,
    *,
    inputs: Iterable[str | os.PathLike[str]] = (),
    **values: Any,
) -> None:
    """Write the page of `template` whole or not at all, and never over one of `inputs`."""
    # A file's name need not be valid Unicode.
    page = render_page(template, **values).encode(errors="backslashreplace")
    with write_whole(path, inputs=list(inputs)) as stream:
        stream.write(page)


def _image(figure: "Figure") -> str:
    """Return a figure as an address for an <img>: it prints sharply, and can run no script."""
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=200, bbox_inches="tight", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()
