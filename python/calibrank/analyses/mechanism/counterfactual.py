"""Asking a fitted model what happens to its risk when the biology is changed."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.analyses.mechanism.coherence import EFFECT, SEVERITY, status_of
from calibrank.base.arguments import as_names, check_fraction
from calibrank.base.errors import CalibrankWarning, InputError
from calibrank.base.progress import show_progress
from calibrank.base.results import Interval
from calibrank.metrics.intervals import NO_INTERVAL, critical_t, ratio
from calibrank.sources.build import table_of_rows
from calibrank.sources.columns import as_numbers, numbers_in
from calibrank.sources.open import open_source
from calibrank.sources.scaling import scaled_copies

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.source import Source


@dataclass(frozen=True)
class Intervention:
    """Multiply each named feature by its scale; risk should then rise (+1) or fall (-1).

    `severity_weight` defaults to the mean |log scale| of the scales other than 1.
    """

    column_scales: Mapping[str, float]
    expected_direction: float
    severity_weight: float | None = None


def counterfactual_tests(
    model: Any,
    table: Any,
    features: Sequence[str],
    interventions: Mapping[str, Any],
    *,
    tolerance: float = 1e-9,
    confidence: float = 0.95,
) -> Any:
    """A row for each intervention: how the model's risks moved, and whether that was as expected.

    `model.predict_proba` gets the `features` of `table` as the caller's kind of table (collected, if it is lazy),
    and the caller's own is not changed. The `*_absolute_risk_change` columns are signed. `status` is "correct",
    "wrong", "unresponsive" (the mean change is within `tolerance`) or "untestable" (no scaled column is a feature,
    or no direction is expected).
    """
    tolerance, confidence = (
        check_fraction(tolerance, "tolerance"),
        check_fraction(confidence, "confidence", inclusive=False),
    )
    if not isinstance(interventions, Mapping) or not interventions:
        raise InputError("interventions must map one or more names to an Intervention.")
    source = open_source(table)
    names = list(dict.fromkeys(source.find(name) for name in as_names(features, "features")))
    if not names:
        raise InputError("features must name at least one column.")
    scaled = scaled_copies(table, source, names)
    before = _risks(model, scaled({}))
    rows = []
    for name, intervention in show_progress(interventions.items(), len(interventions), "Interventions"):
        all_scales, expected, severity = _checked(name, intervention)
        scales = {found: scale for column, scale in all_scales.items() if (found := source.lookup(column)) in names}
        _warn_of_negatives(source, name, [column for column, scale in scales.items() if scale != 1])
        after = _risks(model, scaled(scales)) if scales else before
        rose, fell, same = _count_changes(before, after, tolerance)
        changes = after - before
        mean = float(changes.mean())
        observed = 0 if abs(mean) <= tolerance else 1 if mean > 0 else -1
        status, interval = status_of(expected if scales else 0, observed), _mean_interval(changes, confidence)
        rows.append(
            {
                "intervention": str(name),
                "mean_predicted_risk_before": before.mean(),
                "mean_predicted_risk_after": after.mean(),
                EFFECT: mean,
                "median_absolute_risk_change": np.median(changes),
                SEVERITY: severity,
                "expected_direction": expected,
                "observed_direction": observed,
                "failed_directionality_test": status in ("wrong", "unresponsive"),
                "n_increased": rose,
                "n_decreased": fell,
                "n_unchanged": same,
                "status": status,
                "mean_change_low": interval.low,
                "mean_change_high": interval.high,
            }
        )
    return source.like(table_of_rows(rows))


def intervention_conformity(
    model: Any,
    X: Any,
    interventions: Mapping[str, Mapping[str, float]],
    expected_directions: Mapping[str, float],
    *,
    tolerance: float = 0.005,
) -> dict[str, float]:
    """Coherence for a model with `intervene(unit=, scale=)` and `clear_interventions()`.

    Returns `conformity_score`, `n_scored` and each mean change as `delta__<name>`. A pass needs the expected sign and
    a mean change of at least `tolerance`. The model is left without interventions, even after an error.
    """
    tolerance = check_fraction(tolerance, "tolerance")
    if unknown := [name for name in expected_directions if name not in interventions]:
        raise InputError(f"expected_directions has {unknown[0]!r}, which is not among the interventions.")
    expected = {name: _direction(name, expected_directions.get(name)) for name in interventions}
    plans = {name: _checked_scales(name, units) for name, units in interventions.items()}
    deltas = {}
    try:
        model.clear_interventions()
        before = _risks(model, X)
        for name, units in plans.items():
            for unit, scale in units.items():
                model.intervene(unit=unit, scale=scale)
            after = _risks(model, X)
            model.clear_interventions()
            _count_changes(before, after, tolerance)
            deltas[name] = float((after - before).mean())
    finally:
        model.clear_interventions()
    statuses = [status_of(expected[name], delta if abs(delta) >= tolerance else 0) for name, delta in deltas.items()]
    n_scored = len(statuses) - statuses.count("untestable")
    scores = {"conformity_score": ratio(statuses.count("correct"), n_scored), "n_scored": n_scored}
    return scores | {f"delta__{name}": delta for name, delta in deltas.items()}


def _warn_of_negatives(source: Source, intervention: str, names: list[str]) -> None:
    columns = source.collect(dict.fromkeys(names, "any")) if names else {}
    for name in names:
        if (numbers_in(columns, name).to_numpy() < 0).any():
            warnings.warn(
                f"{intervention} scales {name!r}, which has negative values. Those move the opposite way, so "
                "the expected direction may not apply.",
                CalibrankWarning,
                stacklevel=3,
            )


def _direction(name: str, value: Any) -> int:
    if value is not None and not isinstance(value, Real):
        raise InputError(f"The expected direction of {name!r} must be 1, -1 or 0, not {value!r}.")
    return 0 if value is None else int(float(value) > 0) - int(float(value) < 0)


def _checked_scales(name: str, scales: Any) -> Mapping[Any, Any]:
    if not isinstance(scales, Mapping):
        raise InputError(f"Intervention {name!r} needs a mapping from each feature or unit to its scale.")
    for target, scale in scales.items():
        if not isinstance(scale, Real) or not 0 <= float(scale) < math.inf:
            raise InputError(f"Intervention {name!r} scales {target!r} by {scale!r}. Use a finite number, 0 or more.")
    return scales


def _checked(name: str, intervention: Any) -> tuple[dict[str, float], int, float]:
    """An intervention's scales, expected direction and severity."""
    given = _checked_scales(name, getattr(intervention, "column_scales", None))
    scales = {str(column): float(scale) for column, scale in given.items()}
    severity = getattr(intervention, "severity_weight", None)
    if severity is None:
        sizes = [abs(math.log(scale)) if scale else math.inf for scale in scales.values() if scale != 1]
        severity = sum(sizes) / max(len(sizes), 1)
    return scales, _direction(name, intervention.expected_direction), float(severity)


