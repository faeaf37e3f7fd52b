"""The likelihood of a correlation matrix: grids, fits and intervals. Arrays in, arrays out."""
