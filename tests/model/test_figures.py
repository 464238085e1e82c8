"""Each figure of `validate_model` against its definition or a reference library, with and without weights."""

import math

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from oracle import near
from samples import codes, cohort
from scipy import special, stats
from sklearn import isotonic


def validate(y, proba, *, weight=None, cluster=None, **options):
    design = {role: column for role, column in [("weight", weight), ("cluster", cluster)] if column is not None}
    roles = {role: role for role in design}
    return cr.validate_model({"y": y, "p": proba} | design, outcome="y", prediction="p", **roles, **options)


def model_of(*columns, **options):
    return validate(*columns, **options).models["p"]


def weights_of(n):
    return np.random.default_rng(1).uniform(0.5, 4, n)


def half_width(interval):
    return (interval.high - interval.low) / 2


def fits(y, proba, weight=None, **options):
    logits, family = special.logit(proba), sm.families.Binomial()
    intercept = sm.GLM(y, np.ones(len(y)), family, offset=logits, var_weights=weight).fit(tol=1e-13, **options)
    return intercept, sm.GLM(y, sm.add_constant(logits), family, var_weights=weight).fit(tol=1e-13, **options)


@pytest.mark.parametrize(("slope", "offset", "n"), [(1, 0, 50), (0.2, -3, 2000), (6, 2, 2000), (-1, 0, 140_000)])
def test_the_calibration_line_is_statsmodels(slope, offset, n):
    y, proba = cohort(n=n, slope=slope, offset=offset)
    model, (intercept, line) = model_of(y, proba), fits(y, proba)
    assert [model.calibration_intercept, model.calibration_slope] == near([intercept.params[0], line.params[1]], 1e-8)
    assert list(vars(model.calibration_intercept_interval).values()) == near(intercept.conf_int()[0].tolist(), 1e-6)
    assert list(vars(model.calibration_slope_interval).values()) == near(line.conf_int()[1].tolist(), 1e-6)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize(("weighted", "clustered"), [(True, False), (False, True), (True, True)])
def test_the_design_based_line_is_statsmodels_sandwich(weighted, clustered):
    y, proba = (np.repeat(column, 3)[1:-1] for column in cohort(n=4000, slope=0.7, offset=0.3))
    weight, cluster = weights_of(len(y)) if weighted else None, np.arange(len(y)) // 3 if clustered else None
    covariance = {"cov_type": "cluster", "cov_kwds": {"groups": cluster}} if clustered else {"cov_type": "HC0"}
    model, (intercept, line) = model_of(y, proba, weight=weight, cluster=cluster), fits(y, proba, weight, **covariance)
    assert [model.calibration_intercept, model.calibration_slope] == near([intercept.params[0], line.params[1]], 1e-8)
    widths = half_width(model.calibration_intercept_interval), half_width(model.calibration_slope_interval)
    assert widths == pytest.approx([1.96 * intercept.bse[0], 1.96 * line.bse[1]], rel=0.005)


@pytest.mark.parametrize("proba", [[1e-300, 1e-200, 0.5, 0.6], [1e-9, 2e-9, 3e-9, 4e-9], [5e-324, 0.2, 0.9, 1 - 1e-16]])
def test_the_line_is_found_from_far_away(proba):
    y, logits = np.array([0, 1, 0, 1]), special.logit(np.maximum(proba, np.finfo(float).tiny))
    model = model_of(y, proba)
    assert (y - special.expit(model.calibration_intercept + logits)).sum() == near(0, 1e-7)
    assert model.calibration_slope == pytest.approx(sm.Logit(y, sm.add_constant(logits)).fit(disp=0).params[1], 1e-5)


def test_risks_of_zero_and_one_are_left_out_of_the_line_and_counted():
    y, proba = cohort()
    result, without = validate(np.r_[y, 0, 0, 1, 1, 0], np.r_[proba, 0, 0, 0, 1, 1]), model_of(y, proba)
    model = result.models["p"]
    assert [model.calibration_intercept, model.calibration_slope] == near(
        [without.calibration_intercept, without.calibration_slope]
    )
    assert "5 risks are exactly 0 or 1, with 2 confident misses" in str(result)


def test_predicted_classes_are_miscalibrated_unless_they_are_right():
    y, proba = cohort()
    assert "miscalibrated" in codes(validate(y, proba.round()))
    assert "miscalibrated" not in codes(validate(y, y))


def test_the_calibration_test_follows_its_definition():
    y, proba = cohort(slope=0.85, offset=0.1)
    proba = proba.round(3).clip(0.001, 0.999)
    fit, excess = fits(y, proba)[0], abs((y - proba).sum())
    deviance = 2 * (fit.llf - stats.bernoulli.logpmf(y, proba).sum())
    level = 2 * stats.norm.sf(deviance**0.5 * (1 - 0.5 / excess))
    path = pd.Series(y - fit.mu).groupby(proba).sum().cumsum()
    shape = stats.kstwobign.sf(path.abs().max() / (fit.mu @ (1 - fit.mu)) ** 0.5)
    simes = min(2 * min(level, shape), max(level, shape))
    assert [model_of(y, proba, n_bins=n).calibration_p_value for n in (1, 100)] == pytest.approx([simes] * 2, 1e-6)