def _risks(model: Any, inputs: Any) -> NDArray[np.float64]:
    if not hasattr(model, "predict_proba"):
        raise InputError(f"The model needs a predict_proba method, which {type(model).__name__} lacks.")
    predicted = np.asarray(model.predict_proba(inputs))
    if predicted.shape[1:] not in ((), (2,)) or not predicted.size or not predicted.ndim:
        raise InputError(
            f"predict_proba returned shape {predicted.shape}. It must give a row a sample, for two classes."
        )
    return as_numbers(predicted if predicted.ndim == 1 else predicted[:, 1], "predict_proba's result").to_numpy()


def _count_changes(before: NDArray[np.float64], after: NDArray[np.float64], tolerance: float) -> tuple[int, int, int]:
    """The samples that rose, fell and stayed. It also checks that both are probabilities."""
    return _core.change_counts(as_numbers(before, "The risk before"), as_numbers(after, "The risk after"), tolerance)


def _mean_interval(changes: NDArray[np.float64], confidence: float) -> Interval:
    mean, spread = float(changes.mean()), float(changes.std(ddof=1)) if len(changes) > 1 else 0.0
    if spread <= 1e-12 * abs(mean):
        return NO_INTERVAL
    margin = critical_t(confidence, len(changes) - 1) * spread / math.sqrt(len(changes))
    return Interval(mean - margin, mean + margin)
