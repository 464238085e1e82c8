"""Intervals and tests. The simulations are seeded, with bounds of about three sigma."""

import itertools
import math

import calibrank as cr
import numpy as np
import oracle
import pandas as pd
import pytest
from calibrank import _core
from calibrank.metrics.intervals import critical_t, wilson_interval
from calibrank.sources.columns import as_numbers
from samples import codes, cohort
from scipy import optimize, special, stats
from sklearn import isotonic, metrics


def model_of(y, proba, **options):
    return cr.validate_model({"y": y, "p": proba}, outcome="y", prediction="p", **options).models["p"]


def coverage(intervals, truth):
    return np.mean([interval.low <= truth <= interval.high for interval in intervals])


def test_model_intervals_cover_the_truth():
    models = [model_of(*cohort(seed, 600), thresholds=[0.5]) for seed in range(2000)]
    truths = {"roc_auc": cr.roc_auc(*cohort(0, 2_000_000)), "calibration_intercept": 0, "calibration_slope": 1}
    for name, truth in (truths | {"observed_expected_ratio": 1}).items():
        assert 0.935 < coverage([getattr(model, f"{name}_interval") for model in models], truth) < 0.965, name
    errors, floors = zip(*((model.expected_calibration_error, model.ece_noise_floor) for model in models), strict=True)
    assert np.mean(errors) == pytest.approx(np.mean(floors), rel=0.03)


def test_bootstrap_intervals_cover_the_truth():
    y, proba = cohort(0, 2_000_000, offset=1.0)
    truths = cr.predictive_metrics(y, proba) | {"expected_calibration_error": cr.expected_calibration_error(y, proba)}
    results = [
        cr.bootstrap_metrics(*cohort(seed, 800, offset=1.0), n_resamples=400, seed=seed) for seed in range(1, 401)
    ]
    for name in results[0]:
        assert 0.91 < coverage([result[name] for result in results], truths[name]) < 0.985, name


def test_each_replicate_is_the_metrics_of_a_resample():
    y, proba = np.array([0, 1, 0, 1]), np.array([0.2, 0.2, 0.75, 0.7])
    possible = []
    for rows in map(list, itertools.combinations_with_replacement(range(4), 4)):
        if 0 < y[rows].sum() < 4:
            scores = metrics.roc_auc_score, metrics.average_precision_score, metrics.brier_score_loss
            possible.append(
                [
                    *(score(y[rows], proba[rows]) for score in scores),
                    cr.expected_calibration_error(y[rows], proba[rows]),
                ]
            )
    drawn = (
        _core.Bootstrap(as_numbers(y, "y"), as_numbers(proba, "p"), np.arange(11) / 10).run(0, 0, 3000).reshape(-1, 4)
    )
    distances = np.abs(drawn[~np.isnan(drawn[:, 0]), None] - possible).max(axis=2)
    assert distances.min(axis=1).max() < 1e-12 > distances.min(axis=0).max()


def test_the_bootstrap_depends_on_the_seed_alone():
    y, proba = cohort()
    first, reordered, other = (
        cr.bootstrap_metrics(y[::step], proba[::step], seed=seed)["brier_score"]
        for step, seed in [(1, 1), (-1, 1), (1, 2)]
    )
    assert (first.low, first.high) == (reordered.low, reordered.high) != (other.low, other.high)
    with pytest.raises(ValueError, match="n_resamples"):
        cr.bootstrap_metrics(y, proba, n_resamples=10**9)
    with pytest.raises(ValueError, match="would take hours"):
        cr.bootstrap_metrics(*cohort(n=1_100_000), n_resamples=10**6)


@pytest.mark.parametrize("n", [50, 140_000])
def test_the_paired_test_agrees_with_its_definition(n):
    y, first = cohort(n=n)
    second = (first + np.random.default_rng(1).normal(0, 0.3, n)).round(1)
    differences = [a - b for a, b in zip(oracle.placements(y, first), oracle.placements(y, second), strict=True)]
    assert cr.compare_auc(y, first, second).z == pytest.approx(
        differences[0].mean() / oracle.delong_variance(*differences) ** 0.5
    )
    assert cr.compare_auc(y, first, first * 2).p_value == 1
    second[0] = np.nan
    assert cr.compare_auc(y, first, second, nan_policy="omit") == cr.compare_auc(y[1:], first[1:], second[1:])
    with pytest.raises(ValueError, match="scores_b is missing in row 0"):
        cr.compare_auc(y, first, second)


def test_paired_p_values_are_uniform_for_equally_good_scores():
    random, p_values = np.random.default_rng(0), []
    for _ in range(600):
        y = random.random(400) < 0.3
        p_values.append(cr.compare_auc(y, *(y + random.normal(size=400) + random.normal(size=(2, 400)))).p_value)
    assert stats.kstest(p_values, "uniform").pvalue > 0.003