def test_the_observed_expected_interval_is_the_delta_methods():
    y, proba = cohort(offset=-1)
    ratio = y.sum() / proba.sum()
    margin = stats.norm.ppf(0.975) * np.linalg.norm(y - ratio * proba) / y.sum()
    limits = model_of(y, proba, n_bins=1).observed_expected_ratio_interval
    assert [limits.low, limits.high] == near([ratio / math.exp(margin), ratio * math.exp(margin)])


def test_no_events_where_many_were_expected_is_a_finding():
    result = validate(np.zeros(1000), np.linspace(0.01, 0.03, 1000))
    assert {"one_class", "miscalibrated", "biased_risk"} <= codes(result)
    assert list(vars(result.models["p"].observed_expected_ratio_interval).values()) == near([0, -math.log(0.025) / 20])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("n", "decimals"), [(300, 2), (300, 9), (150_000, 5), (150_000, 1)])
def test_corp_net_benefit_bins_and_curves(n, decimals, weighted):
    y, proba = cohort(n=n, slope=0.6, offset=0.4)
    proba, weight = proba.round(decimals), weights_of(n) if weighted else None
    model, rate = model_of(y, proba, weight=weight), np.average(y, weights=weight)
    fitted = isotonic.IsotonicRegression().fit_transform(proba, y, sample_weight=weight)
    best, flat = np.average((fitted - y) ** 2, weights=weight), rate * (1 - rate)
    assert list(vars(model.brier_decomposition).values()) == near([model.brier_score - best, flat - best, flat])
    assert model.expected_calibration_error == near(cr.expected_calibration_error(y, proba, sample_weight=weight))
    for point in model.net_benefit[::7]:
        gains = y - (1 - y) * point.threshold / (1 - point.threshold)
        want = [np.average(acted * gains, weights=weight) for acted in (proba >= point.threshold, 1)]
        assert [point.model, point.treat_all] == near(want)
    for row in filter(lambda row: row.n, model.bins):
        inside = ((row.bin_low <= proba) & ((proba < row.bin_high) | (row.bin_high == 1))).astype(float)
        means = np.average([proba, y], axis=1, weights=inside * (weight if weighted else 1))
        assert [row.n, row.mean_predicted_risk, row.observed_event_rate] == near([inside.sum(), *means])
    assert len(model.curves.recall) < 1000
    assert np.trapezoid(model.curves.recall, model.curves.false_positive_rate) == near(model.roc_auc, 4e-3)


def test_figures_at_thresholds_have_wilsons_limits():
    y, proba = cohort()
    points = model_of(y, proba := proba.round(2), thresholds=[0.3, 0.1]).at_thresholds
    acted, ill = proba >= 0.3, y == 1
    shares = {"sensitivity": acted[ill], "specificity": ~acted[~ill], "ppv": ill[acted], "npv": ~ill[~acted]}
    for name, hits in shares.items():
        limits = stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
        got = [getattr(points[1], name), *vars(getattr(points[1], f"{name}_interval")).values()]
        assert got == near([hits.mean(), *limits])
    gains = acted * (y - (1 - y) * 0.3 / 0.7)
    assert points[1].net_benefit == near(gains.mean())
    assert half_width(points[1].net_benefit_interval) == pytest.approx(1.96 * stats.sem(gains), rel=0.01)


def naive_loess(x, y, point):
    radius = np.sort(np.abs(x - point))[math.ceil(0.75 * len(x)) - 1]
    kernel = (1 - np.minimum(np.abs(x - point) / radius, 1) ** 3) ** 3
    return np.polyfit(x - point, y, 2, w=kernel**0.5)[-1].clip(0, 1)


@pytest.mark.parametrize(("n", "tolerance"), [(25, 1e-7), (600, 5e-4), (3000, 5e-4)])
def test_the_smooth_curve_is_loess(n, tolerance):
    y, proba = cohort(n=n, slope=0.6, offset=0.4)
    errors, model = np.abs([naive_loess(proba, y, risk) - risk for risk in proba]), model_of(y, proba)
    want = [errors.mean(), *np.quantile(errors, [0.5, 0.9], method="averaged_inverted_cdf")]
    assert [model.ici, model.e50, model.e90] == near(want, tolerance)


def test_the_smooth_curve_follows_ties_and_sees_ripples_in_ample_data():
    assert model_of(np.arange(100) % 4 == 0, np.full(100, 0.4)).ici == near(0.15)
    assert model_of(np.arange(100) % 4 == 0, np.where(np.arange(100) % 2, 0.1, 0.3)).ici == near(0.15, 1e-6)
    random = np.random.default_rng(0)
    proba = random.uniform(0.1, 0.9, 600_000)
    ripple = 0.05 * np.sin(8 * np.pi * proba)
    assert model_of(random.random(len(proba)) < proba + ripple, proba).ici == near(np.abs(ripple).mean(), 0.003)


