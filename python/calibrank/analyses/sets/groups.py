"""Each group of samples against the others: its mean score, and its AUC."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.metrics.rank import rank
from calibrank.sources.build import arrow_array, arrow_table
from calibrank.sources.columns import as_texts, library_of

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

MAX_ROWS = 50_000_000
_SCORES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class GroupFigures:
    """Each figure has a row for each group and a column for each set."""

    groups: list[str]
    sizes: NDArray[np.int64]
    n: NDArray[np.int64]
    """The samples that have a score."""
    mean: NDArray[np.float64]
    auc: NDArray[np.float64]
    mean_of_others: NDArray[np.float64]

    def by_prominence(self) -> NDArray[np.intp]:
        """For each group, the sets in order of the AUC's distance from 0.5 times the gain in the mean.

        The AUC alone would put first a set that no sample detects, whose tiny scores only follow the depth.
        """
        prominence = np.abs(self.auc - 0.5) * (self.mean - self.mean_of_others)
        return np.argsort(-np.nan_to_num(prominence, nan=-np.inf), axis=1, kind="stable")

    def table(self, sets: list[str]) -> pa.Table:
        group, gene_set = (arrow_array(index.ravel()) for index in np.indices(self.n.shape))
        labels = {"group": arrow_array(self.groups).take(group), "gene_set": arrow_array(sets).take(gene_set)}
        return arrow_table(labels | {"n": self.n.ravel(), "mean": self.mean.ravel(), "auc": self.auc.ravel()})


def in_order_of(samples: Sequence[Any], labels: Any) -> Any:
    """A pandas Series whose index holds the samples in another order, put in theirs. Else position pairs them."""
    if library_of(labels) != "pandas" or type(labels).__name__ != "Series" or len(labels) != len(samples):
        return labels
    places = labels.index.get_indexer(samples) if labels.index.is_unique else np.array([-1])
    return labels.iloc[places] if np.array_equal(np.sort(places), np.arange(len(samples))) else labels


def compare_groups(values: NDArray[np.float32], labels: Any) -> GroupFigures:
    (n_samples, n_sets), (codes, names) = values.shape, as_texts(labels, "labels").factorize()
    if len(codes) != n_samples:
        raise InputError(f"There are {len(codes):,} labels for {n_samples:,} samples. Give one for each, in order.")
    if not names or len(names) * n_sets > MAX_ROWS:
        raise InputError(f"The labels make {len(names):,} groups. Give labels such as cell types, which samples share.")
    # Samples without a label form a last group, which counts among the others and is not reported.
    codes, n_groups = np.minimum(codes, len(names)).astype(np.intp), len(names) + 1
    n, sums, rank_sums = np.empty((3, n_sets, n_groups))
    sizes, step = np.bincount(codes, minlength=n_groups), max(_SCORES_AT_ONCE // n_samples, 1)
    starts = range(0, n_sets, step)
    for start in show_progress(starts, len(starts), "Groups"):
        some = transposed(values[:, start : start + step])
        for at, (scores, ranks) in enumerate(zip(some, rank(some, axis=1), strict=True), start):
            scored = slice(None) if not np.isnan(ranks.sum()) else ~np.isnan(scores)
            n[at] = sizes if isinstance(scored, slice) else np.bincount(codes[scored], minlength=n_groups)
            sums[at] = np.bincount(codes[scored], scores[scored], n_groups)
            rank_sums[at] = np.bincount(codes[scored], ranks[scored], n_groups)
    n_others = n.sum(axis=1, keepdims=True) - n
    with np.errstate(invalid="ignore", divide="ignore"):
        auc = (rank_sums - n * (n + 1) / 2) / (n * n_others)
        mean, mean_of_others = sums / n, (sums.sum(axis=1, keepdims=True) - sums) / n_others
    order = sorted(range(len(names)), key=lambda code: _numbers_first(names[code]))
    figures = (figure.T[order] for figure in (mean, auc, mean_of_others))
    return GroupFigures([names[code] for code in order], sizes[order], n.T[order].astype(np.int64), *figures)


def _numbers_first(label: str) -> tuple[int, str]:
    """Cluster 2 comes before cluster 10."""
    return len(label) if label.isdecimal() else 2**31, label


def transposed(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """NumPy alone would read the whole array from memory again for every few columns."""
    out = np.empty(values.shape[::-1], values.dtype)
    for start in range(0, len(values), 256):
        out[:, start : start + 256] = values[start : start + 256].T
    return out
