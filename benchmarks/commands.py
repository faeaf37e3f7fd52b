"""Whole commands, start-up included."""

import subprocess
import sys
import tempfile
from pathlib import Path

from glass import COLUMNS, KERNEL, bare_product, enlarged, read
from timing import Row, best_time, race, timed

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
        return timed(lambda: run(sys.executable, "-c", code), 1)

    def ours(line, least=3):
        return timed(lambda: run(PYRELR, *line.split()), 1, least)

    training, triplo, duplo = map(read, ("training", "triplo", "duplo"))
    tables = {"b": training, "c": triplo, "r": duplo, "c1": triplo[:3], "r1": duplo[:2]}
    for m in (1000, 50_000):
        tables |= {f"c{m}": enlarged(triplo, m, 1), f"r{m}": enlarged(duplo, m, 2)}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    pyrelr.fit(training, **COLUMNS).save(folder / "default.json")
    pyrelr.fit(training, **KERNEL).save(folder / "kernel.json")

    yield race(
        "`pyrelr --help`", ours("--help"), "`import pandas`", python("import pandas"), at_least=1
    )
    lir = "importing lir's model", python("import lir.lrsystems.two_level")
    for name in ("kernel", "default"):
        seconds = ours(f"compare {name}.json c1.csv r1.csv")
        yield race(f"`compare`, one case, saved {name} model", seconds, *lir, at_least=2)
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
        yield race(work, ours(line, 2), *lir, rounds=1)

    search = "compare kernel.json c50000.csv r50000.csv --top 10 --format csv -o top.csv"
    peaks = []
    seconds = best_time(
        lambda: peaks.append(run(sys.executable, "-c", GAUGE, PYRELR, *search.split())), 0, 1
    )
    work = "`compare --top 10`, kernel, 50,000 x 50,000"
    yield Row(work, seconds, "the bare product", bare_product()() * 100)
    yield Row(f"{work}: memory", int(peaks[0]) * 1024e-6, "1 GB", 1000, at_most=1, unit="MB")
