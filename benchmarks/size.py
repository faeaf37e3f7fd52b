"""Time and memory at ten times the size of the NFI background, on simulated sources."""

import tempfile
from pathlib import Path

from simulated import Population
from timing import Row, best_time, peak_megabytes

import pyrelr


def jobs(m, report):
    population = Population("heavy-tailed", 10, seed=7)
    background, case = population.background(m), population.case(1)
    columns = {"source": "Item", "variables": population.variables}
    results = {}

    def fit():
        results["case"] = pyrelr.fit(background, **columns).compare(*case)

    def validate():
        results["validation"] = pyrelr.validate(background, **columns)

    return {
        "default `fit`": fit,
        "default `validate`": validate,
        "case report": lambda: pyrelr.write_report(results["case"], report),
        "validation report": lambda: pyrelr.write_report(results["validation"], report),
    }


def rows():
    with tempfile.TemporaryDirectory() as folder:
        small, large = (jobs(m, Path(folder, "report.html")) for m in (659, 6590))
        for name in small:
            small[name]()  # so that imports count on neither side
            for unit, gauge in (("s", lambda job: best_time(job, 0, 1)), ("MB", peak_megabytes)):
                ours, base = gauge(large[name]), gauge(small[name])
                yield Row(
                    f"{name}, 6,590 sources", ours, "659 sources", base, at_most=10, unit=unit
                )
