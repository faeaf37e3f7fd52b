"""Run R scripts beside pyrelr, and compare what they compute."""
