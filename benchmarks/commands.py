"""Whole commands, start-up included."""

import subprocess
import sys
import tempfile
from pathlib import Path

from glass import COLUMNS, KERNEL, enlarged, read
from timing import Row, best_time

import pyrelr

PYRELR = str(Path(sys.executable).with_name("pyrelr"))
# A child inherits its parent's peak memory, so a small process stands between.
GAUGE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        yield from _rows(Path(folder))


def _rows(folder):
    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout

    def python(code):
        return best_time(lambda: run(sys.executable, "-c", code), 3)

    def ours(line, seconds=3, least=3):
        return best_time(lambda: run(PYRELR, *line.split()), seconds, least)

    training, triplo, duplo = map(read, ("training", "triplo", "duplo"))
    tables = {"b": training, "c": triplo, "r": duplo, "c1": triplo[:3], "r1": duplo[:2]}
    for m in (1000, 50_000):
        tables |= {f"c{m}": enlarged(triplo, m, 1), f"r{m}": enlarged(duplo, m, 2)}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    pyrelr.fit(training, **COLUMNS).save(folder / "default.json")
    pyrelr.fit(training, **KERNEL).save(folder / "kernel.json")

    yield Row("`pyrelr --help`", ours("--help"), "`import pandas`", python("import pandas"), 1)
    lir = "importing lir's model", python("import lir.lrsystems.two_level")
    for name in ("kernel", "default"):
        seconds = ours(f"compare {name}.json c1.csv r1.csv")
        yield Row(f"`compare`, one case, saved {name} model", seconds, *lir, 2)
    columns = "--source Item --variables K39:Pb208"
    kernel = f"{columns} --method kernel --no-calibrate"
    for work, line in {
        "`compare`, kernel, triplo x duplo": f"compare b.csv c.csv r.csv {kernel} --format csv",
        "`compare`, a million rows of CSV": "compare kernel.json c1000.csv r1000.csv --format csv",
        "`compare --report`, one case": "compare default.json c1.csv r1.csv --report case.html",
        "`fit`, default": f"fit b.csv {columns} -o new.json",
        "`validate`, default": f"validate b.csv {columns}",
        "`likelihood`": "likelihood",
        "`demo`": "demo",
    }.items():
        yield Row(work, ours(line, 1, 2), *lir)

    search = "compare kernel.json c50000.csv r50000.csv --top 10 --format csv -o top.csv"
    peaks = []
    seconds = best_time(
        lambda: peaks.append(run(sys.executable, "-c", GAUGE, PYRELR, *search.split())), 0, 1
    )
    work = "`compare --top 10`, kernel, 50,000 x 50,000"
    yield Row(work, seconds, "the bare product", _bare_product() * 100)
    yield Row(f"{work}: memory", int(peaks[0]) * 1024e-6, "1 GB", 1000, at_most=1, unit="MB")


def _bare_product():
    import numpy as np

    left, right = np.random.default_rng(0).random((2, 5000, 659))
    return best_time(lambda: left @ right.T)
