"""The likelihood of correlations for tables, with variables and constraints given by name."""
