"""A validation on a local Dask cluster: the same scores as on one worker."""

import dask
import joblib
from dask.distributed import Client
from simulated import Population
from timing import Row, best_time

import pyrelr


def rows():
    population = Population("heavy-tailed", 10, seed=7)
    background, scores = population.background(659), []

    def validate(**options):
        columns = {"source": "Item", "variables": population.variables}
        scores.append(pyrelr.validate(background, **columns, folds=6, **options).scores)

    alone = best_time(lambda: validate(workers=1), least=1)
    with (
        # By default Dask hands freed memory back at once, which halves the speed of NumPy.
        dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}),
        Client(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as client,
        joblib.parallel_config("dask"),
    ):
        spread = best_time(validate, least=2)  # the first run also starts the workers
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(done.values()), "a worker had nothing to do"
    assert scores[0].equals(scores[-1]), "the cluster gave other scores"
    yield Row("`validate` on 2 Dask workers, equal scores", spread, "one worker", alone)
