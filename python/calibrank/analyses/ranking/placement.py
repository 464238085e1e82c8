"""The former interface to `ranks`, for its last callers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from calibrank._core import PartialScores
from calibrank.analyses.ranking.ranks import rank_controls, rank_table
from calibrank.analyses.ranking.scan import TOP
from calibrank.data.direction import Direction
from calibrank.data.rankings.rows import Entries
from calibrank.data.rankings.spec import DUPLICATE_RULES, RankingSpec
from calibrank.data.rankings.table import GeneTable, TableReader

__all__ = ["DUPLICATE_RULES", "TOP", "Batch", "Placement", "Reading", "Survey", "place_in_batches"]
Placement: TypeAlias = Any
Survey: TypeAlias = Any


@dataclass(frozen=True)
class Reading:
    gene: str
    higher_is_better: bool
    duplicates: str
    from_file: bool
    controls: Any


def _as_placement(ranks: Any) -> Any:
    ranks.survey, ranks.candidate, ranks.rung = ranks.scan, ranks.gene, ranks.is_ranked - 1
    return ranks


class Batch:
    def __init__(self, ids: Any, reading: Reading) -> None:
        reader = TableReader(RankingSpec(reading.gene, reading.duplicates, reading.controls), reading.from_file, {})
        self.ids, self.reading, self.genes = ids, reading, GeneTable(reader, Entries(ids, []), len(ids))

    @property
    def candidate_genes(self) -> Any:
        return np.arange(self.genes.n_genes, dtype=np.uint32)

    def per_gene(self, column: Any) -> Any:
        return self.genes.collapse(column.oriented(self.reading.higher_is_better)).scores

    def mean_per_gene(self, column: Any) -> Any:
        return self.genes._by_gene(PartialScores(column), "mean").values

    def place(self, column: Any) -> Any:
        scores = self.genes.collapse(column.oriented(self.reading.higher_is_better))
        return _as_placement(rank_controls(self.genes, scores))


def place_in_batches(table: Any, score: str, reading: Reading) -> Any:
    spec = RankingSpec(reading.gene, reading.duplicates, reading.controls)
    return _as_placement(rank_table(table, spec, score, Direction(reading.higher_is_better)))
