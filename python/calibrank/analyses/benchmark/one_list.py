"""The uncertainty of the metrics of one list, whose rows or clusters are resampled."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.analyses.benchmark.figures import Figures, Moments
from calibrank.analyses.benchmark.limits import Estimates, clustered_variance
from calibrank.base.progress import show_progress
from calibrank.data.sample import Sample
from calibrank.metrics.auc import auc_interval
from calibrank.metrics.intervals import effective_count

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.benchmark.options import BenchmarkOptions
    from calibrank.data.truth.labelled import Labelled

# The kernel takes 32 replicates at a time on each thread.
_LANES = 32
_WORK_PER_PIECE = 1_000_000_000
# One true item that the two scores put in unrelated places moves a difference in AUC by about half its share.
_REACH_OF_DIFFERENCE = 0.5


class OneList:
    """The metrics by score, and their differences by pair."""

    def __init__(self, labelled: Labelled, figures: Figures, options: BenchmarkOptions) -> None:
        self._labelled, self._options = labelled, options
        self._weights = None if labelled.weights is None else labelled.weights.to_numpy()
        self._scored = [
            ~np.isnan(column.to_numpy()) if column.missing()[1] else None for column in labelled.scores.values()
        ]
        self._complete = self._class_sizes(None)
        n_scores, k = len(self._scored), len(options.cutoffs)
        self._of_scores = np.array([self._classes(flags) for flags in self._scored])
        of_pairs = np.array([self._classes(*pair) for pair in combinations(self._scored, 2)]).reshape(-1, 2)

        # The first true row is one observation, however long the list, so those metrics are not resampled.
        variance = np.zeros((n_scores + len(of_pairs), len(options.metrics)))
        variance[:, [0, 1, *range(3 + k, 3 + 3 * k)]] = self._resampled_variances()
        units = self._units(np.concatenate([self._of_scores, of_pairs]))
        # Unscored true items count for the recall of a score by itself.
        units[:n_scores, 3 + k : 3 + 2 * k] = self._complete[0] + labelled.absent[0]
        variance[:n_scores, -1], units[:n_scores, -1] = np.array([self._coverage(flags) for flags in self._scored]).T
        is_mean = np.array([not name.startswith("recall") for name in options.metrics])
        reach = np.array([_REACH_OF_DIFFERENCE] * 2 + [1] * (1 + 3 * k))
        own, paired = (Moments.of(figures.sums[name]).mean for name in ("metrics", "differences"))
        self._metrics = Estimates(own, variance[:n_scores], units[:n_scores], np.ones(1), 0, is_mean)
        self.differences = Estimates(paired, variance[n_scores:, :-1], units[n_scores:, :-1], reach, -1)

    def limits(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Of the metrics. Those of the AUC are formed as everywhere else."""
        metrics, confidence = self._metrics, self._options.confidence
        low, high = metrics.limits(confidence)
        for score, (true, false) in enumerate(self._of_scores.tolist()):
            if min(true, false) >= 2:
                degrees = max(true, false) - 1 if self._labelled.clusters else np.inf
                found = auc_interval(
                    metrics.value[score, 0], metrics.variance[score, 0], true, false, confidence, degrees
                )
                low[score, 0], high[score, 0] = found.low, found.high
        return low, high

    def _resampled_variances(self) -> NDArray[np.float64]:
        labelled, options = self._labelled, self._options
        names, scores = list(labelled.scores), list(labelled.scores.values())
        sample = Sample(labelled.labels, scores[0], labelled.weights, labelled.clusters and labelled.clusters.codes)
        by_name = sorted(range(len(names)), key=names.__getitem__)
        bootstrap = _core.ListBootstrap(sample, scores, by_name, int(labelled.absent[0]), [*options.cutoffs.values()])
        step = _LANES * max(_WORK_PER_PIECE // (_LANES * bootstrap.work), _core.thread_count())
        starts, total = range(0, options.n_resamples, step), options.n_resamples
        pieces = show_progress(starts, len(starts), "Resampling")
        sums = sum(bootstrap.run(options.seed, start, min(start + step, total)) for start in pieces)
        found = Moments.of(np.reshape(sums, (-1, 2 + 2 * len(options.cutoffs), 5)))
        # Resampling n units gives (n - 1) / n of the variance.
        n_units = len(labelled.clusters.names) if labelled.clusters else len(labelled.is_true)
        return found.variance * (n_units / max(n_units - 1, 1))

    def _sizes(self, rows: NDArray[np.bool_]) -> NDArray[np.float64]:
        """What each unit holds of these rows."""
        sizes = rows.astype(float) if self._weights is None else rows * self._weights
        clusters = self._labelled.clusters
        return sizes if clusters is None else np.bincount(clusters.codes, sizes).astype(float)

    def _class_sizes(self, kept: NDArray[np.bool_] | None) -> tuple[float, ...]:
        is_true = self._labelled.is_true
        classes = [rows if kept is None else rows & kept for rows in (is_true, ~is_true)]
        if self._weights is None and self._labelled.clusters is None:
            return tuple(float(np.count_nonzero(rows)) for rows in classes)
        return tuple(effective_count(self._sizes(rows)) for rows in classes)

    def _classes(self, *scored: NDArray[np.bool_] | None) -> tuple[float, ...]:
        """What the true and the false rows that have these scores are worth."""
        partial = [flags for flags in scored if flags is not None]
        return self._class_sizes(partial[0] & partial[-1]) if partial else self._complete

    def _units(self, classes: NDArray[np.float64]) -> NDArray[np.float64]:
        (true, false), cutoffs = classes.T, self._options.cutoffs.values()
        tops = [size if share is None else len(self._labelled.is_true) * size / share for size, share in cutoffs]
        one = np.ones_like(true)
        of_top = [one] * len(tops) + [true] * len(tops) + [np.minimum(true, size) for size in tops]
        return np.column_stack([np.minimum(true, false), true, one, *of_top, one])

    def _coverage(self, scored: NDArray[np.bool_] | None) -> tuple[float, float]:
        """Its variance and its units."""
        n_rows, absent = len(self._labelled.is_true), int(self._labelled.absent[0])
        if self._weights is None and self._labelled.clusters is None:
            n, share = n_rows + absent, (n_rows if scored is None else np.count_nonzero(scored)) / (n_rows + absent)
            return share * (1 - share) / max(n - 1, 1), n
        sizes = self._sizes(np.ones(n_rows, dtype=np.bool_))
        totals = np.append(sizes if scored is None else self._sizes(scored), np.zeros(absent))
        sizes = np.append(sizes, np.full(absent, sizes.sum() / n_rows))
        return clustered_variance(totals, sizes), effective_count(sizes)
