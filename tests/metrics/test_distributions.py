import itertools
import math

import numpy as np
import oracle
import pytest
from calibrank.metrics import distributions as ours
from calibrank.metrics import intervals
from scipy import stats

CHANCES = [1e-12, 1e-4, 0.025, 0.3, 0.499, 0.5, 0.8, 0.975, 1 - 1e-5]
SIZES = [0.05, 0.5, 1, 2.5, 30, 900, 4999, 5001, 2e5, 2e6, 1e9]


def close(value, size):
    """The logarithm of the gamma function costs digits as its argument grows."""
    return pytest.approx(value, rel=1e-9 if size < 1000 else 1e-4, abs=1e-300)


@pytest.mark.parametrize("size", [*SIZES[1:], math.inf])
def test_t(size):
    for p in CHANCES:
        t = stats.t.ppf(p, size)
        assert ours.t_quantile(p, size) == pytest.approx(t, rel=1e-6, abs=1e-9)
        assert ours.t_tail(-t, size) == close(p, size)


@pytest.mark.parametrize("size", SIZES)
def test_gamma_and_poisson(size):
    for p in CHANCES:
        x = stats.gamma.isf(p, size)
        assert ours.chi_square_tail(2 * x, 2 * size) == close(p, size)
        assert ours.poisson_tail(size, x) == close(1 - p, size)
        assert ours.gamma_quantile(p, size) == close(stats.gamma.ppf(p, size), size)


@pytest.mark.parametrize("a", SIZES)
def test_beta(a):
    for b, p in itertools.product(SIZES, CHANCES):
        x = stats.beta.ppf(p, a, b)
        assert ours.beta_quantile(p, a, b) == pytest.approx(x, rel=1e-3 if max(a, b) > 1e6 else 1e-6), (b, p)
        if x < 1 - 1e-9:
            assert ours.beta_cdf(x, a, b) == close(stats.beta.cdf(x, a, b), max(a, b)), (b, p)


def test_the_ends_and_nonsense():
    assert [ours.binomial_tail(k, 7, 0.2) for k in range(9)] == oracle.near(stats.binom.sf(np.arange(-1, 8), 7, 0.2))
    assert [ours.poisson_tail(0, 3), ours.poisson_tail(1, 0), ours.chi_square_tail(math.inf, 2)] == [1, 0, 0]
    assert [ours.t_quantile(0, 3), ours.t_tail(math.inf, 3), ours.beta_quantile(1, 2, 2)] == [-math.inf, 0, 1]
    for bad in (0, -1, math.nan):
        for function in (ours.t_tail, ours.t_quantile, ours.chi_square_tail, ours.gamma_quantile):
            assert math.isnan(function(0.3, bad))
        assert math.isnan(ours.beta_cdf(0.3, bad, 1))
        assert math.isnan(ours.beta_quantile(0.3, 1, bad))
    assert math.isnan(ours.t_tail(math.nan, 3))
    assert math.isnan(ours.normal_quantile(2))


@pytest.mark.parametrize("successes", [0, 1, 5, 7])
def test_intervals_of_a_share(successes):
    test, share = stats.binomtest(successes, 7), successes / 7
    for interval, method in [
        (intervals.wilson_interval(successes, 7, 0.95), "wilson"),
        (intervals.bounded_interval(share, share * (1 - share) / 7, 7, 0.95), "exact"),
    ]:
        assert [interval.low, interval.high] == oracle.near(list(test.proportion_ci(method=method)), 1e-9)


@pytest.mark.parametrize("count", [0, 1, 40])
def test_the_interval_of_a_count(count):
    interval = intervals.poisson_interval(count, 0.9)
    assert stats.poisson.cdf(count, interval.high) == oracle.near(0.05, 1e-9)
    assert (stats.poisson.sf(count - 1, interval.low) if count else interval.low + 0.05) == oracle.near(0.05, 1e-9)


def test_the_interval_of_a_median():
    for n in [0, 1, 5, 6, 7, 30, 1001, 100_000]:
        tails = stats.binom.cdf(np.arange(n), n, 0.5)
        assert intervals.values_outside_median_interval(n, 0.95) == (tails <= 0.025).sum() - 1
