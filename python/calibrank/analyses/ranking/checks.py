"""The checks, and why each came out as it did."""

from __future__ import annotations

import math
from collections.abc import Sequence

from calibrank.analyses.ranking.result import Check, ControlSummary, Recall, SetSummary, Side
from calibrank.base import wording

SIGNIFICANT = 0.05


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


def recall_check(summary: SetSummary, recall: Recall, label: str, n_ranked: int, threshold: float) -> Check:
    """Absent controls might all be misses or be like the rest, so a pass or a failure must hold either way."""
    name, top, rule = "positive_recall", f"the top {label}", f"a pass needs more than {wording.percent(threshold)}"
    if doubt := _too_little(summary, "positive", n_ranked):
        return Check(name, recall.value, threshold, "inconclusive", doubt)
    listed, found, most = summary.n_listed, summary.n_found, min(recall.k, summary.n_found)
    if most / found <= threshold:
        reason = f"No ranking could pass: {top} can hold at most {most:,} of the {found:,} positive controls found"
        return Check(name, recall.value, threshold, "inconclusive", f"{reason}, and {rule}.")
    hits = round(recall.value * listed, 9)
    reason = f"Recall in {top} is {wording.amount(hits)} of {listed:,} ({wording.percent(recall.value, threshold)})"
    if recall.value > threshold:
        return Check(name, recall.value, threshold, "pass", f"{reason}; {rule}.")
    if found < listed:
        reason += f", or {wording.percent(hits / found, threshold)} of the {found:,} found"
    if hits / found > threshold:
        reason += f"; {rule}, so the absent controls would decide."
        return Check(name, recall.value, threshold, "inconclusive", reason)
    return Check(name, recall.value, threshold, "fail", f"{reason}; {rule}.")


def chance_check(
    summary: ControlSummary, side: Side, n_ranked: int, tail: float, allowing_for: Sequence[str], doubt: str | None
) -> Check:
    """`tail` is the chance that a random set ranks as far towards this side's end. A `doubt` withholds a pass."""
    if matched := summary.matched_null:
        tail, allowing_for = max(tail, matched.p_value), [*allowing_for, *matched.balance]
    if doubt := _too_little(summary, side, n_ranked) or doubt:
        return Check("beats_chance", tail, SIGNIFICANT, "inconclusive", doubt)
    if math.isnan(tail):
        reason = f"Every ranked gene is a {side} control, so there are no others to draw random sets from."
        return Check("beats_chance", tail, SIGNIFICANT, "inconclusive", reason)
    way, p = "higher" if side == "positive" else "lower", wording.p_value(tail)
    evidence = f"than random sets do (one-sided p {p if p.startswith('<') else '= ' + p}"
    evidence += f", allowing for {wording.listing(allowing_for)})" if allowing_for else ")"
    if tail <= SIGNIFICANT:
        return Check("beats_chance", tail, SIGNIFICANT, "pass", f"The {side} controls rank {way} {evidence}.")
    reason = f"The {side} controls do not clearly rank {way} {evidence}; a pass needs {SIGNIFICANT} or less."
    return Check("beats_chance", tail, SIGNIFICANT, "inconclusive", reason)
