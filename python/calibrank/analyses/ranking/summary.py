"""From the standing of each control to the summary of a set."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.analyses.ranking.result import ControlGenes, ControlSummary, Recall, Separation, SetSummary
from calibrank.base.results import Interval
from calibrank.metrics.intervals import NO_INTERVAL, normal_interval, values_outside_median_interval
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.ranking.placement import Placement
    from calibrank.data.cutoffs import Cutoff

TOP_QUARTILE = 0.75


@dataclass(frozen=True)
class Members:
    """The controls of a set, and of each of its sources, by number."""

    everyone: NDArray[np.uint32]
    sources: Mapping[str, NDArray[np.uint32]]


def one_per_gene(placement: Placement, members: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """`members` without those that are another spelling of an earlier one's gene."""
    if not placement.has_synonyms:
        return members
    matches = placement.candidate[members]
    keep = matches < 0
    keep[np.unique(matches, return_index=True)[1]] = True
    return members[keep]


def found(placement: Placement, members: NDArray[np.uint32]) -> NDArray[np.uint32]:
    members = one_per_gene(placement, members)
    return members[placement.rung[members] >= 0]


def summarize_set(
    placement: Placement, members: NDArray[np.uint32], cutoffs: Mapping[str, Cutoff], confidence: float
) -> SetSummary:
    listed = one_per_gene(placement, members)
    rungs = placement.rung[listed]
    is_found = rungs >= 0
    figures = placement.standings.summarize(rungs[is_found].astype(np.uint32), list(cutoffs.values()))
    median, auc, variance, p_value, hits = figures
    percentiles = placement.percentile[listed[is_found]]
    percentiles.sort()
    n_found, share = len(percentiles), len(listed) or math.nan
    outside = values_outside_median_interval(n_found, confidence)
    return SetSummary(
        len(listed),
        n_found,
        [placement.controls.names[control] for control in listed[~is_found].tolist()],
        median,
        Interval(percentiles.item(outside), percentiles.item(-1 - outside)) if outside >= 0 else NO_INTERVAL,
        n_found - int(percentiles.searchsorted(TOP_QUARTILE)),
        auc,
        normal_interval(auc, variance, confidence, (0.0, 1.0)),
        p_value,
        {
            label: Recall(k, expected / share, worst / share, best / share)
            for label, (k, expected, worst, best) in zip(cutoffs, hits, strict=True)
        },
    )


def summarize_controls(
    placement: Placement, members: Members, cutoffs: Mapping[str, Cutoff], confidence: float
) -> ControlSummary:
    whole = summarize_set(placement, members.everyone, cutoffs, confidence)
    sources = {
        name: whole if source is members.everyone else summarize_set(placement, source, cutoffs, confidence)
        for name, source in members.sources.items()
    }
    present, survey = found(placement, members.everyone), placement.survey
    genes = ControlGenes(
        placement.controls.names,
        survey.candidates,
        survey.scores,
        placement.slots,
        present,
        placement.candidate[present],
        placement.rung[present].astype(np.uint32),
    )
    return ControlSummary(**vars(whole), genes=genes, sources=sources)


def in_both(placement: Placement, members: NDArray[np.uint32], others: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Which of one side's `members` are also among the other side's, under any spelling."""
    n_controls = len(placement.candidate)
    if len(members) + len(others) == n_controls and not placement.has_synonyms:
        return np.zeros(len(members), dtype=np.bool_)
    genes = np.where(placement.candidate < 0, np.arange(n_controls), placement.candidate + n_controls)
    is_other = np.zeros(n_controls + len(placement.survey.candidates), dtype=np.bool_)
    is_other[genes[others]] = True
    return is_other[genes[members]]


def separation(placement: Placement, positive: NDArray[np.uint32], negative: NDArray[np.uint32]) -> Separation:
    """Positive against negative controls. A gene that is in both lists is left out."""
    high, low = (
        found(placement, a[~in_both(placement, a, b)]) for a, b in [(positive, negative), (negative, positive)]
    )
    if not len(high) or not len(low):
        return Separation(math.nan, math.nan)
    labels, rungs = np.arange(len(high) + len(low)) < len(high), placement.rung[np.concatenate([high, low])]
    return Separation(*_core.discriminate(as_numbers(labels, "labels"), as_numbers(rungs, "ranks"), False)[2:4])
