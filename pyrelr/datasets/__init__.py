"""Public data for the examples."""

from importlib.resources import files

import pandas as pd

__all__ = ["attitude"]


def attitude() -> pd.DataFrame:
    """Return R's `attitude` data: 30 departments of a financial organisation, by 7 questions.

    Each number is the percentage of favourable answers among a department's clerical employees.

    Source: Chatterjee, S. and Price, B. (1977), Regression Analysis by Example, New York: Wiley,
    section 3.7; as distributed by the R Core Team in R's `datasets` package.

    Examples
    --------
    >>> attitude().iloc[:2, :3]
       rating  complaints  privileges
    0      43          51          30
    1      63          64          51
    """
    with files(__name__).joinpath("attitude.csv").open("rb") as stream:
        return pd.read_csv(stream)
