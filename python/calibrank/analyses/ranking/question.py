"""What is asked of a ranking: the controls, the cutoffs and the thresholds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.ranking.checks import Thresholds, median_check, recall_check
from calibrank.analyses.ranking.summary import Members, summarize_controls, summarize_set
from calibrank.base.errors import InputError
from calibrank.data.cutoffs import parse_cutoffs
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.sets import GeneSet, as_gene_set

if TYPE_CHECKING:
    from calibrank.analyses.ranking.placement import Placement
    from calibrank.analyses.ranking.result import Check, ControlSummary, Side


class Question:
    def __init__(
        self, positive: Any, negative: Any, aliases: Any, k: Any, thresholds: Thresholds, confidence: float
    ) -> None:
        given: dict[Side, Any] = {"positive": positive, "negative": negative}
        self.sets: dict[Side, GeneSet] = {
            side: as_gene_set(value, side) for side, value in given.items() if value is not None
        }
        if not self.sets:
            raise InputError("Give positive controls, negative controls or both: there is nothing to check without.")
        self.controls = Controls(self.sets.values(), aliases)
        self.cutoffs, self.thresholds, self.confidence = dict(parse_cutoffs(k)), thresholds, confidence
        self.members: dict[Side, Members] = {}
        first = 0
        for side, genes in self.sets.items():
            sources = {name: self.controls.source(first + number) for number, name in enumerate(genes.sources)}
            first += len(sources)
            everyone = next(iter(sources.values()))
            if len(sources) > 1:
                everyone = np.fromiter(dict.fromkeys(np.concatenate(list(sources.values())).tolist()), np.uint32)
            self.members[side] = Members(everyone, sources)

    def answer(self, placement: Placement) -> tuple[dict[Side, ControlSummary], list[Check]]:
        summaries = {
            side: summarize_controls(placement, members, self.cutoffs, self.confidence)
            for side, members in self.members.items()
        }
        n_ranked, limits, checks = placement.survey.n_ranked, self.thresholds, []
        if positive := summaries.get("positive"):
            recalls = positive.recall
            if limits.recall_label not in recalls:
                cutoffs = {limits.recall_label: limits.recall_cutoff}
                recalls = summarize_set(placement, self.members["positive"].everyone, cutoffs, self.confidence).recall
            checks.append(median_check(positive, "positive", n_ranked, limits.positive_median))
            checks.append(recall_check(positive, recalls[limits.recall_label], n_ranked, limits))
        if negative := summaries.get("negative"):
            checks.append(median_check(negative, "negative", n_ranked, limits.negative_median))
        return summaries, checks
