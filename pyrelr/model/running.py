"""Run independent tasks through joblib, with a progress bar."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from pyrelr.arrays import as_count, as_flag
from pyrelr.blocks import serial_blas

T = TypeVar("T")

# NumPy holds the interpreter's lock between its calls, so more threads gain nothing.
MOST_THREADS = 4


class Runner(NamedTuple):
    """`workers` is 1 for this thread alone, or None to follow `joblib.parallel_config`."""

    workers: int | None = 1
    progress: bool = False

    @classmethod
    def checked(cls, workers: Any, progress: bool) -> "Runner":
        """Return the runner that a caller's arguments ask for."""
        workers = None if workers is None else as_count(workers, "workers", 1, 10_000)
        return cls(workers, as_flag(progress, "progress"))

    def __call__(self, tasks: Sequence[Callable[[], T]], label: str) -> list[T]:
        """Return the results of `tasks`, in their order."""
        with serial_blas():
            results = self._results(tasks)
            if self.progress and (sys.stderr.isatty() or "ipykernel" in sys.modules):
                from rich.console import Console
                from rich.progress import track

                console = Console(stderr=True)
                results = track(results, label, len(tasks), console=console, transient=True)
            return list(results)

    def _results(self, tasks: Sequence[Callable[[], T]]) -> Iterable[T]:
        if self.workers == 1:
            return (task() for task in tasks)
        import joblib

        configured = joblib.parallel.get_active_backend()[1]
        backend = joblib.parallel.get_active_backend(prefer="threads")[0]
        on_threads = isinstance(backend, joblib.parallel.ThreadingBackend)
        everything = min(joblib.cpu_count(), MOST_THREADS) if on_threads else -1
        workers = self.workers or configured or everything
        parallel = joblib.Parallel(workers, prefer="threads", return_as="generator")
        return parallel(joblib.delayed(_alone)(task) for task in tasks)


def _alone(task: Callable[[], Any]) -> Any:
    """BLAS rounds differently on more threads, and results must not depend on the workers."""
    with serial_blas():
        return task()
