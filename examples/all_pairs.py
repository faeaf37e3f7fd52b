"""Aitken and Lucy's analysis: every source's control rows against every source's recovered rows.

    python all_pairs.py background.csv cases.csv out.csv

Both tables have the columns Item, Piece and then the variables. all_pairs.R is the same analysis.
"""

import sys

import pandas as pd

import pyrelr
from pyrelr import MVRA_density, MVRA_normal, calculate_h_opt, calculate_UC, y1_y2_means

population = pyrelr.read_table(sys.argv[1])
cases = pyrelr.read_table(sys.argv[2])
variables = range(3, population.shape[1] + 1)

uc = calculate_UC(population, variables, 1)
h = calculate_h_opt(len(uc.group_means), len(variables))

results = []
for first in cases.Item.unique():
    for second in cases.Item.unique():
        control = cases[(cases.Item == first) & (cases.Piece <= 3)]
        recovered = cases[(cases.Item == second) & (cases.Piece > 3)]
        y = y1_y2_means(control, variables, recovered, variables)
        density = MVRA_density(
            y.control_mean, y.recovered_mean, y.Nc, y.Nr, variables, uc.U, uc.C, uc.group_means, h
        )
        normal = MVRA_normal(uc.U, uc.C, y.recovered_mean - y.control_mean, y.Nr, y.Nc)
        results.append((first, second, density, normal))
results = pd.DataFrame(results, columns=["first", "second", "density", "normal"])

# The same kernel LRs with no loop, and as logarithms, which do not underflow.
names = list(population.columns[2:])
model = pyrelr.fit(population, source="Item", variables=names, method="kernel", calibrate=False)
table = model.compare_all(cases[cases.Piece <= 3], cases[cases.Piece > 3])
results["log10_density"] = table.log10_lr.to_numpy().ravel()
results.to_csv(sys.argv[3], index=False)
