"""What a model validation returns: aggregates only, never a row. Field names are the keys of the JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from calibrank.base.results import Estimate, Finding, Interval, Result
from calibrank.metrics.paired_risks import DifferenceAtThreshold
from calibrank.metrics.threshold_accuracy import AtThreshold, NetBenefit

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank.base.provenance import Provenance


@dataclass(frozen=True)
class Bin:
    bin_low: float
    bin_high: float
    n: int
    mean_predicted_risk: float
    observed_event_rate: float
    observed_interval: Interval


@dataclass(frozen=True)
class BrierDecomposition:
    """Brier score = miscalibration - discrimination + uncertainty, by isotonic regression (CORP)."""

    miscalibration: float
    discrimination: float
    uncertainty: float


@dataclass(frozen=True, eq=False)
class Curves:
    """A few hundred points of the ROC and precision-recall curves, from the highest threshold down."""

    false_positive_rate: NDArray[np.float64]
    recall: NDArray[np.float64]
    precision: NDArray[np.float64]


@dataclass(frozen=True)
class SmoothCurve:
    """The smoothed event rate at the mean risks of up to 100 even parts of the rows. Empty for under 50 rows."""

    predicted_risk: list[float]
    observed_event_rate: list[float]


@dataclass(frozen=True)
class Drawing:
    """What the plots show, which is finer than the tables when risks are small."""

    bins: list[Bin]
    in_tenths: bool
    """Whether the bins are tenths of the rows, because most rows share one of those asked for."""
    net_benefit: list[NetBenefit]
    highest_threshold: float
    """The limit of the grid from which those were taken."""
    highest_risk: float
    """A round limit to nearly all of the risks."""


@dataclass(frozen=True)
class ModelSummary:
    """The counts are of rows. Every other figure is weighted, if there are weights."""

    n: int
    n_events: int
    n_missing: int
    event_rate: float
    mean_predicted_risk: float
    roc_auc: float
    roc_auc_interval: Interval
    average_precision: float
    brier_score: float
    brier_decomposition: BrierDecomposition
    expected_calibration_error: float
    ece_noise_floor: float
    bins: list[Bin]
    calibration_intercept: float
    calibration_intercept_interval: Interval
    calibration_slope: float
    calibration_slope_interval: Interval
    observed_expected_ratio: float
    observed_expected_ratio_interval: Interval
    net_benefit: list[NetBenefit]
    bootstrap: Mapping[str, Estimate] | None
    n_clusters: int | None
    calibration_p_value: float
    ici: float
    e50: float
    e90: float
    smooth_curve: SmoothCurve
    at_thresholds: list[AtThreshold]
    _curves: Curves = field(compare=False, repr=False)
    _drawing: Drawing = field(compare=False, repr=False)
    subgroups: Mapping[str, ModelSummary] | None = None
    subgroups_p_value: float | None = None
    """Of the hypothesis that the subgroups share one calibration line."""
    within_subgroups_auc: Estimate | None = None

    @property
    def curves(self) -> Curves:
        return self._curves

    @property
    def drawing(self) -> Drawing:
        return self._drawing


@dataclass(frozen=True)
class ModelComparison:
    """Two models on the `n` rows that both score. A difference is first less second, and `difference` is in AUC."""

    first: str
    second: str
    n: int
    difference: float
    low: float
    high: float
    z: float
    p_value: float
    adjusted_p_value: float
    """By Holm's method, over all pairs."""
    first_auc: Estimate
    second_auc: Estimate
    brier_difference: Estimate
    net_benefit_difference: list[DifferenceAtThreshold]
    _on_shared_rows: Mapping[str, ModelSummary] | None = field(default=None, compare=False, repr=False)

    @property
    def on_shared_rows(self) -> Mapping[str, ModelSummary] | None:
        """Both models in full on those rows: for the first few pairs, unless all models score the same rows."""
        return self._on_shared_rows


@dataclass(frozen=True, repr=False)
class ModelValidation(Result):
    """The predictive skill of one or more models. It says nothing of whether they are right for the right reasons."""

    models: Mapping[str, ModelSummary]
    comparisons: list[ModelComparison]
    findings: list[Finding]
    provenance: Provenance
