"""A case drawn against its background.

The module is not called `case`: importing it would then hide the function of that name.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy.special import fdtri

from pyrelr.arrays import Floats, Ints
from pyrelr.core.basis import whitener
from pyrelr.errors import InputError
from pyrelr.model.background import Background
from pyrelr.model.case import Case
from pyrelr.model.evidence import Evidence
from pyrelr.plots.canvas import BLUE, ORANGE, axes_or_new

NOISE_SHARE = 0.99  # of same-source pairs that fall in the band of measurement noise
BAND = "#cfe8dc"
CURVE_POINTS, DOTS = 400, 20
# Values past these edges, in standard deviations and standard errors, are drawn at the edge.
RARITY_EDGE, DIFFERENCE_EDGE = 4, 8
BINS, LONGEST_NAME = 80, 24


class Pair(NamedTuple):
    """The means (p,) of a control and a recovered sample, and their background."""

    background: Background
    control: Floats
    recovered: Floats
    noise: float  # the covariance of their difference, if they have one source, is this times U

    @classmethod
    def of(cls, case: Case, control: int = 0, recovered: int = 0) -> "Pair":
        """Return the pair of the samples in these places."""
        first, second = case.controls.groups, case.recovereds.groups
        noise = float(1 / first.counts[control] + 1 / second.counts[recovered])
        return cls(case.model.background, first.means[control], second.means[recovered], noise)

    def distances(self, means: Floats, centre: Floats) -> Floats:
        """Return how far `means` (..., p) are from `centre`. Noise alone gives about 1."""
        steps = (means - centre) @ whitener(self.background.usual.U)
        return np.hypot.reduce(np.abs(steps), axis=-1) / math.sqrt(self.noise * len(centre))

    @property
    def apart(self) -> float:
        """The distance between the two samples."""
        return float(self.distances(self.recovered, self.control))

    @property
    def noise_reach(self) -> float:
        """The distance that `NOISE_SHARE` of same-source pairs stay within, with Gaussian noise."""
        return self.reach_in(len(self.control))

    def reach_in(self, p: int) -> float:
        """Return `noise_reach` for p of the variables.

        U is an estimate, so this is Hotelling's limit: with many variables and few sources,
        most same-source pairs would pass the chi-square limit.
        """
        freedom = int((self.background.counts - 1).sum())
        left = max(freedom - p, 0) + 1
        return math.sqrt(freedom / left * fdtri(p, left, NOISE_SHARE))

    @property
    def errors(self) -> Floats:
        """The standard errors (p,) of the difference between the samples."""
        return np.sqrt(self.noise * self.background.usual.U.diagonal())

    @property
    def differences(self) -> Floats:
        """Recovered less control (p,), in standard errors."""
        return (self.recovered - self.control) / self.errors


def case(evidence: Evidence, ax: Axes | None = None) -> Axes:
    """Draw how close the two samples are, and how many background sources are as close.

    Distance is Mahalanobis's, over all variables, in units of the pooled measurement noise. The
    farther to the right the curves begin, the rarer the samples are.
    """
    if not isinstance(evidence, Evidence):
        raise InputError(
            f"evidence must be the result of Model.compare; got {type(evidence).__name__}."
        )
    return draw_distances(Pair.of(evidence.case), axes_or_new(ax))


def draw_distances(pair: Pair, ax: Axes) -> Axes:
    """Draw the number of background sources within each distance of either sample."""
    m = len(pair.background.means)
    ranks = np.unique(np.geomspace(1, m, CURVE_POINTS).round().astype(int))
    floor, farthest = 0.6, max(pair.apart, pair.noise_reach)
    ax.axvspan(0, pair.noise_reach, color=BAND, label=f"Noise alone ({NOISE_SHARE:.0%} of pairs)")
    ax.axvline(pair.apart, color="black", linewidth=2, label="Between the two samples")
    for role, centre, colour, marker, dashes in (
        ("control", pair.control, BLUE, "o", "-"),
        ("recovered", pair.recovered, ORANGE, "x", "--"),
    ):
        reach = np.sort(pair.distances(pair.background.means, centre))[ranks - 1]
        farthest = max(farthest, reach[-1])
        ax.step(
            np.append(reach[0], reach),
            np.append(floor, ranks),
            marker + dashes,
            color=colour,
            where="post",
            markevery=slice(1, DOTS + 1),
            markersize=4,
            label=f"Sources near the {role}",
        )
    ax.set_xscale("asinh", linear_width=1)
    ax.set_yscale("log")
    for axis, ticks in ((ax.xaxis, [0, *_round_numbers(farthest)]), (ax.yaxis, _round_numbers(m))):
        axis.set_ticks(ticks, [f"{tick:,.5g}" for tick in ticks])
        axis.set_ticks([], minor=True)
    ax.set(xlim=(-0.05, 1.2 * farthest), xlabel="Distance, in units of measurement noise")
    # The headroom holds the legend.
    ax.set(ylim=(floor, m * (m / floor) ** 0.3), ylabel="Background sources this close")
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    ax.legend(loc="upper center", ncols=2, fontsize="small", framealpha=1, borderaxespad=0.2)
    return ax


def draw_rarity(pair: Pair, shown: Ints, names: tuple[str, ...], ax: Axes) -> Axes:
    """Draw both samples on the background's distribution of each of the `shown` variables."""
    U, C, mean = pair.background.usual
    spread = np.sqrt(C.diagonal() + U.diagonal() * np.mean(1 / pair.background.counts))
    sources, control, recovered = (
        ((values - mean) / spread)[..., shown].clip(-RARITY_EDGE, RARITY_EDGE)
        for values in (pair.background.means, pair.control, pair.recovered)
    )
    for row, values in enumerate(sources.T):
        counts, edges = np.histogram(values, BINS, (-RARITY_EDGE, RARITY_EDGE))
        # The square root keeps a lone source visible beside thousands.
        heights = 0.85 * np.sqrt(counts / counts.max())
        ax.stairs(row + 0.4 - heights, edges, baseline=row + 0.4, fill=True, color="0.8")
    rows = np.arange(len(shown))
    marks: dict[str, Any] = {"linestyle": "none", "markersize": 6, "markeredgewidth": 1.3}
    ax.plot(control, rows, marker="o", color=BLUE, fillstyle="none", label="Control", **marks)
    ax.plot(recovered, rows, marker="x", color=ORANGE, label="Recovered", **marks)
    ax.set_yticks(rows, [_short(names[index]) for index in shown], parse_math=False, usetex=False)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    _edged_axis(ax, RARITY_EDGE, "Standard deviations from the background's mean")
    return ax


