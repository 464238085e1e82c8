"""Weights and clusters, the AUC's interval and the paired test."""

import math

import calibrank as cr
import numpy as np
import oracle
import pytest
from samples import SHAPES, cohort
from sklearn import linear_model, metrics


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "prevalence"), [(40, 0.4), (150_000, 0.01), (330_000, 0.6)])
def test_weights_clusters_and_pairs_on_every_shape(shape, n, prevalence):
    random = np.random.default_rng(n)
    scores, weights, cluster = SHAPES[shape](random, n), random.exponential(size=n), random.integers(n // 3, size=n)
    ranks = np.unique(scores, return_inverse=True)[1]
    y, other = random.random(n) < prevalence * (0.8 + 0.4 * ranks / n), random.random(n).round(5)
    # Some rows lack a score, and so need no weight.
    kept = np.arange(n) % 10 > 0
    holed, options = np.where(kept, scores, np.nan), {"nan_policy": "omit"}
    weighted = options | {"sample_weight": np.where(kept, weights, np.nan)}
    y_kept, weights = y[kept], weights[kept]
    want = metrics.average_precision_score(y_kept, ranks[kept], sample_weight=weights)
    assert cr.average_precision(y, holed, **weighted) == oracle.near(want, 1e-10)

    placed = oracle.weighted_placements(y_kept, ranks[kept], weights)
    found = cr.roc_auc_interval(y, holed, **weighted)
    assert found.value == oracle.near(np.average(placed[y_kept], weights=weights[y_kept]))
    assert found.variance == pytest.approx(oracle.design_variance(y_kept, placed, weights), rel=1e-8, abs=1e-20)

    placed -= oracle.weighted_placements(y_kept, other[kept], weights)
    test = cr.compare_auc(y, holed, other, method="delong", cluster=cluster, **weighted)
    assert (test.difference / test.z) ** 2 == pytest.approx(
        oracle.design_variance(y_kept, placed, weights, cluster[kept])
    )

    pairs = zip(oracle.placements(y_kept, ranks[kept]), oracle.placements(y_kept, other[kept]), strict=True)
    differences = [first - second for first, second in pairs]
    want = differences[0].mean() / oracle.delong_variance(*differences) ** 0.5
    assert cr.compare_auc(y, holed, other, method="delong", **options).z == pytest.approx(want)


def test_copies_of_a_row_add_no_certainty():
    y, risk = cohort(n=400)
    once = cr.roc_auc_interval(y, risk)
    copies = cr.roc_auc_interval(np.tile(y, 5), np.tile(risk, 5), cluster=[f"patient {at}" for at in range(400)] * 5)
    assert [copies.value, copies.variance] == oracle.near([once.value, once.variance])
    assert [copies.low, copies.high] == oracle.near([once.low, once.high], 1e-3)


def test_the_interval_holds_delongs_and_nears_it():
    for n, slack in [(40, 1), (1000, 0.06), (100_000, 0.01)]:
        ours, plain = (cr.roc_auc_interval(*cohort(n=n), method=method) for method in ("robust", "delong"))
        assert ours.variance == plain.variance
        assert ours.low <= plain.low < plain.high <= ours.high
        assert ours.high - ours.low < (1 + slack) * (plain.high - plain.low)
    # Ties shrink the variance far below that of any smooth score.
    y, risk = cohort(n=20_000)
    ours, plain = (
        cr.roc_auc_interval(y, risk > np.quantile(risk, 0.98), method=method) for method in ("robust", "delong")
    )
    assert ours.high - ours.low < 1.05 * (plain.high - plain.low)


def test_perfect_separation_has_an_interval_that_narrows():
    few, many = (cr.roc_auc_interval(np.arange(20 * events) < events, -np.arange(20 * events)) for events in (5, 500))
    assert 0.5 < few.low < 0.8 < 0.99 < many.low < 1 == few.high == many.high
    reverse = cr.roc_auc_interval(np.arange(100) < 5, np.arange(100))
    assert [reverse.low, reverse.high] == oracle.near([0, 1 - few.low])


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        ([0] * 7 + [1], {}, "only one event"),
        ([0] * 6 + [1, 1], {"sample_weight": [1] * 7 + [0]}, "only one event has any weight"),
        ([0, 1] * 4, {"cluster": list("aabbccdd")}, "5 clusters"),
        ([0] * 6 + [1, 1], {"cluster": list("abcdefgg")}, "events in two"),
    ],
)
def test_no_interval_has_a_cause(y, options, cause):
    risk = np.arange(8) / 8
    for call in (
        lambda: cr.roc_auc_interval(y, risk, **options),
        lambda: cr.compare_auc(y, risk, risk[::-1], **options),
        lambda: cr.bootstrap_metrics(y, risk, **options)["roc_auc"],
    ):
        with pytest.warns(cr.CalibrankWarning, match=cause):
            assert math.isnan(call().low)


