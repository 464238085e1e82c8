"""The matched null of each control set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.analyses.ranking.sampling import gene_sample
from calibrank.resampling.matched import Background, MatchedNull

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.ranking.clusters import Clusters
    from calibrank.analyses.ranking.options import RankingOptions
    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.analyses.ranking.result import Side

_GENES_PER_CONTROL = 100


def matched_nulls(
    ranks: ControlRanks,
    controls: Mapping[Side, NDArray[np.uint32]],
    covariates: Sequence[str],
    clusters: Clusters | None,
    options: RankingOptions,
) -> dict[Side, MatchedNull]:
    """`controls` are the genes of each set that were found."""
    percentiles = _core.percent_rank(ranks.scores.scores, "average")
    # Random sets may as well be drawn from a random part of the other genes.
    sample = gene_sample(ranks, _GENES_PER_CONTROL * sum(map(len, controls.values())))
    if sample is None:
        genes = np.flatnonzero(~np.isnan(percentiles)).astype(np.uint32)
    else:
        genes = np.sort(np.concatenate([sample[~np.isnan(percentiles[sample])], *controls.values()]))
        genes = genes[np.diff(genes, prepend=-1) != 0]
    n_rows, columns = ranks.scores.n_rows, {name: ranks.genes.covariate(name).take(genes) for name in covariates}
    background = Background(percentiles[genes], ranks.n_ranked, columns, None if n_rows is None else n_rows[genes])
    return {
        side: background.matched_null(
            genes.searchsorted(found).astype(np.uint32),
            clusters.shared_by(found) if clusters else None,
            "higher" if side == "positive" else "lower",
            options.n_draws,
            options.seed,
            options.confidence,
        )
        for side, found in controls.items()
        if len(found)
    }