def draw_differences(pair: Pair, shown: Ints, ax: Axes) -> Axes:
    """Draw the difference in each of the `shown` variables against its measurement noise."""
    reach = pair.reach_in(1)
    differences = pair.differences[shown].clip(-DIFFERENCE_EDGE, DIFFERENCE_EDGE)
    ax.axvspan(-reach, reach, color=BAND, label=f"Noise alone ({NOISE_SHARE:.0%} of pairs)")
    ax.hlines(np.arange(len(shown)), 0, differences, color="black", linewidth=1)
    ax.plot(differences, np.arange(len(shown)), "o", color="black", markersize=4)
    ax.axvline(0, color="0.45", linewidth=0.8)
    _edged_axis(ax, DIFFERENCE_EDGE, "Difference, in standard errors")
    return ax


def _edged_axis(ax: Axes, edge: int, title: str) -> None:
    ticks = [-edge, -edge // 2, 0, edge // 2, edge]
    labels = [f"≤{-edge}", *map(str, ticks[1:-1]), f"≥{edge}"]
    ax.set_xticks(ticks, [label.replace("-", "\N{MINUS SIGN}") for label in labels])
    ax.set(xlim=(-1.06 * edge, 1.06 * edge), xlabel=title)


def _round_numbers(largest: float) -> list[float]:
    """Return a few round numbers from 1 to `largest`, evenly spread on a log scale."""
    decades = int(math.log10(max(largest, 1)))
    steps = (1, 2, 5) if decades < 3 else (1,)
    powers = range(0, decades + 1, 1 + decades // 5)
    return [x for power in powers for step in steps if (x := step * 10.0**power) <= largest]


def _short(name: str) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