def test_bad_designs_are_refused():
    for options, message in [
        ({"cluster": ["a", None]}, "row 1"),
        ({"cluster": ["a"]}, "same length"),
        ({"method": "wald"}, "method"),
    ]:
        with pytest.raises(cr.InputError, match=message):
            cr.roc_auc_interval([0, 1], [1, 2], **options)


@pytest.mark.parametrize("events", [4, 12, 29, 30, 200])
def test_the_paired_test_agrees_with_its_interval(events):
    random, y = np.random.default_rng(events), np.arange(500) < events
    first, second = random.normal(y * 1.2), random.normal(y * 0.7)
    test, reverse = cr.compare_auc(y, first, second), cr.compare_auc(y, second, first)
    assert [test.z, test.low, test.p_value] == oracle.near([-reverse.z, -reverse.high, reverse.p_value])
    edge = cr.compare_auc(y, first, second, 1 - test.p_value)
    assert min(abs(edge.low), abs(edge.high)) == oracle.near(0, 1e-6)
    assert (test == cr.compare_auc(y, first, second, method="delong")) == (events >= 30)
    same = cr.compare_auc(y, first, first * 2)
    assert (same.z, same.p_value) == (0, 1)


def test_a_perfect_score_beats_a_constant_one():
    y = np.arange(200) < 50
    assert cr.compare_auc(y, y, np.zeros(200)).p_value < 1e-4


def test_a_scorer_follows_the_advice_of_the_error():
    y, risk = cohort(n=300)
    features, labels = risk[:, None], np.where(y, "cancer", "well")
    model = linear_model.LogisticRegression().fit(features, labels)
    with pytest.raises(cr.InputError, match="pos_label= in a metric or a scikit-learn scorer"):
        metrics.make_scorer(cr.roc_auc, response_method="predict_proba")(model, features, labels)
    scorer = metrics.make_scorer(cr.roc_auc, response_method="predict_proba", pos_label="cancer")
    assert scorer(model, features, labels, sample_weight=risk) == oracle.near(cr.roc_auc(y, risk, sample_weight=risk))
    assert cr.brier_score([0, 0], [0.1, 0.3], pos_label=1) == oracle.near(0.05)


def test_weighted_bins():
    y, risk, weight = [0, 1, 1, 0], [0.1, 0.15, 0.9, 0.5], [1, 3, 0.5, 0]
    assert list(cr.calibration_curve(y, risk, 2, sample_weight=weight)[2]) == [4, 0.5]
    table = cr.calibration_metrics(y, risk, 5, sample_weight=weight)
    assert table[["bin", "n", "weight", "observed_event_rate"]].to_numpy().tolist()[0] == [0, 2, 4, 0.75]
    assert list(table.bin) == [0, 4, "summary"]
    y, risk = cohort(n=20_000)
    shares = cr.calibration_curve(y, risk, 4, strategy="quantile", sample_weight=risk)[2] / risk.sum()
    assert list(shares) == oracle.near([0.25] * 4, 1e-3)
