import base64
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from pyrelr import InputError
from pyrelr.harness.result import COLUMNS, CheckResult, File, FunctionCheck, ScriptCheck
from pyrelr.harness.suite import Comparison
from pyrelr.report.page import _image, render_page, write_page

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def values():
    found = (
        Comparison(MARKUP, MARKUP, MARKUP, detail=MARKUP),
        Comparison(MARKUP, MARKUP, MARKUP, detail=MARKUP, documented=MARKUP),
    )
    script = ScriptCheck(Path("<b>.R"), "0", False, (FunctionCheck(MARKUP, found),), (MARKUP,))
    result = CheckResult((script,), File(MARKUP, None), {"Variables": MARKUP}, {})
    return {"result": result, "columns": COLUMNS}


def test_text_stays_text_and_nothing_is_fetched(values):
    page = render_page("check_r.html", **values)
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search("<script|<b>|<link|https?:", page)


def test_the_page_lists_versions(values):
    page = render_page("check_r.html", versions={"R": "4.5.3"}, **values)
    assert f"numpy</th><td>{np.__version__}<" in page
    assert "R</th><td>4.5.3<" in page


def test_a_figure_is_embedded_as_png():
    figure = Figure(figsize=(1, 1))
    figure.subplots()
    kind, data = _image(figure).split(",")
    assert kind == "data:image/png;base64"
    assert base64.b64decode(data).startswith(b"\x89PNG")


def test_a_page_never_replaces_an_input(values, tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("kept")
    with pytest.raises(InputError):
        write_page(path, "check_r.html", inputs=[path], **values)
    assert path.read_text() == "kept"
