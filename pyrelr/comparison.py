"""The names of the R package comparison, as thin wrappers over the core."""

from pyrelr.rcompat.comparison_calibration import (
    calc_ece,
    calibrate_set,
    logistic_apply_calibration,
    logistic_calibrate_get_model,
    logistic_calibrate_set,
)
from pyrelr.rcompat.comparison_two_level import (
    calcLR,
    makeCompItem,
    makeCompVar,
    two_level_comparison_items,
    two_level_components,
    two_level_density_LR,
    two_level_lindley_LR,
    two_level_normal_LR,
)

__all__ = [
    "calcLR",
    "calc_ece",
    "calibrate_set",
    "logistic_apply_calibration",
    "logistic_calibrate_get_model",
    "logistic_calibrate_set",
    "makeCompItem",
    "makeCompVar",
    "two_level_comparison_items",
    "two_level_components",
    "two_level_density_LR",
    "two_level_lindley_LR",
    "two_level_normal_LR",
]
