import calibrank as cr
import numpy as np
import oracle
import pandas as pd
import pytest
from samples import SHAPES, cohort
from sklearn import metrics


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n", "prevalence"), [(40, 0.4), (30_000, 0.02), (300_000, 0.001), (300_000, 0.2), (300_000, 0.7)]
)
def test_discrimination_on_every_shape(shape, n, prevalence):
    random = np.random.default_rng(n)
    scores = SHAPES[shape](random, n)
    ranks = oracle.percent_rank(scores, "average")
    y = random.random(n) < prevalence * (0.6 + 0.8 * ranks)
    of_events, of_others = oracle.placements(y, scores)
    assert cr.roc_auc(y, scores) == oracle.near(of_events.mean())
    assert cr.average_precision(y, scores) == oracle.near(metrics.average_precision_score(y, ranks))
    if shape != "constant":
        assert cr.roc_auc_interval(y, scores).variance == pytest.approx(
            oracle.delong_variance(of_events, of_others), rel=1e-9
        )


@pytest.mark.parametrize("prevalence", [0.01, 0.7])
def test_omitting_equals_filtering(prevalence):
    random, n = np.random.default_rng(0), 300_000
    y, proba = (random.random(n) < prevalence).astype(float), random.random(n)
    y[random.random(n) < 0.1] = proba[random.random(n) < 0.1] = np.nan
    kept = ~np.isnan(y + proba)
    assert cr.predictive_metrics(y, proba, nan_policy="omit") == oracle.near(
        cr.predictive_metrics(y[kept], proba[kept])
    )


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2"])
@pytest.mark.parametrize("n_bins", [1, 2, 10, 11, 30, 31, 49, 255, 256, 300, 5000])
@pytest.mark.parametrize("n", [9, 140_000])
def test_bins_agree_with_the_oracle(dtype, n_bins, n):
    random, edges = np.random.default_rng(n_bins), (np.arange(n_bins + 1) / n_bins).astype(dtype)
    on_edges = random.choice(np.r_[edges, np.nextafter(edges[1:], edges[:1])].astype(dtype), n)
    proba = np.where(random.random(n) < 0.3, on_edges, random.random(n).astype(dtype))
    proba[::2000] = -0.0
    y = random.random(n) < proba**2
    risks, rates, counts, error = oracle.bins(y, proba.astype(float), edges.astype(float))
    np.testing.assert_allclose(cr.calibration_curve(y, proba, n_bins), [risks, rates, counts], rtol=0, atol=1e-11)
    for outcomes in (y, y.astype(np.int64)):
        assert cr.expected_calibration_error(outcomes, proba, n_bins) == oracle.near(error)
    assert cr.brier_score(y, proba) == oracle.near(np.mean((y - proba.astype(float)) ** 2))


def test_given_edges_and_quantiles():
    y, proba = cohort()
    for edges in ([0, 0.05, 0.5, 1], [-1, 0, 0.3, 2]):
        assert cr.expected_calibration_error(y, proba, edges) == oracle.near(oracle.bins(y, proba, np.array(edges))[3])
    assert list(cr.calibration_curve(y, proba, 4, strategy="quantile")[2]) == [500] * 4
    tied = np.repeat([0.0, 1.0], [4, 6])
    assert list(cr.calibration_curve(1 - tied, tied, strategy="quantile")[2][[0, -1]]) == [4, 6]
    for sizes in ([950, 50], [50, 950], [30, 940, 30]):
        risks = np.repeat(np.linspace(0.1, 0.9, len(sizes)), sizes)
        assert list(cr.calibration_curve(risks > 2, risks, strategy="quantile")[2]) == sizes
    assert cr.calibration_curve([1], [np.float32(0.7)])[2][7] == 1
    assert cr.expected_calibration_error([0, 1], [0.3, 0.3], strategy="quantile") == oracle.near(0.2)


