"""Print the tables of docs/accuracy.md: Cllr on test sources that no fit has seen.

    python benchmarks/accuracy.py [real] [simulated]

PYRELR_DATA names the folder of the real data sets.
"""

import itertools
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from simulated import KINDS, Population

import pyrelr

METHODS = ("normal", "kernel", "mixture", "warped-mixture", "auto")
SIZES, DIMENSIONS = (20, 100, 1000, 5000), (1, 3, 10, 30)


def assess(background, controls, recovereds, method, **columns):
    """Return the model in use, and the Cllr of its raw and of its reported LRs."""
    model = pyrelr.fit(background, method=method, **columns)
    table = model.compare_all(controls, recovereds)
    same = np.equal.outer(*(axis.to_numpy() for axis in table.log10_lr.axes))
    raw, reported = (
        pyrelr.metrics.cllr(frame.to_numpy(), same_source=same)
        for frame in (table.raw_log10_lr, table.log10_lr)
    )
    return model.method, raw, reported


def halves(table, source, is_control):
    """Yield each half of the sources as a background, with the other half's two samples."""
    odd = pd.factorize(table[source])[0] % 2 == 0
    for fits in (odd, ~odd):
        yield table[fits], table[~fits & is_control], table[~fits & ~is_control]


def without_repeats(training, triplo, duplo):
    """Drop the training windows, and the rows of duplo, that share a row with triplo."""
    known = set(map(tuple, triplo.loc[:, "K39":].to_numpy()))

    def repeated(table):
        return np.array([tuple(row) in known for row in table.loc[:, "K39":].to_numpy()])

    shared = training.Item.isin(training.Item[repeated(training)])
    return training[~shared], triplo, duplo[~repeated(duplo)]


def real_studies(folder):
    """Yield a title, the columns, and the splits whose Cllrs are averaged."""
    nfi = [folder / "nfi_glass" / f"{name}.csv" for name in ("training", "triplo", "duplo")]
    columns = {"source": "Item", "variables": "K39:Pb208"}
    yield "NFI glass", columns, [nfi]
    yield "NFI glass, without the repeats", columns, [without_repeats(*map(pd.read_csv, nfi))]
    glass = pd.read_csv(folder / "zadora_glass" / "glass.csv")
    columns = {"source": "item", "variables": "logNaO:logFeO", "replicate": "fragment"}
    splits = halves(glass, "item", glass.fragment.isin(["f1", "f2"]))
    for title, split in zip(("odd", "even"), splits, strict=True):
        yield f"Zadora's glass, fit on {title} items", columns, [split]
    vowels = pd.read_csv(folder / "vowels" / "pb52.csv")
    splits = [
        split
        for _, vowel in vowels.groupby("vowel")
        for split in halves(vowel, "speaker", vowel.repetition == 1)
    ]
    yield "Vowels, mean of 20", {"source": "speaker", "variables": "f0:f3", "log10": True}, splits


def real():
    print("| data |", " | ".join(METHODS), "| auto chose |\n|" + " --- |" * (len(METHODS) + 2))
    for title, columns, splits in real_studies(Path(os.environ["PYRELR_DATA"])):
        cells = []
        for method in METHODS:
            chosen, raw, reported = zip(
                *(assess(*s, method, **columns) for s in splits), strict=True
            )
            cells.append(f"{np.mean(reported):#.3g} ({np.mean(raw):#.3g})")
        counts = pd.Series(chosen).value_counts()
        chose = ", ".join(f"{name} x {n}".removesuffix(" x 1") for name, n in counts.items())
        print(f"| {title} |", " | ".join(cells), f"| {chose} |", flush=True)


def simulated():
    print("| kind | sources |", " | ".join(f"{p} variables" for p in DIMENSIONS), "|")
    print("|" + " --- |" * (len(DIMENSIONS) + 2))
    for kind, m in itertools.product(KINDS, SIZES):
        cells = []
        for p in DIMENSIONS:
            # A small background's Cllr is noisy, so several are averaged.
            costs = []
            for seed in range(max(1, 100 // m)):
                population = Population(kind, p, seed)
                study = population.background(m, 4), *population.case(500, 2, 2)
                columns = {"source": "Item", "variables": population.variables}
                costs.append([assess(*study, name, **columns)[2] for name in ("auto", "kernel")])
            cells.append("{:.3f} / {:.3f}".format(*np.mean(costs, axis=0)))
        print(f"| {kind} | {m:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pyrelr.PyrelrWarning)
    for name in sys.argv[1:] or ("real", "simulated"):
        {"real": real, "simulated": simulated}[name]()
        print()
