"""The metrics and their differences, with the intervals and tests that suit the design."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calibrank.analyses.benchmark.figures import Figures, Moments
from calibrank.analyses.benchmark.one_list import OneList
from calibrank.analyses.benchmark.over_groups import clustered_groups, independent_groups
from calibrank.metrics.multiplicity import holm

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.benchmark.options import BenchmarkOptions
    from calibrank.data.truth.labelled import Labelled

    Floats = NDArray[np.float64]


class Summary(NamedTuple):
    """By score and metric."""

    value: Floats
    low: Floats
    high: Floats
    n_groups: NDArray[np.int64]


class Comparisons(NamedTuple):
    """By pair of scores and metric other than coverage."""

    difference: Floats
    low: Floats
    high: Floats
    p_value: Floats
    adjusted_p_value: Floats
    """Each metric's pairs are a family, so that asking for another k cannot change who wins."""
    n_groups: NDArray[np.int64]


def with_intervals(figures: Figures, rows: Labelled | None, options: BenchmarkOptions) -> tuple[Summary, Comparisons]:
    """`rows` are needed unless there are groups and no clusters."""
    own, paired = Moments.of(figures.sums["metrics"]), Moments.of(figures.sums["differences"])
    # One group's values need not pass through the rounding of a sum.
    values = figures.joined_values()[..., 0].T if len(figures.groups) == 1 else own.mean
    if not options.n_resamples:
        none, no_pair = np.full_like(values, np.nan), np.full_like(paired.mean, np.nan)
        return Summary(values, none, none, own.n), Comparisons(
            paired.mean, no_pair, no_pair, no_pair, no_pair, paired.n
        )
    if rows is not None and rows.groups is None:
        one_list = OneList(rows, figures, options)
        (low, high), differences = one_list.limits(), one_list.differences
    else:
        metrics, differences = (
            clustered_groups(rows, figures, options) if rows else independent_groups(figures, options)
        )
        low, high = metrics.limits(options.confidence)
    p_values = differences.p_values()
    return (
        Summary(values, np.minimum(low, values), np.maximum(high, values), own.n),
        Comparisons(paired.mean, *differences.limits(options.confidence), p_values, holm(p_values.T).T, paired.n),
    )


def contenders(summary: Summary, comparisons: Comparisons, metric: int, level: float) -> NDArray[np.bool_]:
    """The scores that no other beats and, if there is only one, those that it does not beat."""
    # A score without a value is compared with no other, and must not keep them from winning.
    competes = ~np.isnan(summary.value[:, metric]) & (summary.value[:, -1] > 0)
    differences, p_values = comparisons.difference[:, metric], comparisons.adjusted_p_value[:, metric]
    if np.isnan(p_values).all():
        return np.zeros_like(competes)
    (first, second), beats = np.triu_indices(len(competes), 1), np.zeros((len(competes),) * 2, dtype=np.bool_)
    beats[first, second], beats[second, first] = (
        (p_values < level) & (differences > 0),
        (p_values < level) & (differences < 0),
    )
    unbeaten: NDArray[np.bool_] = competes & ~beats.any(axis=0)
    # Each pair has rows of its own, so every score may be beaten by another.
    return unbeaten if unbeaten.sum() > 1 else competes & ~beats[unbeaten].any(axis=0)
