"""Each pair of models, on the rows that both score."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from calibrank.analyses.model.result import ModelComparison
from calibrank.analyses.model.summary import assess, usable_confidence
from calibrank.base.progress import show_progress
from calibrank.base.results import Estimate
from calibrank.metrics.auc import interval_of
from calibrank.metrics.auc_comparison import paired_test
from calibrank.metrics.discrimination import discriminate
from calibrank.metrics.multiplicity import holm
from calibrank.metrics.paired_risks import DifferenceAtThreshold, PairedRisks

if TYPE_CHECKING:
    from calibrank.analyses.model.options import ModelOptions
    from calibrank.analyses.model.result import ModelSummary
    from calibrank.data.sample import Sample

PAIRS_DRAWN = 3
_NOTHING = Estimate(math.nan, math.nan, math.nan)


def compare_models(
    samples: Mapping[str, Sample], models: Mapping[str, ModelSummary], options: ModelOptions
) -> list[ModelComparison]:
    pairs = list(combinations(samples, 2))
    found = [_compare(pair, samples, models, options) for pair in show_progress(pairs, len(pairs), "Comparisons")]
    if not found:
        return []
    if len({*(model.n for model in models.values()), *(pair.n for pair in found)}) > 1:
        drawn = replace(options, n_resamples=None)
        found[:PAIRS_DRAWN] = [_with_summaries(pair, samples, drawn) for pair in found[:PAIRS_DRAWN]]
    adjusted = holm([pair.p_value for pair in found]).tolist()
    return [replace(pair, adjusted_p_value=p_value) for pair, p_value in zip(found, adjusted, strict=True)]


def _compare(
    names: tuple[str, str], samples: Mapping[str, Sample], models: Mapping[str, ModelSummary], options: ModelOptions
) -> ModelComparison:
    sample, second, thresholds = samples[names[0]], samples[names[1]].score, options.named_thresholds
    if min(models[name].n for name in names) < len(second):
        rows = sample.where_scored(second).rows_that_count()
        # `take` widens a narrow float, and thresholds are compared in the risks' own type.
        sample, second = sample.take(rows), second.take(rows)
    if not (n := len(second)):
        nothing = [DifferenceAtThreshold(threshold, *vars(_NOTHING).values()) for threshold in thresholds]
        return ModelComparison(*names, 0, *(math.nan,) * 6, _NOTHING, _NOTHING, _NOTHING, nothing)
    clusters = n if sample.cluster is None else int(np.count_nonzero(np.bincount(sample.cluster)))
    paired = PairedRisks(sample, second, usable_confidence(options.confidence, None if clusters == n else clusters))

    def auc(name: str, scored: Sample) -> Estimate:
        value, limits = models[name].roc_auc, models[name].roc_auc_interval
        if models[name].n != n:
            found = discriminate(scored, True)
            value, limits = found.auc, interval_of(found, options.confidence)
        return Estimate(value, limits.low, limits.high)

    benefits = paired.net_benefit_differences(thresholds, [samples[name].score.float_bits for name in names])
    return ModelComparison(
        *names,
        n,
        **vars(paired_test(sample, second, options.confidence)),
        adjusted_p_value=math.nan,
        first_auc=auc(names[0], sample),
        second_auc=auc(names[1], sample.with_score(second)),
        brier_difference=paired.brier_difference(),
        net_benefit_difference=list(benefits) if thresholds else [],
    )


def _with_summaries(pair: ModelComparison, samples: Mapping[str, Sample], options: ModelOptions) -> ModelComparison:
    shared = samples[pair.first].where_scored(samples[pair.second].score)
    both = {name: assess(shared.with_score(samples[name].score), options) for name in (pair.first, pair.second)}
    return replace(pair, _on_shared_rows={name: found.summary for name, found in both.items() if found} or None)
