"""Leaving sources out equals fitting without them, the grand mean included."""

import numpy as np
import pytest
from simulated_sources import draw

from pyrelr.core.groups import group_rows
from pyrelr.core.leave_out import log10_lr_left_out
from pyrelr.core.methods import Recipe
from pyrelr.errors import InputError
from pyrelr.model.held_out import Splitter

PAIRS = np.column_stack(np.triu_indices(9))


@pytest.mark.parametrize("method", ["kernel", "normal"])
@pytest.mark.parametrize("estimator", ["reml", "weighted"])
@pytest.mark.parametrize("design", ["balanced", "C held", "outlier", "unbalanced"])
def test_it_equals_refitting(method, estimator, design):
    counts = np.arange(24) % 3 + 2 if design == "unbalanced" else 3
    values, codes = draw(24, 3, counts, spread=0.2 if design == "C held" else 4)
    values[0, 1] += 1e7 * (design == "outlier")
    sources, recipe = group_rows(values + 50, codes), Recipe(method, estimator)
    first, second = Splitter(0, False).halves(sources)
    found = log10_lr_left_out(recipe, sources, first, second, PAIRS)
    for (i, j), scores in zip(PAIRS, found, strict=True):
        kept = ~np.isin(codes, [i, j])
        rest = group_rows(values[kept] + 50, np.unique(codes[kept], return_inverse=True)[1])
        matrix = recipe.fit(rest).log10_lr_all(first, second)
        assert scores == pytest.approx([matrix[i, j], matrix[j, i]], rel=1e-9, abs=4e-10)


def test_a_variable_that_varies_in_one_source_alone_is_refused():
    values, codes = draw(12, 2)
    values[3:, 1] = codes[3:]
    sources = group_rows(values, codes)
    halves = Splitter(0, False).halves(sources)
    with pytest.raises(InputError, match="constant within every source: 'b'"):
        log10_lr_left_out(Recipe("kernel", names=["a", "b"]), sources, *halves, PAIRS)