def test_the_calibration_table():
    table = cr.calibration_metrics([0, 1, 1], [0.3, 0.35, 1.0])
    assert list(table.bin) == [3, 9, "summary"]
    assert list(table.iloc[0, 1:6]) == oracle.near([0.3, 0.4, 2, 0.5, 0.325])
    assert list(table.iloc[-1, 3:]) == oracle.near([3, 2 / 3, 0.55, 0.35 / 3])
    every = cr.calibration_metrics([0, 1, 1], [0.3, 0.35, 1.0], keep_empty=True)
    assert list(every.iloc[0, :6]) == oracle.near([0, 0, 0.1, 0, np.nan, np.nan])
    assert every[every.n > 0].reset_index(drop=True).equals(table)


def test_event_names_the_positive_label():
    scores = [0.9, 0.1, 0.8]
    assert cr.roc_auc(["ill", "well", "ill"], scores, event="ill") == cr.roc_auc([2, 1, 2], scores, event=2.0) == 1
    assert cr.roc_auc([True, False, True], scores, event=False) == 0
    assert cr.roc_auc("y", "p", data=pd.DataFrame({"Y": pd.Categorical(["a", "b", "a"]), "p": scores}), event="a") == 1


@pytest.mark.parametrize(
    ("y", "proba", "options", "message"),
    [
        ([0, 2], [0.1, 0.2], {}, "y must be bool, or 0 and 1, but row 1 .* is 2"),
        ([0.5, 1], [0.1, 0.2], {}, "row 0 .* is 0.5"),
        ([0, 256], [0.1, 0.2], {}, "is 256"),
        ([0, 1], [0.1, 20], {}, "proba must lie between 0 and 1, but row 1 .* is 20.0"),
        ([0, None], [0.1, np.inf], {"nan_policy": "omit"}, "is inf"),
        ([0, 1], [0.1, None], {}, "proba is missing in row 1"),
        ([None], [0.1], {"nan_policy": "omit"}, "No row has both"),
        ([], [], {}, "No row has both"),
        ([0], [0.1, 0.2], {}, "same length"),
        (["a", "b"], [0.1, 0.2], {}, "event="),
        (["a", "b"], [0.1, 0.2], {"event": "c"}, "not among the labels"),
        (["a", "a"], [0.1, 0.2], {"event": "A"}, "not among the labels"),
        (["a", "b", "c"], [0.1, 0.2, 0.3], {"event": "a"}, "row 2 .* third"),
        ([0, 1], [0.1, 0.9], {"n_bins": [0, 0.5]}, "within the bin edges"),
        ([0, 1], [0.1, 0.9], {"n_bins": [0, 0.5, 0.5, 1]}, "rising order"),
        ([0, 1], [0.1, 0.9], {"n_bins": 2.5}, "whole number"),
        ([0, 1], [0.1, 0.9], {"nan_policy": "drop"}, "nan_policy"),
    ],
)
def test_bad_input_is_refused(y, proba, options, message):
    for function in (cr.expected_calibration_error, cr.calibration_curve):
        with pytest.raises(cr.InputError, match=message):
            function(y, proba, **options)


@pytest.mark.parametrize("function", [cr.expected_calibration_error, cr.brier_score, cr.roc_auc])
@pytest.mark.parametrize(("column", "value"), [(0, 3), (0, np.nan), (1, np.nan)])
def test_the_first_bad_row_of_a_long_column_is_named(function, column, value):
    columns = [np.arange(400_000.0) % 2, np.full(400_000, 0.5)]
    columns[column][[123_456, 390_000]] = value
    with pytest.raises(ValueError, match="row 123456 "):
        function(*columns)


@pytest.mark.parametrize(
    ("column", "value"), [(0, 2), (0, -1), (0, -(2**63)), (1, 1 + 2**-52), (1, -5e-324), (1, np.inf), (1, -np.inf)]
)
def test_no_bad_value_hides_among_values_that_are_read_in_place(column, value):
    for row in range(1000, 1008):
        columns = [np.arange(3000) % 2, np.full(3000, 0.5)]
        columns[column][row] = value
        with pytest.raises(cr.InputError, match=f"row {row} "):
            cr.expected_calibration_error(*columns)


def test_one_class_is_undefined():
    with pytest.warns(cr.CalibrankWarning, match="no events"):
        result = cr.predictive_metrics([0, 0], [0.1, 0.3])
    assert [result["roc_auc"], result["average_precision"], result["brier_score"]] == oracle.near(
        [np.nan, np.nan, 0.05]
    )
