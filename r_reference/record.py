"""Record what the original mvra.R computes on simulated inputs, for tests that need no R.

Needs R and rpy2. Usage: python r_reference/record.py PATH/TO/mvra.R
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from pyrelr.files import sha256_of
from pyrelr.harness.session import Script, r_versions
from pyrelr.harness.studies import Study, simulated_study, table_of

# Sources, replicates and variables. The original cannot take one variable.
DESIGNS = ((12, 3, 2), (15, 4, 3), (20, 2, 7), (16, 3, 12))


def record(script: Script, study: Study) -> dict[str, Any]:
    """Return the inputs, and the outputs of an analysis that stays in R from start to end."""
    columns = list(range(2, study.population.shape[1] + 1))
    uc = script.call("calculate.UC", study.population, columns, 1)
    U, C, means = uc["U"], uc["C"], uc["group.means"]
    h = script.call("calculate.h.opt", *means.shape)
    pairs = []
    for pair in study.pairs:
        control, recovered = table_of("c", pair.control), table_of("r", pair.recovered)
        y = script.call("y1.y2.means", control, columns, recovered, columns)
        y1, y2, n1, n2 = y["control.mean"], y["recovered.mean"], y["Nc"], y["Nr"]
        difference = script.call("minu", y1, y2)
        pairs.append(
            pair._asdict()
            | {
                "y1.y2.means": y,
                "minu": difference,
                "MVRA.density": script.call(
                    "MVRA.density", y1, y2, n1, n2, columns, U, C, means, h
                ),
                "MVRA.normal": script.call("MVRA.normal", U, C, difference, n2, n1).item(),
            }
        )
    return {
        "name": study.name,
        "population": study.population.to_dict("list"),
        "calculate.UC": uc,
        "calculate.h.opt": h,
        "pairs": pairs,
    }


def recording(original: Path) -> dict[str, Any]:
    """Return the whole record, as it reads back from JSON."""
    script = Script(original)
    recorded = {
        "script": "mvra.R, by David Lucy",
        "sha256": sha256_of(original),
        "versions": r_versions(),
        "command": "python r_reference/record.py PATH/TO/mvra.R",
        "studies": [record(script, simulated_study(*design, seed=2004)) for design in DESIGNS],
    }
    return json.loads(json.dumps(recorded, default=np.ndarray.tolist, allow_nan=False))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    text = json.dumps(recording(Path(sys.argv[1])), separators=(",", ":"))
    (Path(__file__).parent / "recorded" / "mvra.json").write_text(text + "\n", encoding="utf-8")
