"""What is asked of a ranking: the controls, the cutoffs and the thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from calibrank.analyses.ranking.checks import median_check, recall_check
from calibrank.analyses.ranking.summary import Members, summarize_set
from calibrank.data.cutoffs import DEFAULT_CUTOFFS, parse_cutoffs
from calibrank.data.genes.controls import Controls

if TYPE_CHECKING:
    from calibrank.analyses.ranking.options import RankingOptions
    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.analyses.ranking.result import Check, SetSummary, Side
    from calibrank.data.genes.aliases import AliasTable
    from calibrank.data.genes.sets import GeneSet

_USUAL_CUTOFFS = dict(parse_cutoffs(DEFAULT_CUTOFFS))


class Criteria:
    def __init__(self, sets: Mapping[Side, GeneSet], aliases: AliasTable | None, options: RankingOptions) -> None:
        self.sets, self.controls, self.confidence = sets, Controls(sets.values(), aliases), options.confidence
        self.cutoffs = _USUAL_CUTOFFS if options.k is DEFAULT_CUTOFFS else dict(parse_cutoffs(options.k))
        ((self.recall_label, self._recall_cutoff),) = parse_cutoffs([options.recall_k])
        self._recall_threshold = options.min_positive_recall
        self.median_thresholds: dict[Side, float | None] = {
            "positive": options.min_positive_median,
            "negative": options.max_negative_median,
        }
        self.members: dict[Side, Members] = {}
        first = 0
        for side, genes in sets.items():
            sources = {name: self.controls.source(first + number) for number, name in enumerate(genes.sources)}
            first += len(sources)
            everyone = next(iter(sources.values()))
            if len(sources) > 1:
                everyone = np.fromiter(dict.fromkeys(np.concatenate(list(sources.values())).tolist()), np.uint32)
            self.members[side] = Members(everyone, sources)

    def threshold_checks(self, ranks: ControlRanks, summaries: Mapping[Side, SetSummary]) -> list[Check]:
        """The checks whose threshold is not None."""
        checks = []
        for side, summary in summaries.items():
            if (threshold := self.median_thresholds[side]) is not None:
                checks.append(median_check(summary, side, ranks.n_ranked, threshold))
            if side == "positive" and self._recall_threshold is not None:
                label, recalls = self.recall_label, summary.recall
                if label not in recalls:
                    cutoffs = {label: self._recall_cutoff}
                    recalls = summarize_set(ranks, self.members[side].everyone, cutoffs, self.confidence).recall
                checks.append(recall_check(summary, recalls[label], label, ranks.n_ranked, self._recall_threshold))
        return checks