@pytest.mark.parametrize(("slope", "offset"), [(1, 0), (0.2, -3), (6, 2), (-1, 0)])
def test_the_calibration_line_solves_the_likelihood_equations(slope, offset):
    y, proba = cohort(slope=slope, offset=offset)
    logits, model = special.logit(proba), model_of(y, proba)
    assert (y - special.expit(model.calibration_intercept + logits)).sum() == oracle.near(0, 1e-7)
    sloped = model.calibration_slope * logits
    free = optimize.brentq(lambda intercept: (y - special.expit(intercept + sloped)).sum(), -20, 20, xtol=1e-14)
    assert (y - special.expit(free + sloped)) @ logits == oracle.near(0, 1e-7)


def test_risks_of_zero_and_one_are_clipped_and_reported():
    table = {"y": [0, 0, 0, 1, 1, 1, 1, 0], "p": [0, 0, 0, 1, 1, 1, 0, 1]}
    result = cr.validate_model(table, outcome="y", prediction="p")
    assert result.models["p"].calibration_slope == pytest.approx(math.log(3) / special.logit(1 - 1e-10), rel=1e-6)
    assert "clipped_risks" in codes(result)


@pytest.mark.parametrize("n", [300, 400_000])
def test_corp_net_benefit_and_curves(n):
    y, proba = cohort(n=n, slope=0.6, offset=0.4)
    proba = proba.round(5 if n > 1000 else 2)
    model = model_of(y, proba)
    best = np.mean((isotonic.IsotonicRegression().fit_transform(proba, y) - y) ** 2)
    assert list(vars(model.brier_decomposition).values()) == oracle.near(
        [model.brier_score - best, y.var() - best, y.var()]
    )
    for point in model.net_benefit[::7]:
        acted, odds = proba >= point.threshold, point.threshold / (1 - point.threshold)
        assert [point.model, point.treat_all] == oracle.near([np.mean(a * (y - (1 - y) * odds)) for a in (acted, 1)])
    assert len(model.curves.recall) < 1000
    assert np.trapezoid(model.curves.recall, model.curves.false_positive_rate) == oracle.near(model.roc_auc, 1e-3)


@pytest.mark.parametrize("risks", [[0.5] * 3, [0.999] * 4000, [0.001] * 4000, [0.31] * 4000])
def test_the_noise_floor_is_the_binomial_mean_deviation(risks):
    n, counts = len(risks), np.arange(len(risks) + 1)
    want = stats.binom.pmf(counts, n, risks[0]) @ np.abs(counts - n * risks[0]) / n
    assert model_of(np.arange(n) % 2, risks).ece_noise_floor == pytest.approx(
        want, rel=1e-3 if risks[0] == 0.31 else 1e-9
    )


@pytest.mark.parametrize(
    ("y", "proba", "code", "cause"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9], "perfect_separation", "separates"),
        ([0, 0, 1, 0], [0.1, 0.2, 0.8, 0.9], "degenerate", "only one event"),
        ([0, 0, 1, 1], [0.5] * 4, "degenerate", "same score"),
    ],
)
def test_degenerate_cases_are_named_and_get_no_interval(y, proba, code, cause):
    result = cr.validate_model({"y": y, "p": proba}, outcome="y", prediction="p")
    assert code in codes(result)
    assert result.to_dict()["models"]["p"]["roc_auc_interval"] == {"low": None, "high": None}
    for estimate in (lambda: cr.roc_auc_interval(y, proba), lambda: cr.bootstrap_metrics(y, proba)["roc_auc"]):
        with pytest.warns(cr.CalibrankWarning, match=cause):
            assert math.isnan(estimate().low)


def test_findings_say_what_is_wrong_with_the_calibration():
    def found(**line):
        return codes(cr.validate_model(dict(zip("yp", cohort(**line), strict=True)), outcome="y", prediction="p"))

    assert found() == {"ece_within_noise"}
    assert {"miscalibrated", "biased_risk"} <= found(offset=1)
    assert "calibration_slope" in found(slope=0.5)
    assert "below_chance" in found(slope=-1)


def test_several_models_and_subgroups():
    y, proba = cohort()
    frame = pd.DataFrame(
        {"y": y, "a": proba, "b": np.r_[[np.nan] * 10, proba[::-1][10:]], "site": ["x", "y"] * 999 + ["person 7", None]}
    )
    result = cr.validate_model(frame, outcome="y", prediction=["a", "b"], by="site")
    (test,), in_x = result.comparisons, frame[frame.site == "x"]
    assert (result.models["a"].n, result.models["b"].n_missing, test.n) == (2000, 10, 1990)
    assert test.z == cr.compare_auc(y, frame.a, frame.b, nan_policy="omit").z
    assert result.models["a"].subgroups["x"] == model_of(in_x.y, in_x.a)
    assert {"missing_rows", "small_subgroups"} <= codes(result)
    by_flag = cr.validate_model(frame.assign(site=frame.site == "x"), outcome="y", prediction="a", by="site")
    assert list(by_flag.models["a"].subgroups) == ["False", "True"]
    assert "person 7" not in result.to_json() + result.to_html()


def test_small_statistics_agree_with_scipy():
    for degrees in (1, 2, 3, 10, 359, 1000, 1001, 10**6):
        assert critical_t(0.95, degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-8)
    for successes in (0, 5, 7):
        want = stats.binomtest(successes, 7).proportion_ci(method="wilson")
        assert list(vars(wilson_interval(successes, 7, 0.95)).values()) == oracle.near(list(want))
