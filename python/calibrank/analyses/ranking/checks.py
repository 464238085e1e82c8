"""The three checks, and why each came out as it did."""

from __future__ import annotations

from dataclasses import dataclass

from calibrank.analyses.ranking.result import Check, Recall, SetSummary, Side
from calibrank.base import wording
from calibrank.data.cutoffs import Cutoff


@dataclass(frozen=True)
class Thresholds:
    positive_median: float
    positive_recall: float
    negative_median: float
    recall_label: str
    recall_cutoff: Cutoff


def _too_little(summary: SetSummary, side: Side, n_ranked: int) -> str | None:
    if n_ranked < 2:
        return "Fewer than two genes have a score, so there is no ranking to judge."
    if 2 * summary.n_found < summary.n_listed:
        return f"Only {summary.n_found:,} of {summary.n_listed:,} {side} controls were found, and half are needed."
    return None


def median_check(summary: SetSummary, side: Side, n_ranked: int, threshold: float) -> Check:
    name, median, limit = f"{side}_median", summary.median_percentile, wording.ordinal(threshold)
    if doubt := _too_little(summary, side, n_ranked):
        return Check(name, median, threshold, "inconclusive", doubt)
    # Were the controls packed at their end of the list, the middle one would still be this far from it.
    nearest, far_end = summary.n_found - 1, 2 * (n_ranked - 1)
    if side == "positive":
        passes, possible = median >= threshold, (far_end - nearest) / far_end >= threshold
        rule = f"a pass needs the {limit} or higher"
    else:
        passes, possible, rule = median < threshold, nearest / far_end < threshold, f"a pass needs below the {limit}"
    if not possible:
        reason = f"With {summary.n_found:,} {side} controls among {n_ranked:,} genes, no ranking could pass: {rule}."
        return Check(name, median, threshold, "inconclusive", reason)
    reason = f"The {side} controls sit at the {wording.ordinal(median, threshold)} percentile (median); {rule}."
    return Check(name, median, threshold, "pass" if passes else "fail", reason)


def recall_check(summary: SetSummary, recall: Recall, n_ranked: int, thresholds: Thresholds) -> Check:
    name, threshold, top = "positive_recall", thresholds.positive_recall, f"the top {thresholds.recall_label}"
    if doubt := _too_little(summary, "positive", n_ranked):
        return Check(name, recall.value, threshold, "inconclusive", doubt)
    listed, rule = f"{summary.n_listed:,}", f"a pass needs more than {wording.percent(threshold)}"
    most = min(recall.k, summary.n_found)
    if most / summary.n_listed <= threshold:
        cause = "is all that it holds" if most < summary.n_found else "is all that were found"
        reason = f"No ranking could pass: recall in {top} is at most {most:,} of {listed}, which {cause}, and {rule}."
        return Check(name, recall.value, threshold, "inconclusive", reason)
    hits = wording.amount(recall.value * summary.n_listed)
    reason = f"Recall in {top} is {hits} of {listed} ({wording.percent(recall.value, threshold)}); {rule}."
    return Check(name, recall.value, threshold, "pass" if recall.value > threshold else "fail", reason)
