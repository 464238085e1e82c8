"""A sample of a very long ranking, for the steps that would otherwise sort it many times."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibrank import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank.analyses.ranking.ranks import ControlRanks

LONG_RANKING = 1 << 20
SAMPLE_SIZE = 1 << 17


def gene_sample(ranks: ControlRanks, least: int = 0) -> NDArray[np.uint32] | None:
    """Genes chosen by a hash of their ids, at least about `least` of them ranked. None stands for all the genes."""
    size = max(SAMPLE_SIZE, least)
    if ranks.n_ranked <= max(LONG_RANKING, 2 * size):
        return None
    return _core.sample_genes(ranks.genes.id_column, ranks.scores.scores, size / ranks.n_ranked)
