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
