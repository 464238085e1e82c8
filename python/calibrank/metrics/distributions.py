"""Tails and quantiles, so that SciPy is not needed. A tail is the chance of a value at least as large.

Degrees of freedom and counts may be fractions. Parameters that define no distribution give NaN.
"""

from calibrank._core import (
    beta_cdf,
    beta_quantile,
    binomial_tail,
    chi_square_tail,
    gamma_quantile,
    normal_quantile,
    normal_tail,
    poisson_tail,
    t_quantile,
    t_tail,
)

__all__ = [
    "beta_cdf",
    "beta_quantile",
    "binomial_tail",
    "chi_square_tail",
    "gamma_quantile",
    "normal_quantile",
    "normal_tail",
    "poisson_tail",
    "t_quantile",
    "t_tail",
]
