"""Run R scripts beside pyrelr, and compare what they compute. Needs R and rpy2.

In your own test suite::

    def test_pyrelr_agrees_with_our_script():
        check_r("R/mvra.R", data="glass.csv", source="Item", variables="K39:Pb208").assert_agrees()
"""

from pyrelr.harness.check import check_r
from pyrelr.harness.result import CheckResult
from pyrelr.harness.session import RUnavailableError

__all__ = ["CheckResult", "RUnavailableError", "check_r"]
