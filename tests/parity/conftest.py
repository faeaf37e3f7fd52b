"""The R scripts. With no R these tests fail and say how to get it; they are never skipped."""

import pytest

from pyrelr.harness.session import REFERENCE_FOLDER, Script


@pytest.fixture(scope="session", params=["original", "reference"])
def mvra_path(request):
    """Lucy's mvra.R, then our own."""
    if request.param == "reference":
        return REFERENCE_FOLDER / "mvra.R"
    return request.getfixturevalue("originals_folder") / "mvra.R"


@pytest.fixture(scope="session")
def mvra_script(mvra_path):
    return Script(mvra_path)


@pytest.fixture(scope="session")
def original_mvra(originals_folder):
    return Script(originals_folder / "mvra.R")
