"""Rows that stand twice, within a table or in two. A measurement used twice inflates an LR."""

import numpy as np

from pyrelr.arrays import Bools
from pyrelr.errors import listed
from pyrelr.model.samples import Samples

# Equal rows mean a copy only if two replicates are this unlikely to be equal by chance.
CHANCE = 1e-6
SAMPLE_ROWS = 5000


def telling_rows(sources: Samples) -> frozenset[int]:
    """Return the fingerprints of a background's rows, or none if rows can be equal by chance."""
    groups, hashes = sources.groups, sources.fingerprints()
    distinct = list(dict(zip(hashes[:SAMPLE_ROWS], range(SAMPLE_ROWS), strict=False)).values())
    noise = np.abs(groups.residuals[groups.counts[groups.codes] > 1][:SAMPLE_ROWS])
    chance = 1.0
    for column, deviations in zip(sources.rows[distinct].T, noise.T, strict=True):
        gaps = np.diff(np.sort(column))
        steps, deviations = np.sort(gaps[gaps > 0]), np.sort(deviations[deviations > 0])
        if len(steps) and len(deviations):
            # Ties show that the values were rounded. Else the smallest gap bounds the rounding.
            step = steps[len(steps) // 2 if len(steps) < len(gaps) else 0]
            chance *= min(1.0, step / (5 * deviations[len(deviations) // 2]))
        if chance < CHANCE:
            return frozenset(hashes)
    return frozenset()


def second_copies(samples: Samples, anywhere: bool = False) -> Bools:
    """Return which rows repeat an earlier row of their own sample, or `anywhere` in the table."""
    labels = None if anywhere else samples.read and samples.read.source
    owners = labels.codes.tolist() if labels else [0] * len(samples.rows)
    keys = list(zip(owners, samples.fingerprints(), strict=True))
    first = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
    copies = np.ones(len(keys), dtype=bool)
    copies[list(first.values())] = False
    return copies


def rows_of(samples: Samples, chosen: Bools) -> str:
    """Name a table and some of its rows, as a message begins."""
    rows = [samples.row_number(index) for index in np.flatnonzero(chosen).tolist()]
    return f"{samples.origin.name}, row{'s' * (len(rows) > 1)} {listed(rows)}"


def among(samples: Samples, others: set[int] | frozenset[int]) -> Bools:
    """Return which rows have one of the fingerprints `others`."""
    return np.array([row in others for row in samples.fingerprints()])


def is_a_copy(first: Samples, second: Samples) -> bool:
    """Whether two tables hold the same rows, too many for chance however coarse they are."""
    alike = first.rows.shape == second.rows.shape and len(first.rows) > 2
    return alike and sorted(first.fingerprints()) == sorted(second.fingerprints())


def shared_rows(first: Samples, second: Samples, background: frozenset[int]) -> tuple[str, ...]:
    """Return a message for each kind of row that stands twice in a comparison."""
    found = []
    if background:
        one, two = set(first.fingerprints()), set(second.fingerprints())
        if not two.isdisjoint(one):
            found.append((second, among(second, one), first.origin.name))
        for samples, own in ((first, one), (second, two)):
            if not background.isdisjoint(own):
                found.append((samples, among(samples, background), "the background"))
            if len(own) < len(samples.rows) and (copies := second_copies(samples)).any():
                found.append((samples, copies, "an earlier row of that sample"))
    elif is_a_copy(first, second):
        found.append((second, np.ones(len(second.rows), dtype=bool), first.origin.name))
    return tuple(
        f"{rows_of(samples, rows)}: the same values stand in {where}. A measurement that is used "
        "twice inflates the LR."
        for samples, rows, where in found
    )


def screen(sources: Samples, drop: bool) -> tuple[Samples, frozenset[int], list[str]]:
    """Return a background, its telling rows, and notes on the rows that it repeats.

    With `drop`, copies within a source are left out: cross-validation would put one in each half.
    """
    telling, notes = telling_rows(sources), []
    if 0 < len(telling) < len(sources.rows):
        copies = second_copies(sources)
        if (shared := second_copies(sources, anywhere=True) & ~copies).any():
            notes.append(
                f"{rows_of(sources, shared)}: the same values stand under another source. If one "
                "source has two labels, give it one."
            )
        if copies.any():
            fate = "They are left out." if drop else "They make the noise look smaller than it is."
            notes.append(
                f"{rows_of(sources, copies)}: the same values stand earlier in that source. {fate}"
            )
            sources = sources.without_rows(copies) if drop else sources
    return sources, telling, notes
