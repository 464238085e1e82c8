"""What is known of a ranking as a whole."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from calibrank import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank.data.rankings.table import GeneScores, GeneTable

TOP = 100
"""The size of the list that people read: the findings on ties and layers, and the sensitivity, look at it."""
N_NAMED = 10
N_EXAMPLES = 20


class RankingScan(NamedTuple):
    n_rows: int
    n_unscored: int
    n_ranked: int
    best_keys: NDArray[np.int64]
    """Of the `TOP` genes, best first."""
    top_genes: list[tuple[str | None, float]]
    """The id and score of the best few. Those that tie go by id."""
    candidates: list[str | None]
    """Under `duplicates="keep"`, the id of each row that could be a control."""
    n_date_like: int
    date_like: list[str]


def scan_ranking(genes: GeneTable, scores: GeneScores, n_ranked: int) -> RankingScan:
    top, date_like = _core.top_of(genes.index, scores.scores, TOP, N_NAMED), genes.index.date_like()
    named = top.genes[:N_NAMED]
    return RankingScan(
        genes.n_rows,
        genes.n_rows - n_ranked - scores.n_repeats,
        n_ranked,
        top.keys,
        list(zip(genes.ids(named), scores.values.take(named).to_numpy().tolist(), strict=True)),
        genes.ids(genes.index.candidates()) if genes.spec.duplicates == "keep" else [],
        len(date_like),
        sorted(date_like.distinct())[:N_EXAMPLES] if len(date_like) else [],
    )