@pytest.mark.parametrize("risks", [[0.5] * 3, [0.999] * 4000, [0.001] * 4000, [0.31] * 4000])
def test_the_noise_floor_is_the_binomial_mean_deviation(risks):
    n, counts = len(risks), np.arange(len(risks) + 1)
    want = stats.binom.pmf(counts, n, risks[0]) @ np.abs(counts - n * risks[0]) / n
    got = model_of(np.arange(n) % 2, risks).ece_noise_floor
    assert got == pytest.approx(want, rel=1e-3 if risks[0] == 0.31 else 1e-9)


def numbers(value, path=""):
    """Every number in a report, by its path."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: number for name, item in items for key, number in numbers(item, f"{path}/{name}").items()}
    return {path: value} if isinstance(value, int | float) else {}


def figures(table, **options):
    report = cr.validate_model(table, outcome="y", prediction=["a", "b"], thresholds=[0.3], **options).to_dict()
    return numbers({key: report[key] for key in ("models", "comparisons")})


@pytest.fixture
def frame():
    y, proba = cohort(n=600, slope=0.8)
    rows = np.arange(600)
    return pd.DataFrame({"y": y, "a": proba.round(2), "b": proba**2, "w": rows % 4, "c": rows // 3, "site": rows % 5})


def test_neither_row_order_nor_the_scale_of_weights_matters(frame):
    design = {"weight": "w", "cluster": "c", "by": "site"}
    other = frame.sample(frac=1, random_state=0).eval("w = w * 1e-7 / 3")
    assert figures(other, **design) == pytest.approx(figures(frame, **design), rel=1e-7, abs=1e-12)


def test_equal_weights_and_lone_clusters_change_nothing(frame):
    assert figures(frame.assign(w=3.7, c=range(600)), weight="w", cluster="c") == figures(frame)
    kept = frame.w > 0
    assert figures(frame.assign(w=kept * 2), weight="w") == pytest.approx(figures(frame[kept]), rel=1e-9, abs=1e-12)


def test_whole_weights_give_the_estimates_of_repeated_rows(frame):
    weighted, repeated = figures(frame, weight="w"), figures(frame.loc[frame.index.repeat(frame.w)])
    names = (
        "roc_auc",
        "brier_score",
        "miscalibration",
        "slope",
        "intercept",
        "ratio",
        "ici",
        "e50",
        "e90",
        "ppv",
        "/value",
    )
    paths = [path for path in weighted if path.endswith(names)]
    assert len(paths) > 20
    assert [weighted[path] for path in paths] == near([repeated[path] for path in paths], 1e-8)


def test_copies_of_a_patient_add_no_certainty(frame):
    once, copied = figures(frame), figures(pd.concat([frame.assign(c=range(600))] * 5), cluster="c")
    lows = [path for path in once if path.endswith("/low") and "/bins/" not in path]
    assert len(lows) > 20
    for low in lows:
        high = low.replace("/low", "/high")
        assert copied[high] - copied[low] == pytest.approx(once[high] - once[low], rel=0.25, abs=1e-9), low
    assert copied["/models/a/ece_noise_floor"] == pytest.approx(once["/models/a/ece_noise_floor"], rel=0.05)


def test_differences_are_those_of_the_shared_rows(frame):
    frame.loc[:99, "b"] = np.nan
    result = cr.validate_model(frame, outcome="y", prediction=["a", "b"], thresholds=[0.3])
    (pair,), shared = result.comparisons, frame.dropna()
    assert (pair.n, pair.z) == (500, cr.compare_auc(shared.y, shared.a, shared.b).z)
    assert [pair.first_auc.value, pair.second_auc.value] == near([cr.roc_auc(shared.y, shared[name]) for name in "ab"])
    losses = (shared.y - shared.a) ** 2 - (shared.y - shared.b) ** 2
    gains = ((shared.a >= 0.3) * 1 - (shared.b >= 0.3)) * (shared.y - (1 - shared.y) * 0.3 / 0.7)
    for got, terms in [(pair.brier_difference, losses), (pair.net_benefit_difference[0], gains)]:
        assert got.value == near(terms.mean())
        assert half_width(got) == pytest.approx(1.96 * stats.sem(terms), rel=0.03)


def test_a_threshold_is_read_in_the_risks_own_type():
    risks = np.array([0.7] * 5 + [0.1] * 5 + [np.nan], np.float32)
    table = {"y": np.arange(11) < 5, "a": risks, "b": risks / 2}
    result = cr.validate_model(table, outcome="y", prediction=["a", "b"], thresholds=0.7)
    assert result.models["a"].at_thresholds[0].sensitivity == 1
    assert result.comparisons[0].net_benefit_difference[0].value == 0.5
