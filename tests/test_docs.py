"""Run every example in the manual, in a folder that holds the demo's files.

`pycon` blocks are doctests and `python` blocks are run; a page's blocks share their names. In
`console` blocks, each `$ pyrelr ...` is run, and what follows it is its standard output. The
examples that need R are run by tests/parity.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import pyrelr
from pyrelr.cli.demo import write_inputs
from pyrelr.cli.main import commands, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(pycon|python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(block, capsys):
    for command in block.replace("\\\n", "").split("$ pyrelr ")[1:]:
        line, _, expected = command.partition("\n")
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main(shlex.split(line))
        assert not end.value.code, line
        output = capsys.readouterr().out
        assert doctest.OutputChecker().check_output(expected, output, FLAGS), f"{line}\n{output}"


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=str)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_inputs(Path("pyrelr-demo"))
    names = {}
    for kind, block in BLOCK.findall(page.read_text("utf-8")):
        if kind == "console":
            run_console(block, capsys)
        elif kind == "python":
            exec(block, names)
        else:
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, None)
            report = []
            runner = doctest.DocTestRunner(optionflags=FLAGS)
            assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(
                report
            )
            names = test.globs


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=str)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_reference_names_every_public_name_and_option():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    options = re.findall(r"--[a-z0-9-]+", " ".join(one.format_usage() for one in commands()[1]))
    assert [name for name in (*pyrelr.__all__, *options) if name not in reference] == []
