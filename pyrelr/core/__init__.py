"""The arithmetic of the two-level model: arrays in, arrays out, on NumPy alone."""
