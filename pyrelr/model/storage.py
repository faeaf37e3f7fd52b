"""A model as versioned JSON. Floats are written in full, so a loaded model gives the same LRs."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import pyrelr
from pyrelr.arrays import MAX_MAGNITUDE, Floats, as_count, as_finite, as_number, one_of
from pyrelr.core.basis import whitener
from pyrelr.core.components import Components
from pyrelr.core.methods import CLASSICAL, METHODS, Scorer
from pyrelr.core.mixture import Families, Mixture, NoiseClasses
from pyrelr.core.warp import Warp, WarpedMixture
from pyrelr.errors import InputError
from pyrelr.evaluation.bounds import Bounds
from pyrelr.evaluation.metrics import Summary
from pyrelr.evaluation.verbal import VerbalScale
from pyrelr.files import PathLike, reporting_failure, write_whole
from pyrelr.model.background import Background, Checks
from pyrelr.model.calibrating import CALIBRATORS, Calibration, Performance, Sketch
from pyrelr.model.samples import Columns, Origin
from pyrelr.model.system import Candidate, Selection, System
from pyrelr.model.training import Settings

if TYPE_CHECKING:
    from pyrelr.model.model import Model

FORMAT, VERSION = "pyrelr model", 1
MAX_BYTES = 2**30
# The largest that fitting can give, for what is not on the scale of a measurement.
LARGEST = {"U": 1e102, "C": 1e102, "log10_lr": 1e300, "raw_cllr": 1e300}


def write_model(path: PathLike, model: "Model") -> None:
    """Write `model` to `path`, which may not be the file of its background."""
    scorer, selection, calibration, performance, _ = model.system
    warp, mixture = scorer if isinstance(scorer, WarpedMixture) else (None, scorer)
    parts = {
        "fitted_by": model.fitted_by,
        "columns": model.columns,
        "settings": model.settings,
        "selection": selection,
        "calibration": calibration,
        "verbal_scale": model.verbal_scale,
        "performance": performance,
        "background": model.background,
        "families": mixture.families if isinstance(mixture, Mixture) else None,
        "noise": mixture.noise if isinstance(mixture, Mixture) else None,
        "warp": warp,
    }
    content = _plain(parts)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "sha256": _checksum(content),
        "model": content,
    }
    origin = model.background.origin
    with write_whole(path, inputs=[origin.name] if origin.sha256 else []) as stream:
        stream.write(json.dumps(document).encode() + b"\n")


def read_model(path: PathLike) -> dict[str, Any]:
    """Return the fields of the model in `path`, or say what is wrong with the file."""
    with reporting_failure("read", path):
        if not Path(path).is_file() and Path(path).exists():
            raise InputError(f"{path} is not a file.")
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is not a pyrelr model: the limit is {MAX_BYTES:,} bytes.")
        data = Path(path).read_bytes()
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a pyrelr model: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a pyrelr model. Make one with Model.save or pyrelr fit.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, but pyrelr {pyrelr.__version__} reads up to "
            f"version {VERSION}. Upgrade pyrelr."
        )
    try:
        if version != VERSION or document["sha256"] != _checksum(document["model"]):
            raise InputError("it was changed after it was written")
        file = Origin(str(path), hashlib.sha256(data).hexdigest())
        return {**_fields(document["model"]), "file": file}
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        cause = str(error).rstrip(".") if isinstance(error, InputError) else repr(error)
        raise InputError(f"{path} is damaged: {cause}. Restore it, or fit again.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == np.uint64:
        # Hashes go as text, since many readers of JSON would round such large numbers.
        return value.astype(">u8").tobytes().hex()
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _checksum(content: Any) -> str:
    """Of the content and not the bytes, so that other line ends or indents do no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, allow_nan=False).encode()).hexdigest()


