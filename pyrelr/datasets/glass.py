"""Simulated float glass, on the scale of log10 ratios of elements to silicon."""

from typing import Any

import numpy as np

ELEMENTS = ("K39", "Ti49", "Mn55", "Rb85", "Sr88", "Zr90", "Ba137", "La139", "Ce140", "Pb208")
LEVELS = (2.9, 2.5, 2.1, 0.5, 1.7, 1.6, 1.5, 0.5, 0.8, 0.5)
WINDOWS, FRAGMENTS, FACTORIES = 300, 6, 8


def simulated_case(seed: int = 0) -> dict[str, dict[str, Any]]:
    """Return the columns of a background, and of two samples from one further window."""
    rng = np.random.default_rng(seed)
    p, m = len(ELEMENTS), WINDOWS + 1
    # Windows from one factory resemble each other, and some windows are noisier than others.
    factories = LEVELS + rng.normal(0, 0.15, (FACTORIES, p))
    raw_materials = rng.normal(0, 0.03, (m, 3)) @ rng.normal(size=(3, p))
    windows = factories[rng.integers(FACTORIES, size=m)] + raw_materials
    windows += rng.normal(0, 0.03, (m, p))
    noise = rng.uniform(0.012, 0.03, p) * rng.lognormal(0, 0.3, (m, 1, 1))
    values = (windows[:, None] + noise * rng.standard_t(8, (m, FRAGMENTS, p))).round(4)

    def table(labels: list[str], rows: Any) -> dict[str, Any]:
        pieces = rows.shape[1]
        return {
            "Item": [label for label in labels for _ in range(pieces)],
            "Piece": np.tile(np.arange(1, pieces + 1), len(labels)),
            **dict(zip(ELEMENTS, rows.reshape(-1, p).T, strict=True)),
        }

    return {
        "background": table([f"simulated-{i + 1:03}" for i in range(WINDOWS)], values[:-1]),
        "control": table(["simulated-window"], values[-1:, : FRAGMENTS // 2]),
        "recovered": table(["simulated-jacket"], values[-1:, FRAGMENTS // 2 :]),
    }
