"""Where the controls stand in one ranking."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.analyses.ranking.scan import RankingScan, scan_ranking
from calibrank.base.caching import cached_property
from calibrank.data.rankings.table import TableReader, gather_genes, read_genes

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction
    from calibrank.data.rankings.spec import RankingSpec
    from calibrank.data.rankings.table import GeneScores, GeneTable
    from calibrank.sources.source import Source

GATHER_LIMIT = 4_000_000
"""The most genes that are fetched from a cluster before it is asked whether any repeats."""


class ControlRanks:
    """Arrays are indexed by control."""

    def __init__(
        self, genes: GeneTable, scores: GeneScores, core: _core.ControlRanks, scan: RankingScan | None = None
    ) -> None:
        self.genes, self.scores, self.core, self._scan = genes, scores, core, scan
        self.controls, self.n_ranked = genes.spec.controls, core.n_ranked

    @property
    def scan(self) -> RankingScan:
        self._scan = self._scan or scan_ranking(self.genes, self.scores, self.n_ranked)
        return self._scan

    @cached_property
    def gene(self) -> NDArray[np.int64]:
        """Each control's number in `genes`, or -1."""
        return self.core.genes().view(np.int32).astype(np.int64)

    @cached_property
    def percentile(self) -> NDArray[np.float64]:
        """NaN for a control that is absent or has no score."""
        return self.core.percentiles()

    @property
    def in_table(self) -> NDArray[np.bool_]:
        return self.gene >= 0

    @property
    def is_ranked(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.percentile)


def rank_controls(genes: GeneTable, scores: GeneScores) -> ControlRanks:
    return ControlRanks(genes, scores, _core.ControlRanks(genes.index, scores.scores, scores.n_rows))


def rank_table(source: Source, spec: RankingSpec, score: str, direction: Direction) -> ControlRanks:
    """One score of a table of any size. Memory grows with the genes, or not at all if it need not look for repeats."""
    reader = TableReader(spec, bool(source.inputs), {score: direction})
    genes, batches = None, None
    if source.streamed and spec.duplicates == "keep":
        batches = source
    elif source.distributed and (genes := gather_genes(source, reader, GATHER_LIMIT)) is None:
        batches = source.partitioned_by(spec.gene, list(reader.roles))
    if batches is not None:
        from calibrank.analyses.ranking.counting import count_in_batches

        if (counted := count_in_batches(batches, reader)) is not None:
            return ControlRanks(counted.excerpt, counted.scores, counted.ranks, counted.scan)
    genes = genes or read_genes(batches or source, spec, reader.scores)
    return rank_controls(genes, genes.scores(score))
