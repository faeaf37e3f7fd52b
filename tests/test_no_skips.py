"""With PYRELR_NO_SKIPS, as in CI, no test can be left out unseen."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def test_every_kind_of_skip_fails(tmp_path):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('absent')")
    (tmp_path / "test_fixture.py").write_text("def test_it(data_folder): pass")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | {"PYRELR_NO_SKIPS": "1", "PYRELR_DATA": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert " 2 errors " in done.stdout
