"""pyrelr likelihood, and the plots that it draws."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from pyrelr import InputError, fit_correlation, likelihood_3var, likelihood_demo
from pyrelr.cli.main import commands
from pyrelr.cli.messages import Messages
from pyrelr.datasets import attitude


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line=""):
        given = commands()[0].parse_args(["likelihood", *line.split()])
        given.run(given, Messages())
        return capsys.readouterr()

    return run


def test_default(run, tmp_path):
    result = run()
    for expected in ("deviance:     at (0.8, 0.4, 0.6)", "-LL -48.6087", "0.667154 0.912384"):
        assert expected in result.out
    assert result.err == "Wrote likelihood.png\n"
    assert (tmp_path / "likelihood.png").read_bytes().startswith(b"\x89PNG")


def test_constraints_and_no_plot(run, tmp_path):
    assert "13.12008 on 2 df" in run("--equal all --no-plot").out
    assert "5.81085 on 1 df" in run("--fixed rating~privileges=0 --no-plot").out
    assert not list(tmp_path.iterdir())


def test_a_negative_sample_gets_a_negative_grid(run):
    attitude().assign(rating=-attitude().rating).to_csv("data.csv", index=False)
    result = run("data.csv --variables rating,complaints --step 0.01 --plot curve.svg")
    assert "at (-0.83)" in result.out


def test_many_variables_with_names_that_look_like_mathematics(run):
    attitude().rename(columns={"rating": r"$\oops{$"}).to_csv("data.csv", index=False)
    result = run("data.csv --plot fit.pdf")
    assert "No grid" in result.err
    assert "critical~advance" in result.out


@pytest.mark.parametrize(
    ("plot", "message"), [("likelihood.png", "replace the input"), ("a.txt", "must end in")]
)
def test_refused_plots(run, tmp_path, plot, message):
    attitude().to_csv("likelihood.png", index=False)
    before = (tmp_path / "likelihood.png").read_bytes()
    with pytest.raises(InputError, match=message):
        run(f"likelihood.png --plot {plot}")
    assert (tmp_path / "likelihood.png").read_bytes() == before


@pytest.mark.parametrize("place", [Figure.add_subplot, lambda f: f.add_axes((0.1, 0.1, 0.8, 0.8))])
def test_grid_plots_show_both_scores(place):
    for result in (likelihood_demo(attitude(), variables=[1, 2]), likelihood_3var()):
        ax = place(Figure())
        assert result.plot(ax) is ax
        top, bottom = ax.figure.axes
        assert (top.get_ylabel(), bottom.get_ylabel()) == ("-LL", "Deviance")
        np.testing.assert_array_equal(top.lines[0].get_xydata(), next(iter(result)))
        np.testing.assert_array_equal(bottom.lines[0].get_ydata(), result.deviance)


def test_the_fits_plot_shows_its_intervals():
    fit = fit_correlation(attitude())
    segments = np.array(fit.plot(Figure().add_subplot()).collections[0].get_segments())
    np.testing.assert_array_equal(segments[:, :, 0], fit.table[["lower", "upper"]])
