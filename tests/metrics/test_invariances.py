"""What holds for every metric. One table drives all of it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import partial

import calibrank as cr
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import cohort


@dataclass(frozen=True)
class Metric:
    name: str
    function: Callable
    by_rank: bool = False
    """Whether only the order of the scores matters."""
    repeats: bool = True
    """Whether a whole weight is that many copies of the row. It is not so for an interval: copies add certainty."""
    kept: int | None = None
    """How many figures come before the counts or sums of weights."""
    paired: bool = False

    def __call__(self, y, scores, **options):
        second = [("other" if "data" in options else OTHER[options.pop("rows", ...)])] if self.paired else []
        options.pop("rows", None)
        return np.array(list(numbers(self.function(y, scores, *second, **options))), dtype=float)[: self.kept]


def numbers(value):
    if is_dataclass(value):
        value = asdict(value)
    if isinstance(value, pd.DataFrame):
        value = value.drop(columns=["bin", "n", "weight"], errors="ignore").to_numpy()
    if isinstance(value, dict | tuple | np.ndarray):
        for part in value.values() if isinstance(value, dict) else value:
            yield from numbers(part)
    else:
        yield value


METRICS = [
    Metric("roc_auc", cr.roc_auc, by_rank=True),
    Metric("average_precision", cr.average_precision, by_rank=True),
    Metric("brier_score", cr.brier_score),
    Metric("predictive_metrics", cr.predictive_metrics, kept=5),
    Metric("expected_calibration_error", cr.expected_calibration_error),
    Metric("uneven bins", partial(cr.expected_calibration_error, n_bins=[0, 0.1, 0.55, 1])),
    Metric("quantile bins", partial(cr.expected_calibration_error, strategy="quantile"), repeats=False),
    Metric("calibration_curve", cr.calibration_curve, kept=20),
    Metric("calibration_metrics", cr.calibration_metrics),
    Metric("roc_auc_interval", cr.roc_auc_interval, by_rank=True, repeats=False),
    Metric("compare_auc", cr.compare_auc, by_rank=True, repeats=False, paired=True),
    Metric("bootstrap_metrics", partial(cr.bootstrap_metrics, n_resamples=20), repeats=False),
]
N = 1300
Y, RISK = cohort(n=N)
RISK = np.where(np.arange(N) % 3, RISK, RISK.round(1))
RANDOM = np.random.default_rng(1)
OTHER, WEIGHT = RISK + RANDOM.normal(0, 0.2, N).round(1), RANDOM.integers(0, 4, N)


def each(wanted=lambda metric: True):
    return pytest.mark.parametrize("metric", list(filter(wanted, METRICS)), ids=lambda metric: metric.name)


either_way = pytest.mark.parametrize("weight", [None, WEIGHT / 7], ids=["plain", "weighted"])


def assert_same(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-9, atol=1e-13)


def of_rows(metric, rows, weight=None):
    return metric(Y[rows], RISK[rows], sample_weight=None if weight is None else weight[rows], rows=rows)


@each()
@either_way
def test_the_order_of_the_rows_does_not_matter(metric, weight):
    assert_same(of_rows(metric, RANDOM.permutation(N), weight), of_rows(metric, ..., weight))


@each()
@pytest.mark.parametrize("scale", [1e-60, 0.3, 1e60])
def test_only_the_ratios_of_weights_matter(metric, scale):
    assert_same(of_rows(metric, ..., WEIGHT * scale), of_rows(metric, ..., WEIGHT))
    assert_same(of_rows(metric, ..., np.full(N, scale)), metric(Y, RISK))


@each()
def test_a_weight_of_zero_leaves_a_row_out(metric):
    assert_same(of_rows(metric, ..., WEIGHT), of_rows(metric, WEIGHT > 0, WEIGHT))


@each(lambda metric: metric.repeats)
def test_a_whole_weight_is_so_many_rows(metric):
    assert_same(of_rows(metric, ..., WEIGHT), of_rows(metric, np.repeat(np.arange(N), WEIGHT)))


@each(lambda metric: metric.by_rank)
@either_way
def test_only_the_order_of_the_scores_matters(metric, weight):
    for scores in (1e9 * RISK**3 - 5, np.unique(RISK, return_inverse=True)[1]):
        assert_same(metric(Y, scores, sample_weight=weight), of_rows(metric, ..., weight))


@each()
@either_way
def test_omitting_is_filtering(metric, weight):
    no_outcome, no_risk = np.arange(N) % 11 == 5, np.arange(N) % 13 == 7
    kept = ~no_outcome & ~no_risk
    holes = {"sample_weight": None if weight is None else np.where(kept, weight, np.nan)}
    y, risk = np.where(no_outcome, np.nan, Y), np.where(no_risk, np.nan, RISK)
    assert_same(metric(y, risk, nan_policy="omit", **holes), of_rows(metric, kept, weight))
    with pytest.raises(cr.InputError, match="is missing in row 7"):
        metric(Y, risk)


@each()
def test_the_labels_do_not_matter(metric):
    for y, event in [(np.where(Y, "cancer", "well"), "cancer"), (2 - Y, 1), (Y == 0, False), (Y, 1), (2 * Y - 1, 1)]:
        assert_same(metric(y, RISK, pos_label=event), metric(Y, RISK))
        assert_same(metric(y, RISK, event=event), metric(Y, RISK))


@each()
@either_way
def test_the_container_does_not_matter(metric, weight):
    want, columns = of_rows(metric, ..., weight), {"y": Y, "risk": RISK, "other": OTHER, "w": WEIGHT / 7}
    for wrap in (pd.Series, pl.Series, np.ndarray.tolist, lambda values: values[:, None]):
        assert_same(metric(wrap(Y), wrap(RISK), sample_weight=None if weight is None else wrap(weight)), want)
    assert_same(metric("y", "risk", data=columns, sample_weight=None if weight is None else "w"), want)


@each()
@either_way
def test_batches_do_not_matter(metric, weight):
    dask, dd = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")
    # Few events, so that the table is not loaded for their sake.
    rows = ~Y.astype(bool) | (np.arange(N) % 8 == 0)
    frame = pd.DataFrame({"y": Y, "risk": RISK, "other": OTHER, "w": WEIGHT / 7})[rows]
    with dask.config.set(scheduler="sync"):
        got = metric("y", "risk", data=dd.from_pandas(frame, 5), sample_weight=None if weight is None else "w")
    assert_same(got, of_rows(metric, rows, weight))


@each()
def test_series_in_different_orders_are_refused(metric):
    y, risk, weight = map(pd.Series, (Y, RISK, WEIGHT))
    for columns, options in [((y, risk[::-1]), {}), ((Y, risk), {"sample_weight": weight[::-1]})]:
        with pytest.raises(cr.InputError, match="different orders"):
            metric(*columns, **options)


@each()
@pytest.mark.parametrize("row", [3, N - 1])
@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_a_bad_weight_is_named(metric, row, value):
    with pytest.raises(cr.InputError, match=f"sample_weight must hold weights .* row {row} "):
        metric(Y, RISK, sample_weight=np.where(np.arange(N) == row, value, 1))


@each()
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": np.zeros(N)}, "are all 0"),
        ({"sample_weight": np.full(N, 1e-200)}, "Scale them up"),
        ({"sample_weight": np.ones(N - 1)}, "same length"),
        ({"event": 0, "pos_label": 1}, "only one"),
    ],
)
def test_bad_options_are_refused(metric, options, message):
    with pytest.raises(cr.InputError, match=message):
        metric(Y, RISK, **options)
