"""The calibration curve, as arrays and as a table."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.arguments import check_flag
from calibrank.base.errors import require
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.bins import Bins
from calibrank.metrics.calibration_error import calibration_error

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray


def calibration_curve(
    y: Any,
    proba: Any,
    n_bins: Any = 10,
    *,
    strategy: str = "uniform",
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64] | NDArray[np.float64]]:
    """Each bin's mean risk, event rate and row count, or its weight if there are weights.

    Empty bins stay, with NaN rates. Takes the arguments of `expected_calibration_error`.
    """
    sums = Bins(n_bins, strategy).total(
        SampleSource(y, {"proba": proba}, data, event, pos_label, sample_weight, nan_policy)
    )
    return *sums.means(), sums.rows.astype(np.int64) if sample_weight is None else sums.weight


def calibration_metrics(
    y: Any,
    proba: Any,
    n_bins: Any = 10,
    *,
    strategy: str = "uniform",
    keep_empty: bool = False,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> pd.DataFrame:
    """A pandas frame with a row for each bin that holds data, then a "summary" row with the calibration error.

    `keep_empty` keeps the other bins too, with NaN rates. With weights, `n` counts rows and `weight` adds theirs.
    """
    pandas, keep_empty = require("pandas", "calibration_metrics"), check_flag(keep_empty, "keep_empty")
    sums = Bins(n_bins, strategy).total(
        SampleSource(y, {"proba": proba}, data, event, pos_label, sample_weight, nan_policy)
    )
    used, (risks, rates) = np.flatnonzero(keep_empty | (sums.weight > 0)), sums.means()
    columns = {
        "bin": np.array([*used.tolist(), "summary"], dtype=object),
        "bin_low": np.append(sums.edges[used], math.nan),
        "bin_high": np.append(sums.edges[used + 1], math.nan),
        "n": np.append(sums.rows[used].astype(np.int64), sums.n),
        "observed_event_rate": np.append(rates[used], sums.event_rate),
        "mean_predicted_risk": np.append(risks[used], sums.mean_risk),
        "expected_calibration_error": np.append(np.full(len(used), math.nan), calibration_error(sums)),
    }
    if sample_weight is not None:
        columns["weight"] = np.append(sums.weight[used], sums.total)
    return pandas.DataFrame(columns, copy=False)
