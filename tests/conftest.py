"""Settings and real data for every test."""

import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=1000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


def refuse_skip(report):
    if report.skipped and os.environ.get("PYRELR_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"PYRELR_NO_SKIPS is set, but this was skipped: {report.longrepr}"
        # pytest would not count a failure that still bears the mark of an expected one.
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return refuse_skip((yield))


def folder_from(variable, holds):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to the folder that holds {holds}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def data_folder():
    return folder_from("PYRELR_DATA", "the real data sets")


@pytest.fixture(scope="session")
def originals_folder():
    return folder_from("PYRELR_ORIGINALS", "the original R scripts")


@pytest.fixture(scope="session")
def nfi(data_folder):
    """The NFI glass by file name: training, triplo and duplo."""
    return {
        name: pd.read_csv(data_folder / "nfi_glass" / f"{name}.csv")
        for name in ("training", "triplo", "duplo")
    }


@pytest.fixture(scope="session")
def zadora(data_folder):
    return pd.read_csv(data_folder / "zadora_glass" / "glass.csv")


@pytest.fixture(scope="session")
def vowels(data_folder):
    return pd.read_csv(data_folder / "vowels" / "pb52.csv")
