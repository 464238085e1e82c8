"""Every metric of every group, and their sums, which add across batches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calibrank import _core
from calibrank.base.progress import show_progress

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.cutoffs import Cutoff
    from calibrank.data.truth.labelled import Labelled

# Rows times pairs of scores in one call: under a second even if each pair shares rows of its own.
_WORK_PER_PIECE = 200_000_000


class Moments(NamedTuple):
    """Of the values that are defined."""

    n: NDArray[np.int64]
    mean: NDArray[np.float64]
    variance: NDArray[np.float64]

    @classmethod
    def of(cls, sums: NDArray[np.int64]) -> Moments:
        """From the five integers in which the kernels give each sum."""
        n, unit = sums[..., 0], 2.0**-_core.MOMENT_BITS
        total, squares = ((sums[..., at] * 2.0**32 + sums[..., at + 1]) * unit for at in (1, 3))
        with np.errstate(divide="ignore", invalid="ignore"):
            return cls(n, total / n, np.maximum(squares - total * total / n, 0) / np.maximum(n - 1, 1))


@dataclass(frozen=True)
class Plan:
    cutoffs: Sequence[Cutoff]
    intervals: int = 1
    """Into how many parts the ROC and precision-recall curves cut their axis."""
    depth: int = 0
    """The last k of the curve of hits."""


@dataclass
class Figures:
    groups: list[str]
    n: list[NDArray[np.int64]]
    """In pieces, as are `n_positive` and `values`. True items without a row are counted."""
    n_positive: list[NDArray[np.int64]]
    values: list[NDArray[np.float64]]
    """By metric, score and group."""
    sums: dict[str, NDArray[np.int64]]
    """The other arrays of `_core.GroupFigures`."""

    def merge(self, other: Figures) -> Figures:
        self.groups += other.groups
        self.n += other.n
        self.n_positive += other.n_positive
        self.values += other.values
        self.sums = {name: sums + other.sums[name] for name, sums in self.sums.items()}
        return self

    def joined_values(self) -> NDArray[np.float64]:
        return self.values[0] if len(self.values) == 1 else np.concatenate(self.values, axis=2)


def measure(plan: Plan, labelled: Labelled) -> Figures:
    is_true, groups, n_scores = labelled.is_true, labelled.groups, len(labelled.scores)
    names = [""] if groups is None else list(groups.names)
    codes = np.zeros(len(is_true), dtype=np.uint32) if groups is None else groups.codes
    grouping, n_metrics = _core.Grouping(codes, len(names)), 4 + 3 * len(plan.cutoffs)
    offsets = grouping.offsets().astype(np.int64)
    n_positive = labelled.n_positive()
    n = np.diff(offsets) + labelled.absent.astype(np.int64)

    def piece(start: int, stop: int) -> Figures:
        found = _core.measure_groups(
            grouping=grouping,
            is_true=is_true.view(np.uint8),
            scores=list(labelled.scores.values()),
            weights=labelled.weights,
            absent=labelled.absent,
            cutoffs=plan.cutoffs,
            intervals=plan.intervals,
            depth=plan.depth,
            start=start,
            stop=stop,
        )
        sums = {
            "metrics": found.metrics.reshape(n_scores, n_metrics, 5),
            "differences": found.differences.reshape(-1, n_metrics - 1, 5),
            "roc": found.roc.reshape(n_scores, -1),
            "precision": found.precision.reshape(n_scores, -1),
            "hits": found.hits.reshape(n_scores, plan.depth),
            "true_scored": found.true_scored.astype(np.int64),
        }
        values = found.values.reshape(n_metrics, n_scores, stop - start)
        return Figures(names[start:stop], [n[start:stop]], [n_positive[start:stop]], [values], sums)

    rows = _WORK_PER_PIECE // (n_scores * (n_scores + 4))
    cuts = np.unique(np.searchsorted(offsets, np.arange(rows, len(is_true), rows))).tolist()
    spans = list(pairwise([0, *(cut for cut in cuts if cut < len(names)), len(names)]))
    return reduce(Figures.merge, (piece(*span) for span in show_progress(spans, len(spans), "Ranking")))
