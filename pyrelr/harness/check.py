"""Check R scripts against pyrelr."""

from pyrelr.harness.suite import Suite

# A script is checked by every suite that recognises it.
SUITES: tuple[Suite, ...] = ()
