"""Scores and labels in: metrics, calibration, bounds and words."""
