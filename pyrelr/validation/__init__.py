"""Test a whole system (model, calibration and bounds) on sources that it has not seen."""
