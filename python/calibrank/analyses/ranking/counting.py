"""Ranking the controls among more genes than are ever held at once, each of which lies in one batch.

The first pass keeps an excerpt: the genes that could be controls, and those at the top. The second counts the genes
below each control's score. The results of both add across batches.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank._core import PartialScores
from calibrank.analyses.ranking.scan import N_EXAMPLES, N_NAMED, TOP, RankingScan, scan_ranking
from calibrank.base import arrays
from calibrank.base.errors import InputError
from calibrank.data.rankings.rows import Entries, Gathered
from calibrank.data.rankings.table import GeneScores, GeneTable, TableReader
from calibrank.sources.columns import numbers_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction
    from calibrank.sources.source import Source

# Enough for the key of every large tie to stay among them (Misra and Gries 1982; Agarwal et al. 2012).
_MOST_COMMON_KEYS = 4 * _core.LARGE_TIE_SHARE


@dataclass(frozen=True)
class _FirstPass:
    excerpt: Gathered
    n_rows: int
    n_ranked: int
    n_repeats: int
    n_date_like: int
    date_like: list[str]
    common_keys: NDArray[np.int64]
    common_counts: NDArray[np.float64]

    def merge(self, other: _FirstPass) -> _FirstPass:
        keys, places = np.unique(np.concatenate([self.common_keys, other.common_keys]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([self.common_counts, other.common_counts])).astype(np.float64)
        if len(keys) > _MOST_COMMON_KEYS:
            counts = counts - np.partition(counts, -_MOST_COMMON_KEYS)[-_MOST_COMMON_KEYS]
        return _FirstPass(
            self.excerpt.merge(other.excerpt),
            self.n_rows + other.n_rows,
            self.n_ranked + other.n_ranked,
            self.n_repeats + other.n_repeats,
            self.n_date_like + other.n_date_like,
            sorted({*self.date_like, *other.date_like})[:N_EXAMPLES],
            keys[counts > 0],
            counts[counts > 0],
        )


def _excerpt(genes: GeneTable, scores: GeneScores) -> Entries:
    first, top = np.arange(min(genes.n_genes, N_EXAMPLES)), _core.top_of(genes.index, scores.scores, TOP, N_NAMED)
    kept = arrays.distinct(np.concatenate([first, top.genes, genes.index.candidates()])).astype(np.uint32)
    return Entries(genes.index.ids(kept), [PartialScores(scores.scores.take(kept))])


def _table_of(reader: TableReader, excerpt: Entries) -> tuple[GeneTable, GeneScores]:
    return GeneTable(reader, excerpt, len(excerpt.ids)), GeneScores(excerpt.columns[0].scores)


def _shorter_excerpt(reader: TableReader, excerpt: Entries) -> Entries:
    return _excerpt(*_table_of(reader, excerpt))


def _first_pass(reader: TableReader, columns: Mapping[str, Any]) -> _FirstPass:
    genes = reader.table(columns)
    # Only whether any gene repeats matters here, and a best score has the type of the others.
    collapsed = genes.index.collapse(genes.entries.columns[0], _core.Duplicates.BEST).finish()
    scores, date_like = GeneScores(collapsed.order), genes.index.date_like()
    n_ranked, common = len(scores.scores) - scores.scores.missing()[1], _core.common_keys(scores.scores)
    return _FirstPass(
        Gathered.of(_excerpt(genes, scores), partial(_shorter_excerpt, reader)),
        genes.n_rows,
        n_ranked,
        collapsed.n_repeats,
        len(date_like),
        sorted(date_like.distinct())[:N_EXAMPLES],
        common.keys,
        common.shares * n_ranked,
    )


def _second_pass(
    score: str, direction: Direction, keys: NDArray[np.int64], columns: Mapping[str, Any]
) -> NDArray[np.uint64]:
    return _core.count_intervals(direction.apply(numbers_in(columns, score)), keys)


@dataclass(frozen=True)
class CountedRanks:
    excerpt: GeneTable
    scores: GeneScores
    ranks: _core.ControlRanks
    scan: RankingScan


def count_in_batches(source: Source, reader: TableReader) -> CountedRanks | None:
    """None if a gene turns out to have several scored rows: its test then needs the rank of every gene."""
    first = source.reduce(reader.roles, partial(_first_pass, reader), _FirstPass.merge)
    if first.n_repeats:
        return None
    excerpt, scores = _table_of(reader, first.excerpt.entries())
    thresholds = _core.Thresholds(excerpt.index, scores.scores, first.common_keys)
    ((score, direction),) = reader.scores.items()
    count = partial(_second_pass, score, direction, thresholds.keys())
    ranks = thresholds.ranks(source.reduce({score: "number"}, count, operator.add))
    if ranks.n_ranked != first.n_ranked:
        raise InputError("The table changed while it was being read. Run again when nothing is writing to it.")
    scan = scan_ranking(replace(excerpt, n_rows=first.n_rows), scores, first.n_ranked)
    return CountedRanks(excerpt, scores, ranks, scan._replace(n_date_like=first.n_date_like, date_like=first.date_like))
