"""The uncertainty of means over groups, which are the sample."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from calibrank.analyses.benchmark.figures import Figures, Moments, Plan, measure
from calibrank.analyses.benchmark.limits import Estimates, clustered_variance
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.data.sample import Labels
from calibrank.data.truth.labelled import Labelled, rows_where
from calibrank.metrics.intervals import effective_count

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.benchmark.options import BenchmarkOptions


def _reach(figures: Figures, options: BenchmarkOptions) -> NDArray[np.float64]:
    """For each metric, how far one item can move it in an average group."""
    n, true = np.concatenate(figures.n), np.concatenate(figures.n_positive)

    def one_over(counts: NDArray[np.int64]) -> float:
        distinct, times = np.unique(counts[counts > 0], return_counts=True)
        return float((times / distinct).sum() / times.sum()) if len(times) else 1.0

    of_classes, of_true, k = one_over(np.minimum(true, n - true)), one_over(true), len(options.cutoffs)
    return np.array([of_classes, of_classes, 1, *[1] * k, *[of_true] * k, *[1] * k, 1])


def independent_groups(figures: Figures, options: BenchmarkOptions) -> tuple[Estimates, Estimates]:
    """The metrics by score, and their differences by pair."""
    reach = _reach(figures, options)
    own, paired = Moments.of(figures.sums["metrics"]), Moments.of(figures.sums["differences"])
    return (
        Estimates(own.mean, own.variance / np.maximum(own.n, 1), own.n.astype(float), reach, 0),
        Estimates(paired.mean, paired.variance / np.maximum(paired.n, 1), paired.n.astype(float), 2 * reach[:-1], -1),
    )


def clustered_groups(labelled: Labelled, figures: Figures, options: BenchmarkOptions) -> tuple[Estimates, Estimates]:
    """As `independent_groups`, for groups that lie within clusters, as patients do within families."""
    own, paired = independent_groups(figures, options)
    clusters = _cluster_of_each_group(labelled, options)
    if clusters is None:
        return own, paired
    assert labelled.groups is not None
    scores, names, values = list(labelled.scores.values()), labelled.groups.names, figures.joined_values()
    scored = [~np.isnan(column.to_numpy()) for column in scores]

    def differences(first: int, second: int) -> NDArray[np.float64]:
        assert labelled.groups is not None
        rows = rows_where(scored[first] & scored[second])
        both = values[:, [first, second]]
        if len(rows) < len(labelled.is_true) or labelled.absent.any():
            shared = Labelled(
                labelled.is_true[rows],
                {str(at): scores[at].take(rows) for at in (first, second)},
                Labels(labelled.groups.codes[rows], names),
                None,
                None if labelled.weights is None else labelled.weights.take(rows),
                np.zeros_like(labelled.absent),
            )
            both = measure(Plan(list(options.cutoffs.values())), shared).joined_values()
        return np.subtract(both[:-1, 0], both[:-1, 1])

    def spread(line: NDArray[np.float64]) -> tuple[float, float]:
        defined = ~np.isnan(line)
        totals, sizes = (np.bincount(clusters, terms).astype(float) for terms in (np.where(defined, line, 0), defined))
        return clustered_variance(totals, sizes), effective_count(sizes)

    pairs = list(combinations(range(len(scores)), 2))
    of_own = np.array([spread(line) for lines in values.swapaxes(0, 1) for line in lines])
    of_pairs = np.array(
        [spread(line) for pair in show_progress(pairs, len(pairs), "Comparing") for line in differences(*pair)]
    )
    own, paired = (
        replace(estimates, variance=found[..., 0], units=found[..., 1])
        for estimates, spreads in ((own, of_own), (paired, of_pairs))
        for found in [spreads.reshape(*estimates.value.shape, 2)]
    )
    return own, paired


def _cluster_of_each_group(labelled: Labelled, options: BenchmarkOptions) -> NDArray[np.intp] | None:
    """None if each cluster lies within a group, since the groups then already keep them whole."""
    groups, clusters = labelled.groups, labelled.clusters
    if groups is None or clusters is None:
        return None
    # A group without rows is a cluster of its own.
    cluster_of, group_of = np.arange(len(groups.names)) + len(clusters.names), np.zeros(len(clusters.names), np.uint32)
    cluster_of[groups.codes], group_of[clusters.codes] = clusters.codes, groups.codes
    if (group_of[clusters.codes] == groups.codes).all():
        return None
    if (cluster_of[groups.codes] != clusters.codes).any():
        raise InputError(
            f"The clusters of {options.cluster!r} cut across the groups of {options.by!r}. With by= (--by), the groups "
            "are the sample, so each must lie within one cluster. Leave out cluster= (--cluster), or merge some."
        )
    return cluster_of
