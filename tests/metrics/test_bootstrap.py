import calibrank as cr
import numpy as np
import oracle
import pytest
from calibrank import _core
from calibrank.data.sample import Sample
from calibrank.sources.columns import as_numbers
from samples import cohort
from sklearn import metrics


@pytest.mark.parametrize("n", [15, 16, 700])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_replicate_is_the_metrics_of_a_resample(n, weighted):
    y, risk = cohort(n=n)
    risk, weight = risk.round(2), np.random.default_rng(0).random(n) if weighted else np.ones(n)
    sample = Sample(as_numbers(y, "y"), as_numbers(risk, "risk"), as_numbers(weight, "w") if weighted else None)
    resampler, order = _core.Resampler([n], 3), np.lexsort((weight, y, risk))
    drawn = _core.Bootstrap(sample, np.arange(11) / 10).replicates(resampler, 5, 15)
    for at, counts in enumerate(resampler.counts(5, 15).reshape(10, n)):
        assert counts.sum() == n
        columns, weights = (y[order], risk[order]), {"sample_weight": counts * weight[order]}
        scores = metrics.roc_auc_score, metrics.average_precision_score, metrics.brier_score_loss
        want = [score(*columns, **weights) for score in (*scores, cr.expected_calibration_error)]
        errors = np.array([drawn.squared_error[at], np.abs(drawn.gaps.reshape(10, -1)[at]).sum()]) / drawn.total[at]
        assert [drawn.auc[at], drawn.average_precision[at], *errors] == oracle.near(want)


def limits(estimates):
    return [limit for estimate in estimates.values() for limit in (estimate.low, estimate.high)]


def test_the_bootstrap_depends_on_the_seed_alone():
    y, risk = cohort()
    first, reordered, other = (
        limits(cr.bootstrap_metrics(y[::step], risk[::step], seed=seed)) for step, seed in [(1, 1), (-1, 1), (1, 2)]
    )
    assert first == reordered != other


def test_neither_the_names_nor_the_order_of_clusters_matter():
    (y, risk), random = cohort(n=600), np.random.default_rng(0)
    risk, cluster, weight, order = risk.round(1), np.arange(600) // 2, random.random(600), random.permutation(600)
    want = limits(cr.bootstrap_metrics(y, risk, cluster=cluster, sample_weight=weight))
    renamed = [f"family {999 - number}" for number in cluster[order]]
    got = cr.bootstrap_metrics(y[order], risk[order], cluster=renamed, sample_weight=3 * weight[order])
    assert limits(got) == oracle.near(want)


def test_copies_of_a_row_add_no_certainty():
    y, risk = cohort(n=500, offset=1.0)
    copies = cr.bootstrap_metrics(np.tile(y, 5), np.tile(risk, 5), cluster=np.tile(np.arange(500), 5))
    assert limits(copies) == oracle.near(limits(cr.bootstrap_metrics(y, risk)), 0.012)


def test_on_ample_data_the_limits_are_the_percentiles():
    (y, risk), random = cohort(n=8000, offset=1.0), np.random.default_rng(0)
    draws = [
        [
            *list(cr.predictive_metrics(y[rows], risk[rows]).values())[:3],
            cr.expected_calibration_error(y[rows], risk[rows]),
        ]
        for rows in (random.integers(8000, size=8000) for _ in range(1000))
    ]
    want = np.quantile(draws, [0.025, 0.975], axis=0).T.ravel()
    assert limits(cr.bootstrap_metrics(y, risk)) == oracle.near(list(want), 0.003)


def test_weights_of_very_different_sizes():
    y, risk = [0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.35, 0.6, 0.7, 0.9]
    assert not np.isnan(limits(cr.bootstrap_metrics(y, risk, sample_weight=[1, 1, 1e30, 1, 1e30, 1e30]))).any()
    with pytest.warns(cr.CalibrankWarning, match="clusters"):
        found = cr.bootstrap_metrics(y, risk, sample_weight=[1] * 5 + [1e30], cluster=list("abcdee"))
    assert np.isnan(limits(found)).all()


def test_too_much_work_is_refused():
    with pytest.raises(ValueError, match="n_resamples"):
        cr.bootstrap_metrics(*cohort(), n_resamples=10**9)
    with pytest.raises(ValueError, match="would take hours"):
        cr.bootstrap_metrics(*cohort(n=1_100_000), n_resamples=10**6)
