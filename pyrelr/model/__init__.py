"""Tables in, likelihood ratios out: fit, compare, validate, save and load."""
