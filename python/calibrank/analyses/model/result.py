"""What a model validation returns: aggregates only, never a row. Field names are the keys of the JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from calibrank.base.results import Estimate, Finding, Interval, Result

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


@dataclass(frozen=True)
class NetBenefit:
    """Of acting on every row whose risk is at or above the threshold, and of acting on all rows."""

    threshold: float
    model: float
    treat_all: float


@dataclass(frozen=True, eq=False)
class Curves:
    """A few hundred points of the ROC and precision-recall curves, from the highest threshold down."""

    false_positive_rate: NDArray[np.float64]
    recall: NDArray[np.float64]
    precision: NDArray[np.float64]


@dataclass(frozen=True)
class ModelSummary:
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
    subgroups: Mapping[str, ModelSummary] | None
    _curves: Curves = field(compare=False, repr=False)

    @property
    def curves(self) -> Curves:
        return self._curves


@dataclass(frozen=True)
class ModelComparison:
    """A paired DeLong test on the `n` rows that both models score. `difference` is the first AUC less the second."""

    first: str
    second: str
    n: int
    difference: float
    low: float
    high: float
    z: float
    p_value: float


@dataclass(frozen=True, repr=False)
class ModelValidation(Result):
    """The predictive skill of one or more models. It says nothing of whether they are right for the right reasons."""

    models: Mapping[str, ModelSummary]
    comparisons: list[ModelComparison]
    findings: list[Finding]
    provenance: Provenance
