"""Wald's intervals for the calibration intercept and slope (Cox 1958)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibrank.metrics.intervals import normal_interval

if TYPE_CHECKING:
    from calibrank import _core
    from calibrank.base.results import Interval

_FEW_UNITS = 30


def intercept_interval(line: _core.CalibrationLine, confidence: float) -> Interval:
    return normal_interval(line.intercept.value, line.intercept.variance, confidence, degrees=line.intercept.degrees)


def slope_interval(cohort: _core.Cohort, line: _core.CalibrationLine, confidence: float) -> Interval:
    slope, variance = line.slope, line.slope.variance
    # A few events that happen to have like risks make the jackknife's variance far too small. The intercept's design
    # effect does not depend on where they lie, so it then sets a floor.
    if not cohort.simple and 0 < slope.design_effect < line.intercept.design_effect and _has_a_rare_class(cohort):
        variance *= line.intercept.design_effect / slope.design_effect
    return normal_interval(slope.value, variance, confidence, degrees=slope.degrees)


def _has_a_rare_class(cohort: _core.Cohort) -> bool:
    """Whether the events, or the non-events, lie in only a few of the clusters or rows."""
    rows, few = cohort.interior, min(_FEW_UNITS, (cohort.n_clusters or len(cohort)) / 2)
    return any(cohort.table_ratio(rows, rows[1], cells, cells).units < few for cells in [(1, 0, 0, 0), (0, 1, 0, 0)])
