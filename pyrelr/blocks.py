"""Work in blocks that fit the cache, on as many threads as NumPy's BLAS may use."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

# Numbers in a block that passes through several NumPy calls: half a megabyte.
CACHE_CELLS = 65_536

_holding_blas = threading.Lock()


def spans(count: int, most: int) -> list[slice]:
    """Cut `range(count)` into the fewest nearly equal slices of at most `most`."""
    parts = -(-count // max(most, 1))
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]


def for_each(work: Callable[[T], None], blocks: Sequence[T], *, cells: int) -> None:
    """Call `work` on every block: on threads, if the job's `cells` repay starting them.

    BLAS would spread only the matrix products. This spreads the `exp` and `log` around them too.
    """
    if len(blocks) < 2 or cells < 16 * CACHE_CELLS:
        for block in blocks:
            work(block)
        return
    from concurrent.futures import ThreadPoolExecutor

    with serial_blas() as threads:
        if threads == 1:
            return for_each(work, blocks, cells=0)
        pool = ThreadPoolExecutor(threads)
        try:
            list(pool.map(work, blocks))
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def serial_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield how many it had; 1 if another caller holds it."""
    if not _holding_blas.acquire(blocking=False):
        yield 1
        return
    try:
        blas = _blas("scipy.linalg" in sys.modules)
        threads = max((library["num_threads"] for library in blas.info()), default=1)
        with blas.limit(limits=1):
            yield threads
    finally:
        _holding_blas.release()


@cache
def _blas(with_scipy: bool) -> Any:
    """Finding the libraries is slow, so it is repeated only once SciPy has loaded its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
