"""`pyrelr check-r` as a user runs it, and the examples of its page in the docs."""

import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from pyrelr.files import sha256_of
from pyrelr.harness.session import REFERENCE_FOLDER, r_versions

pytestmark = pytest.mark.r

PAGE = Path(__file__).parents[2] / "docs" / "checking-against-r.md"


def run(line):
    program, *arguments = shlex.split(line)
    command = [Path(sysconfig.get_path("scripts"), program), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def script(tmp_path, monkeypatch):
    """R/mvra.R in the working folder: a copy of the reference, as a laboratory's own."""
    monkeypatch.chdir(tmp_path)
    Path("R").mkdir()
    return Path(shutil.copy(REFERENCE_FOLDER / "mvra.R", "R"))


def test_the_examples_in_the_docs(script):
    [commands] = blocks("sh")
    for line in commands.splitlines():
        done = run(line)
        assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"^MVRA.density +\d+ +\S+e-1\d +1e-09 .* agrees$", done.stdout, re.M)
    assert "background.csv: " in done.stdout

    page = Path("check.html").read_text(encoding="utf-8")
    for fact in ("pyrelr agrees with R", sha256_of(script), *r_versions().values(), "Underflow"):
        assert fact in page

    [code] = blocks("py")
    names = {}
    exec(code, names)
    names["test_pyrelr_agrees_with_our_script"]()


def test_a_changed_constant_fails_and_names_the_function(script):
    script.write_text(script.read_text().replace("(4 / (", "(4.001 / ("))
    done = run("pyrelr check-r R/mvra.R --report check.html")
    verdict = "pyrelr does NOT agree with R: calculate.h.opt (mvra.R)."
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, verdict)
    assert verdict in Path("check.html").read_text(encoding="utf-8")


def test_the_report_never_replaces_the_script(script):
    before = script.read_bytes()
    done = run("pyrelr check-r R/mvra.R --report R/mvra.R")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    assert script.read_bytes() == before
