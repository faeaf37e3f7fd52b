import hashlib
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from reported_cases import fitted, report_on, simulated

import pyrelr
from pyrelr.files import sha256_of
from pyrelr.model.evidence import lr_text
from pyrelr.report.checks import case_checks

CONTROL = np.array([[1.0, 2.1, 0.3], [1.4, 1.0, -0.5]])
RECOVERED = np.array([[0.2, 1.9, 0.9], [1.7, 2.6, 0.1]])


@pytest.fixture(scope="module")
def model():
    return fitted(simulated(60))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A case from files, weighed by a loaded model that `auto` chose."""
    folder, table = tmp_path_factory.mktemp("case"), simulated(41)
    table.loc[2, "x1"] = np.nan
    for name, rows in {"known": table[:-4], "a": table[-4:-2], "b": table[-2:]}.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    with pytest.warns(pyrelr.PyrelrWarning):
        model = pyrelr.fit(
            folder / "known.csv", source="item", variables="x1:x3", drop_incomplete=True, seed=7
        )
    model.save(folder / "model.json")
    return folder, pyrelr.load(folder / "model.json").compare(folder / "a.csv", folder / "b.csv")


def test_a_loaded_model_gives_the_whole_report(saved):
    folder, evidence = saved
    page, model = report_on(evidence, folder), evidence.case.model
    conclusion = page.text.split("The case against the background")[0]
    for words in (lr_text(evidence.log10_lr), evidence.verbal, "ENFSI", *evidence.notes):
        assert words in conclusion
    assert "not fit to report" not in page.text
    assert model.selection.reason in page.text
    for candidate in model.selection.candidates:
        assert float(page.row(candidate.method)[0]) == pytest.approx(candidate.cllr, rel=0.005)
    assert page.row("Classical kernel LR")[1] == f"{evidence.kernel_log10_lr:.4f}"
    assert "need not equal that of MVRA.density" in page.text
    assert "the model was chosen, and the calibration and bounds were learnt" in page.text
    for name in ("known.csv", "a.csv", "b.csv", "model.json"):
        assert ["SHA-256", sha256_of(folder / name)] in page.rows
    assert page.row("Incomplete rows") == [str(model.background.origin.dropped[0])]
    assert page.row("seed") == ["7"]
    assert [address[:22] for address in page.addresses] == ["data:image/png;base64,"] * 3


@pytest.mark.parametrize("name", ["known.csv", "a.csv", "b.csv", "model.json"])
def test_no_input_is_replaced(saved, name):
    folder, evidence = saved
    before = (folder / name).read_bytes()
    with pytest.raises(pyrelr.InputError, match="would replace the input"):
        pyrelr.write_report(evidence, folder / name)
    assert (folder / name).read_bytes() == before


def test_bad_arguments_are_refused(model, tmp_path):
    with pytest.raises(pyrelr.InputError, match="got Model"):
        pyrelr.write_report(model, tmp_path / "report.html")
    for path in (None, tmp_path, tmp_path / "absent" / "report.html"):
        with pytest.raises(pyrelr.InputError, match="Cannot write"):
            pyrelr.write_report(model.compare(CONTROL, RECOVERED), path)
    assert not list(tmp_path.iterdir())


def test_a_lower_bound_reads_in_the_right_direction(model, tmp_path):
    page = report_on(model.compare(CONTROL, RECOVERED + 40), tmp_path)
    size = lr_text(-model.bounds.lower)
    assert f"LR at most 1/{size}" in page.text
    assert f"at least {size} times as probable if the samples come from different" in page.text
    assert "support to the different-source proposition" in page.text
    assert page.row("The samples lie within")[0] == "Caution"
    assert "the model was chosen" not in page.text
    assert hashlib.sha256(CONTROL.tobytes()).hexdigest() in page.text


def test_an_uncalibrated_lr_is_disowned_before_it_is_given(tmp_path):
    raw = fitted(simulated(12), calibrate=False)
    text = report_on(raw.compare(CONTROL, RECOVERED), tmp_path).text
    assert text.index("this LR is not fit to report") < text.index("Raw LR =")
    assert "times as probable" not in text
    assert "the LR to report" not in text


def test_names_stay_text_in_any_plotting_style(tmp_path):
    names = {"x1": r"$\broken{$", "x2": "<b>鉛</b>", "x3": "{{ 7 * 7 }}" * 9}
    table = simulated(21).rename(columns=names)
    model = fitted(table[:-4], verbal_scale={1: "<i>some</i>"})
    evidence = model.compare(table[-4:-2].assign(item="<script>a</script>"), table[-2:])
    with mpl.rc_context({"text.usetex": True}):
        page = report_on(evidence, tmp_path)
    assert not page.tags & {"b", "i", "script"}
    for text in (*names.values(), "<script>a</script>", "<i>some</i>", "no citation"):
        assert text in page.text


def test_means_keep_the_digits_in_which_they_differ(tmp_path):
    table = simulated(30, p=1)
    model = fitted(table.assign(x1=1.518 + 2e-5 * table.x1), calibrate=False)
    page = report_on(model.compare([[1.518012]], [[1.518031]]), tmp_path)
    assert page.row("x1")[:2] == ["1.518012", "1.518031"]


def verdicts(model, control=CONTROL, recovered=RECOVERED, kind="Caution"):
    checks = case_checks(model.case(control, recovered))
    return [check.assumption for check in checks if check.verdict == kind]


def test_each_check_fires_alone(model):
    def changed(**fields):
        return replace(model, background=replace(model.background, **fields))

    checks = model.background.checks
    assert verdicts(model) == []
    with pytest.warns(pyrelr.PyrelrWarning):
        twice = verdicts(model, CONTROL, CONTROL)
    for found, words in (
        (twice, "used twice"),
        (verdicts(model, CONTROL + 40), "within the range"),
        (verdicts(model, CONTROL + np.array([[9], [-9]])), "usual measurement noise"),
        (verdicts(model, CONTROL[:1]), "as many replicates"),
        (verdicts(changed(held=1)), "Sources differ"),
        (verdicts(changed(checks=checks._replace(serial_z=6))), "independent"),
        (verdicts(changed(checks=checks._replace(noisy_share=0.1))), "describes"),
    ):
        assert len(found) == 1
        assert words in found[0]


def test_a_check_that_could_not_run_does_not_pass():
    model = fitted(simulated(30, replicates=2))
    model = replace(model, background=replace(model.background, fingerprints=frozenset()))
    unchecked = " ".join(verdicts(model, CONTROL[:1], RECOVERED[:1], "Not checked"))
    for words in ("usual measurement noise", "used twice", "independent", "relevant population"):
        assert words in unchecked
