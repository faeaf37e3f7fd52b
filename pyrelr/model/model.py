"""A fitted model, and the comparisons that it makes."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pyrelr import __version__
from pyrelr.arrays import Floats, as_count
from pyrelr.core.components import optimal_bandwidth
from pyrelr.core.two_level import TwoLevel
from pyrelr.errors import InputError, PyrelrWarning
from pyrelr.evaluation.bounds import Bounds
from pyrelr.evaluation.verbal import VerbalScale
from pyrelr.files import PathLike
from pyrelr.model import comparing
from pyrelr.model.background import Background
from pyrelr.model.case import Case
from pyrelr.model.evidence import Evidence, EvidenceTable
from pyrelr.model.repeats import shared_rows
from pyrelr.model.samples import Columns, Origin, Samples
from pyrelr.model.storage import read_model, write_model
from pyrelr.model.system import Selection, System
from pyrelr.model.training import Settings

POOLED_ROWS = 20  # more than a case usually has


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A two-level model, made by `pyrelr.fit` or `pyrelr.load`.

    A sample is a DataFrame, a mapping of columns or the path of a file, whose variables are found
    by name; or an array (replicates, variables) in the order of `variables`.
    """

    columns: Columns
    settings: Settings
    background: Background
    system: System
    verbal_scale: VerbalScale
    fitted_by: str = f"pyrelr {__version__}"
    file: Origin | None = None  # that it was loaded from

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables."""
        return self.columns.variables

    @property
    def method(self) -> str:
        """The model in use. `selection` says why."""
        return self.system.selection.method

    @property
    def selection(self) -> Selection:
        """The model in use, the reason for it, and each candidate's cross-validated Cllr."""
        return self.system.selection

    @property
    def U(self) -> Floats:
        """The pooled covariance within sources, (p, p)."""
        return self.background.estimate.U.copy()

    @property
    def C(self) -> Floats:
        """The covariance between sources, (p, p)."""
        return self.background.estimate.C.copy()

    @property
    def mean(self) -> Floats:
        """The mean of the sources, (p,)."""
        return self.background.estimate.mean.copy()

    @property
    def bandwidth(self) -> float:
        """The h of the kernel model."""
        return self.settings.bandwidth or optimal_bandwidth(*self.background.means.shape)

    @property
    def bounds(self) -> Bounds | None:
        """The lowest and highest log10 LR that is reported; None without calibration."""
        return self.system.calibration and self.system.calibration.bounds

    @property
    def notes(self) -> tuple[str, ...]:
        """What the checks on the background found."""
        return self.background.notes

    def compare(self, control: Any, recovered: Any, *, drop_incomplete: bool = False) -> Evidence:
        """Weigh one control sample against one recovered sample."""
        return comparing.one(self.case(control, recovered, drop_incomplete))

    def compare_all(
        self, controls: Any, recovereds: Any, *, drop_incomplete: bool = False
    ) -> EvidenceTable:
        """Weigh every control sample against every recovered sample."""
        return comparing.every(self.case(controls, recovereds, drop_incomplete))

    def compare_matched(
        self, controls: Any, recovereds: Any, *, drop_incomplete: bool = False
    ) -> EvidenceTable:
        """Weigh each control sample against the recovered sample that has its label."""
        return comparing.matched(self.case(controls, recovereds, drop_incomplete))

    def search(
        self, controls: Any, recovereds: Any, *, top: int = 10, drop_incomplete: bool = False
    ) -> EvidenceTable:
        """Find each recovered sample's `top` controls, best first, without holding all pairs."""
        top = as_count(top, "top")
        return comparing.best(self.case(controls, recovereds, drop_incomplete), top)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, whole or not at all. `pyrelr.load` reads it."""
        write_model(path, self)

    def case(self, controls: Any, recovereds: Any, drop_incomplete: bool = False) -> Case:
        """Read both sides of a comparison, and warn of rows that stand in it twice."""
        first = self.columns.samples(controls, "control", drop_incomplete)
        second = self.columns.samples(recovereds, "recovered", drop_incomplete)
        for samples in (first, second):
            if len(samples.rows) > POOLED_ROWS and not samples.labelled:
                self._refuse_many_sources(samples)
        repeats = shared_rows(first, second, self.background.fingerprints)
        for message in repeats:
            warnings.warn(message, PyrelrWarning, stacklevel=3)
        return Case(self, first, second, repeats)

    def _refuse_many_sources(self, samples: Samples) -> None:
        """A table whose source column has another name must not pass for one sample."""
        large = samples.groups.counts[0] > 3 * self.background.counts.max()
        if large and self.background.noisy(samples.groups)[0]:
            raise InputError(
                f"{samples.origin.name} has no column {self.columns.source!r}, so it would be one "
                f"sample. But its {len(samples.rows):,} rows differ too much for that. Add the "
                "column, even if they do have one source."
            )

    @cached_property
    def kernel(self) -> TwoLevel:
        """Aitken and Lucy's kernel model of the same background."""
        recipe = self.settings.recipe("kernel", self.variables)
        return recipe.classical(self.background.estimate, self.background.means)

    def __repr__(self) -> str:
        m, p = self.background.means.shape
        lines = [
            f"{self.method.capitalize()} model of {m:,} sources and {p} variable{'s' * (p > 1)}."
        ]
        if self.settings.method == "auto":
            lines.append(self.selection.reason)
        if self.bounds is None:
            lines.append("Not calibrated.")
        else:
            lines.append(
                "Calibrated; log10 LR is bounded to {:z.2f} .. {:z.2f}.".format(*self.bounds)
            )
        return "\n".join(lines)


def load(path: PathLike) -> Model:
    """Read a model that `Model.save` or `pyrelr fit` wrote."""
    return Model(**read_model(path))
