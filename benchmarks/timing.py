"""What every benchmark shares: a timer, a gauge of memory, and one row of the printed table."""

import time
import tracemalloc
from typing import NamedTuple


class Row(NamedTuple):
    """One ratio, with both of its sides measured in this run."""

    work: str
    ours: float
    peer: str
    theirs: float
    at_least: float | None = None  # target for theirs / ours
    at_most: float | None = None  # target for ours / theirs
    unit: str = "s"


def best_time(work, seconds=1.0, least=3):
    """Return the shortest of repeated runs of `work`: the one that was least disturbed."""
    times = []
    while len(times) < least or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(work):
    """Return the most memory that Python and NumPy held for `work` at one time."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def race(work, ours, peer, theirs, rounds=3, **target):
    """Return the Row of two functions that each give a time.

    They take turns, because a shared machine's speed drifts.
    """
    times = [(ours(), theirs()) for _ in range(rounds)]
    mine, other = map(min, zip(*times, strict=True))
    return Row(work, mine, peer, other, **target)


def timed(work, seconds=0.5, least=3):
    """Return a function that gives the best time of `work`."""
    return lambda: best_time(work, seconds, least)