def _fields(saved: Any) -> dict[str, Any]:
    columns = Columns(**{**saved["columns"], "variables": tuple(saved["columns"]["variables"])})
    if not all(isinstance(name, str) for name in (columns.source, *columns.variables)):
        raise InputError("the names of its columns are not text")
    method, calibrator, *others = Settings(**saved["settings"])
    settings = Settings.checked(method, bool(calibrator), calibrator or "logistic", *others)
    background = _background(saved["background"], len(columns.variables))
    selection = Selection(
        one_of(saved["selection"]["method"], "method", METHODS),
        str(saved["selection"]["reason"]),
        tuple(Candidate(**candidate) for candidate in saved["selection"]["candidates"]),
    )
    scorer: Scorer
    if selection.method in CLASSICAL:
        recipe = settings.recipe(selection.method, columns.variables)
        scorer = recipe.classical(background.estimate, background.means)
    else:
        scorer = mixture = _mixture(saved["families"], saved["noise"], len(columns.variables))
        if selection.method == "warped-mixture":
            scorer = WarpedMixture(_warp(saved["warp"], len(columns.variables)), mixture)
    system = System(scorer, selection)
    if calibrator:
        learnt = _calibration(saved["calibration"]), _performance(saved["performance"])
        system = System(scorer, selection, *learnt, background.extent)
    return {
        "columns": columns,
        "settings": settings,
        "background": background,
        "system": system,
        "verbal_scale": VerbalScale(**saved["verbal_scale"]),
        "fitted_by": str(saved["fitted_by"]),
    }


def _array(saved: Any, key: str, *shape: int, positive: bool = False) -> Floats:
    """Return a finite array of this shape, in which -1 is any length but 0."""
    array = as_finite(saved[key], key, LARGEST.get(key, 10 * MAX_MAGNITUDE))
    fits = array.ndim == len(shape) and all(
        want in (-1, have) for want, have in zip(shape, array.shape, strict=True)
    )
    if not (fits and array.size) or (positive and array.min() <= 0):
        raise InputError(f"{key} has the wrong shape or sign")
    return array


def _background(saved: Any, p: int) -> Background:
    counts = _array(saved, "counts", -1, positive=True).clip(1, 1e12).astype(np.intp)
    gross = [as_count(index, "gross", 0, len(counts) - 1) for index in saved["gross"]]
    if len(counts) - len(gross) < 2:
        raise InputError("it has too few sources")
    origin = Origin(**saved["origin"])
    return Background(
        Origin(str(origin.name), origin.sha256, tuple(origin.dropped)),
        counts,
        _array(saved, "means", len(counts), p),
        _components(saved["estimate"], p),
        as_count(saved["held"], "held", 0, p),
        np.array(gross, dtype=np.intp),
        _components(saved["usual"], p),
        Checks(*(_array(saved["checks"], key).item() for key in Checks._fields)),
        tuple(map(str, saved["notes"])),
        np.sort(np.frombuffer(bytes.fromhex(saved["fingerprints"]), dtype=">u8").astype(np.uint64)),
    )


def _components(saved: Any, p: int) -> Components:
    U = _array(saved, "U", p, p)
    whitener(U)
    return Components(U, _array(saved, "C", p, p), _array(saved, "mean", p))


def _mixture(families: Any, noise: Any, p: int) -> Mixture:
    between, within = (_array(part, "weights", -1, positive=True) for part in (families, noise))
    k, j = len(between), len(within)
    return Mixture(
        Families(between, _array(families, "means", k, p), _array(families, "C", k, p, p)),
        NoiseClasses(within, _array(noise, "U", j, p, p)),
    )


def _warp(saved: Any, p: int) -> Warp:
    knots = _array(saved, "knots", p, -1)
    scores = _array(saved, "scores", *knots.shape)
    return Warp(knots, scores, _array(saved, "slope", p, positive=True))


def _calibration(saved: Any) -> Calibration:
    lower = as_number(saved["bounds"]["lower"], "The lower bound", -300, 0)
    upper = as_number(saved["bounds"]["upper"], "The upper bound", 0, 300)
    calibrator = CALIBRATORS[saved["name"]][0](**saved["calibrator"])
    return Calibration(saved["name"], calibrator, Bounds(lower, upper))


def _performance(saved: Any) -> Performance:
    a, b, c, d = (as_count(count, "counts") for count in saved["counts"])
    same, different = (
        Sketch(_array(sketch, "log10_lr", -1), _array(sketch, "pairs", len(sketch["log10_lr"])))
        for sketch in (saved["same"], saved["different"])
    )
    return Performance(
        as_count(saved["sources"], "sources"),
        (a, b, c, d),
        _array(saved, "raw_cllr").item(),
        Summary(**{key: _array(saved["metrics"], key).item() for key in saved["metrics"]}),
        same,
        different,
    )
