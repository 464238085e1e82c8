"""Tests and intervals for controls that come in clusters, such as gene families, complexes or loci."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from calibrank import _core
from calibrank.analyses.ranking.result import SetSummary, Side
from calibrank.base import arrays, wording
from calibrank.base.errors import InputError
from calibrank.base.results import Interval
from calibrank.data.sample import MIN_CLUSTERS, Sample
from calibrank.metrics.auc import interval_of
from calibrank.metrics.discrimination import discriminate
from calibrank.metrics.intervals import NO_INTERVAL, critical_t
from calibrank.resampling.strata import StratumMoments
from calibrank.sources.columns import as_numbers, texts_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.data.rankings.table import GeneTable

SummaryT = TypeVar("SummaryT", bound=SetSummary)


def cluster_codes(genes: GeneTable, column: str) -> NDArray[np.uint32]:
    """Each gene's cluster, numbered from 0. A gene without a label is a cluster of its own."""
    codes, labels = texts_in(genes.rows, column).encode()
    if (gene_of_row := genes.gene_of_row) is not None:
        labelled = np.flatnonzero(codes != _core.NO_ID)
        by_row, owners, codes = codes[labelled], gene_of_row[labelled], np.full(genes.n_genes, _core.NO_ID, np.uint32)
        codes[owners] = by_row
        if len(at_odds := np.flatnonzero(codes[owners] != by_row)):
            gene = owners[at_odds[0]]
            first, second = labels.take(np.array([by_row[at_odds[0]], codes[gene]])).to_list()
            raise InputError(
                f"Gene {genes.ids([gene])[0]!r} is in both {first!r} and {second!r} in column {column!r}. Give each "
                "gene one cluster, merging those that share genes."
            )
    alone = np.flatnonzero(codes == _core.NO_ID)
    codes[alone] = len(labels) + np.arange(len(alone))
    return codes


def are_too_few(clusters: NDArray[np.uint32]) -> bool:
    """For the clusters of some controls. Controls that are all unrelated are never too few."""
    return len(arrays.distinct(clusters)) < min(MIN_CLUSTERS, len(clusters))


def marks(n_genes: int, controls: NDArray[np.uint32]) -> _core.Numbers:
    """Whether each gene is one of `controls`."""
    is_control = np.zeros(n_genes, dtype=np.bool_)
    is_control[controls] = True
    return as_numbers(is_control, "the controls")


class Clusters:
    """One ranking with its genes' clusters. A set of which no two genes share a cluster is left as it is."""

    def __init__(self, codes: NDArray[np.uint32], ranks: ControlRanks, confidence: float) -> None:
        self._codes, self._scores, self._confidence = codes, ranks.scores, confidence

    @cached_property
    def _percentiles(self) -> NDArray[np.float64]:
        return _core.percent_rank(self._scores.scores, "average")

    @cached_property
    def _moments(self) -> StratumMoments:
        n_rows = self._scores.n_rows
        strata = np.zeros(len(self._codes), np.uint32) if n_rows is None else _core.row_strata(n_rows)
        return StratumMoments(self._percentiles, strata)

    def shared_by(self, genes: NDArray[np.uint32]) -> NDArray[np.uint32] | None:
        """The cluster of each of these genes, or None if no two share one."""
        clusters = self._codes[genes]
        return clusters if len(arrays.distinct(clusters)) < len(clusters) else None

    def shortage(self, genes: NDArray[np.uint32], side: Side) -> str | None:
        """A sentence, if these controls lie in too few clusters."""
        if not are_too_few(clusters := self._codes[genes]):
            return None
        count = wording.count(len(arrays.distinct(clusters)), "cluster")
        return (
            f"The {len(genes):,} {side} controls found lie in only {count}, and a test or an interval needs "
            f"{MIN_CLUSTERS}. Add controls that are not related to them."
        )

    def tail(self, genes: NDArray[np.uint32], independent: float, *, higher: bool) -> float:
        """A one-sided p-value, which is never under the one for `independent` genes."""
        if (clusters := self.shared_by(genes)) is None or math.isnan(independent):
            return independent
        return max(self._moments.excess(genes).clustered_tail(clusters, higher=higher), independent)

    def widened(self, summary: SummaryT, genes: NDArray[np.uint32]) -> SummaryT:
        """`summary` of these genes, with a p-value and intervals that allow for their clusters."""
        if self.shared_by(genes) is None:
            return summary
        if are_too_few(self._codes[genes]):
            return replace(summary, p_value=math.nan, median_interval=NO_INTERVAL, auc_interval=NO_INTERVAL)
        tail = min(self.tail(genes, summary.p_value / 2, higher=higher) for higher in (True, False))
        sample = Sample(marks(len(self._codes), genes), self._scores.scores, cluster=self._codes)
        return replace(
            summary,
            p_value=min(2 * tail, 1.0),
            median_interval=self._median_interval(summary, genes),
            auc_interval=interval_of(discriminate(sample, with_variance=True), self._confidence),
        )

    def _median_interval(self, summary: SetSummary, genes: NDArray[np.uint32]) -> Interval:
        """Woodruff's (1952): limits for the share of genes below the median, carried back to percentiles."""
        percentiles, plain = self._percentiles[genes], summary.median_interval
        _, cluster, sizes = np.unique(self._codes[genes], return_inverse=True, return_counts=True)
        shares, sides = sizes / len(genes), np.sign(percentiles - summary.median_percentile) / (2 * len(genes))
        error = math.sqrt(float((np.bincount(cluster, sides) ** 2 / (1 - shares)).sum()))
        margin = critical_t(self._confidence, max(1 / float(shares @ shares) - 1, 1.0)) * error
        outside = max(math.floor((0.5 - margin) * len(genes)) - 1, 0)
        percentiles.sort()
        return Interval(min(plain.low, percentiles.item(outside)), max(plain.high, percentiles.item(-1 - outside)))
