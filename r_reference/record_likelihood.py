"""Record what Bishop's two original scripts compute, for tests that need no R.

Needs R and rpy2. Usage: python r_reference/record_likelihood.py FOLDER/OF/THE/ORIGINALS
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from pyrelr.datasets import attitude
from pyrelr.files import sha256_of
from pyrelr.harness.likelihood import DEMO, DESIGNS, THREE, run_3var, run_demo, simulated
from pyrelr.harness.session import r_versions


def recording(folder: Path) -> dict[str, Any]:
    """Return the whole record, as it reads back from JSON. A cell that R left out is null."""
    inputs = {"attitude": attitude().to_numpy(float)[:, :3]}
    inputs |= {f"{design[0]} simulated rows": simulated(*design) for design in DESIGNS[1:3]}
    cases = []
    for name, values in inputs.items():
        three = run_3var(folder / THREE, values)
        table = three["mytable"]
        cases.append(
            {
                "name": name,
                "mydata": values,
                "myresult": run_demo(folder / DEMO, values[:, :2])["myresult"],
                "mytable": np.where(np.isfinite(table), table, None),  # type: ignore[call-overload]
                "droprow": np.sort(three["droprow"]).astype(int),
                "mymin": three["mymin"],
            }
        )
    recorded = {
        "scripts": f"{DEMO} and {THREE}, by Dorothy Bishop",
        "sha256": {name: sha256_of(folder / name) for name in (DEMO, THREE)},
        "versions": r_versions(),
        "command": "python r_reference/record_likelihood.py FOLDER/OF/THE/ORIGINALS",
        "cases": cases,
    }
    return json.loads(json.dumps(recorded, default=np.ndarray.tolist, allow_nan=False))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    text = json.dumps(recording(Path(sys.argv[1])), separators=(",", ":"))
    target = Path(__file__).parent / "recorded" / "likelihood.json"
    target.write_text(text + "\n", encoding="utf-8")
