"""From the rank of each control to the summary of a set."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from calibrank.analyses.ranking.control_genes import ControlGenes
from calibrank.analyses.ranking.result import ControlSummary, Recall, Separation, SetSummary
from calibrank.base.results import Interval
from calibrank.metrics.auc import auc_interval
from calibrank.metrics.intervals import NO_INTERVAL, values_outside_median_interval

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank._core import SetFigures, SetRanks
    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.data.cutoffs import Cutoff

TOP_QUARTILE = 0.75


class Members(NamedTuple):
    """The controls of a set, and of each of its sources, by number."""

    everyone: NDArray[np.uint32]
    sources: Mapping[str, NDArray[np.uint32]]


def found(ranks: ControlRanks, members: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Those that are ranked, without any that is another spelling of an earlier one's gene."""
    members = ranks.core.listed(members)
    return members[ranks.is_ranked[members]]


def summarize_set(
    ranks: ControlRanks, members: NDArray[np.uint32], cutoffs: Mapping[str, Cutoff], confidence: float
) -> SetSummary:
    return _summary(ranks, ranks.core.summarize(members, list(cutoffs.values())), cutoffs, confidence)


def _summary(ranks: ControlRanks, members: SetRanks, cutoffs: Mapping[str, Cutoff], confidence: float) -> SetSummary:
    figures, percentiles, missing = members.figures, members.percentiles.data, members.missing
    n_found, n_listed = len(percentiles), len(percentiles) + len(missing)
    outside, share = values_outside_median_interval(n_found, confidence), n_listed or math.nan
    return SetSummary(
        n_listed,
        n_found,
        [ranks.controls.names[control] for control in missing],
        figures.median_percentile,
        Interval(percentiles[outside], percentiles[-1 - outside]) if outside >= 0 else NO_INTERVAL,
        n_found - bisect_left(percentiles, TOP_QUARTILE),
        figures.auc,
        auc_interval(figures.auc, members.auc_variance, n_found, ranks.n_ranked - n_found, confidence),
        figures.p_value,
        {
            label: Recall(hits.k, hits.expected / share, hits.worst / share, hits.best / share)
            for label, hits in zip(cutoffs, members.hits, strict=True)
        },
    )


def summarize_controls(
    ranks: ControlRanks, members: Members, cutoffs: Mapping[str, Cutoff], confidence: float
) -> tuple[ControlSummary, SetFigures]:
    """With the figures, whose `higher` and `lower` are the chances that random sets rank so."""
    everyone = ranks.core.summarize(members.everyone, list(cutoffs.values()))
    whole = _summary(ranks, everyone, cutoffs, confidence)
    sources = {
        name: whole if source is members.everyone else summarize_set(ranks, source, cutoffs, confidence)
        for name, source in members.sources.items()
    }
    matches = everyone.genes
    genes = ControlGenes(
        ranks.controls.names,
        ranks.n_ranked,
        everyone.found,
        ranks.genes.ids(matches),
        ranks.scores.values.take(matches).to_numpy(),
        everyone.worse,
        everyone.tied,
    )
    return ControlSummary(**vars(whole), genes=genes, sources=sources), everyone.figures


def in_both(ranks: ControlRanks, members: NDArray[np.uint32], others: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Which of one side's `members` are also among the other side's, under any spelling."""
    return ranks.core.shared(members, others)


def separation(ranks: ControlRanks, positive: NDArray[np.uint32], negative: NDArray[np.uint32]) -> Separation:
    """Positive against negative controls. A gene that is in both lists is left out."""
    figures = ranks.core.separation(positive, negative)
    return Separation(figures.auc, figures.average_precision)
