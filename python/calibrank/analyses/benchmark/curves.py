"""The ROC, precision-recall and top-k curves of a benchmark."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.benchmark.figures import Figures
    from calibrank.data.truth.labelled import Labelled

_DECIMALS = 6
_POINTS_OF_RECALL = 60


@dataclass(frozen=True)
class Curves:
    """With groups, the mean of their curves. Each array of a mapping belongs to a score."""

    grid: NDArray[np.float64]
    """The false positive rates of `roc`, and the recalls of `precision`."""
    roc: Mapping[str, NDArray[np.float64]]
    precision: Mapping[str, NDArray[np.float64]]
    k: NDArray[np.int64]
    top: Mapping[str, NDArray[np.float64]]
    """At each k: with groups, the share that have a true item in their top k; without, the recall."""


def curves_of(scores: list[str], figures: Figures, one_list: Labelled | None) -> Curves:
    def mean(name: str, metric: int) -> dict[str, NDArray[np.float64]]:
        n_groups = figures.sums["metrics"][:, metric, :1]
        curves = figures.sums[name].cumsum(axis=1) / (_core.CURVE_UNIT * np.where(n_groups > 0, n_groups, np.nan))
        return dict(zip(scores, curves.round(_DECIMALS), strict=True))

    grid = np.linspace(0, 1, figures.sums["roc"].shape[1]).round(_DECIMALS)
    if one_list is None:
        k, top = np.arange(figures.sums["hits"].shape[1]) + 1, mean("hits", 2)
    else:
        k = np.unique(np.geomspace(1, len(one_list.is_true), _POINTS_OF_RECALL).round().astype(np.int64))
        cutoffs, in_table = [(size, None) for size in k.tolist()], one_list.is_true.sum() / figures.n_positive[0][0]
        recalls = (_core.recall_at_k(one_list.labels, column, cutoffs)[0] for column in one_list.scores.values())
        top = dict(zip(scores, (in_table * np.array([*recalls])).round(_DECIMALS), strict=True))
    return Curves(grid, mean("roc", 0), mean("precision", 1), k, top)
