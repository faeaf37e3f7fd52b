"""What a check against R found, summed up for each function."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pyrelr.harness.suite import Comparison

# A wrong constant fails hundreds of comparisons, and the first few tell the story.
FAILURES_SHOWN = 3


@dataclass(frozen=True)
class FunctionCheck:
    """Every comparison of one function."""

    name: str
    comparisons: tuple[Comparison, ...]

    @property
    def cases(self) -> int:
        return len({c.case for c in self.comparisons})

    @property
    def failures(self) -> list[Comparison]:
        return [c for c in self.comparisons if c.fails]

    @property
    def documented(self) -> Counter[str]:
        """The number of cases that show each documented difference."""
        shown = dict.fromkeys((c.documented, c.case) for c in self.comparisons if c.documented)
        return Counter(difference for difference, _ in shown)

    @property
    def largest(self) -> Comparison | None:
        """The comparison that uses most of its tolerance, documented differences aside."""
        # A figure says more than "not comparable", so long as it is the figure of a failure.
        measured = [c for c in self.failures if math.isfinite(c.difference)]
        return max(
            measured or [c for c in self.comparisons if not c.documented],
            key=lambda c: c.difference / c.tolerance if c.tolerance else c.difference,
            default=None,
        )

    @property
    def agrees(self) -> bool:
        """Nothing failed, and something agreed: documented differences alone prove nothing."""
        return not self.failures and any(c.agrees for c in self.comparisons)

    @property
    def row(self) -> tuple[str, ...]:
        """The function's line of the summary, under `COLUMNS`."""
        figures = ("", "", "")
        if (c := self.largest) and math.isfinite(c.difference):
            figures = (f"{c.difference:.1e}", f"{c.tolerance:.0e}", c.quantity)
        elif c:
            figures = ("not comparable", "", c.quantity)
        return (self.name, str(self.cases), *figures, "agrees" if self.agrees else "DIFFERS")


COLUMNS = ("function", "cases", "largest difference", "tolerance", "in", "verdict")


class File(NamedTuple):
    """A file that a check read."""

    name: str
    sha256: str | None  # None for a table passed in memory


@dataclass(frozen=True)
class ScriptCheck:
    """Every comparison of one script."""

    path: Path
    sha256: str
    is_reference: bool  # pyrelr's own R reference, not a user's script
    functions: tuple[FunctionCheck, ...]
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"pyrelr's own reference {self.path.name}" if self.is_reference else str(self.path)

    @property
    def agrees(self) -> bool:
        return bool(self.functions) and all(function.agrees for function in self.functions)

    def __str__(self) -> str:
        rows = [COLUMNS, *(function.row for function in self.functions)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [self.title, f"SHA-256 {self.sha256}", ""]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        documented = [
            f"  {function.name} ({cases} of {function.cases} cases). {difference}"
            for function in self.functions
            for difference, cases in function.documented.items()
        ]
        failures = []
        for function in self.functions:
            failures += [
                f"  {c.function}, {c.quantity} [{c.case}]: {c.detail}"
                for c in function.failures[:FAILURES_SHOWN]
            ]
            if (more := len(function.failures) - FAILURES_SHOWN) > 0:
                failures.append(f"  {function.name}: {more} more")
        notes = [f"  {note}" for note in self.notes]
        for heading, section in (
            ("Documented differences:", documented),
            ("Notes:", notes),
            ("Failures:", failures),
        ):
            lines += ["", heading, *section] if section else []
        return "\n".join(lines)


@dataclass(frozen=True, repr=False)
class CheckResult:
    """The result of `check_r`. Printing it gives what `pyrelr check-r` prints."""

    scripts: tuple[ScriptCheck, ...]
    data: File | None
    options: dict[str, str]  # how the data was read
    versions: dict[str, str]  # of R and rpy2

    @property
    def agrees(self) -> bool:
        return all(script.agrees for script in self.scripts)

    def __bool__(self) -> bool:
        # Otherwise `assert check_r(...)` would pass whatever was found.
        return self.agrees

    @property
    def verdict(self) -> str:
        """One sentence, which names each function that differs."""
        if self.agrees:
            return "pyrelr agrees with R, apart from the documented differences."
        names = [
            f"{', '.join(f.name for f in script.functions if not f.agrees)} ({script.path.name})"
            for script in self.scripts
            if not script.agrees
        ]
        return f"pyrelr does NOT agree with R: {'; '.join(names)}."

    def assert_agrees(self) -> None:
        """Raise an AssertionError, with the whole summary, unless every script agrees."""
        __tracebackhide__ = True
        if not self.agrees:
            raise AssertionError(f"{self.verdict}\n\n" + "\n\n".join(map(str, self.scripts)))

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.scripts), self.verdict])

    def __repr__(self) -> str:
        return f"<CheckResult: {self.verdict}>"
