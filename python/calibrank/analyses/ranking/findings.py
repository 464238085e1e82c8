"""What a reader should know about a ranking besides its verdict."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from calibrank import _core
from calibrank.analyses.ranking.checks import SIGNIFICANT
from calibrank.analyses.ranking.summary import in_both
from calibrank.base import wording
from calibrank.base.results import Finding

if TYPE_CHECKING:
    from calibrank.analyses.ranking.criteria import Criteria
    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.analyses.ranking.result import ControlSummary, Side
    from calibrank.analyses.ranking.scan import RankingScan
    from calibrank.data.direction import Direction

_RULES = {"best": "keeps its best score", "mean": "gets the mean of its scores"}


def top_tie(scan: RankingScan) -> Iterator[Finding]:
    keys, size = scan.best_keys.tolist(), len(scan.best_keys)
    shared = max(Counter(keys).values()) if len(set(keys)) < size else 1
    if shared > 1 and 4 * shared >= size:
        yield Finding("top_tie", f"{shared} of the top {size} genes share one score, so their order means nothing.")


def matched_findings(summaries: Mapping[Side, ControlSummary]) -> Iterator[Finding]:
    for side, summary in summaries.items():
        if (null := summary.matched_null) is None:
            continue
        median = summary.median_percentile
        if null.p_value > SIGNIFICANT and (median > 0.5) == (side == "positive"):
            yield Finding(
                "explained_by_covariates",
                f"The {side} controls do not clearly rank {null.alternative} than random genes matched on "
                f"{wording.listing(list(null.balance))} ({median:.2f} against {null.null_median:.2f}, "
                f"p = {wording.p_value(null.p_value)}).",
            )
        if poor := [name for name, balance in null.balance.items() if balance.is_poor]:
            message = f"The random sets still differ from the {side} controls in {wording.listing(poor)}."
            yield Finding("poor_balance", f"{message} Few other genes resemble the controls there.")


def median_findings(criteria: Criteria, side: Side, summary: ControlSummary) -> Iterator[Finding]:
    threshold, interval = criteria.median_thresholds[side], summary.median_interval
    if threshold is not None and interval.low < threshold <= interval.high:
        yield Finding(
            "marginal",
            f"The {side} controls' median could lie on either side of its threshold of {threshold:g}: the "
            f"{wording.percent(criteria.confidence)} interval runs from {interval.low:.3f} to {interval.high:.3f}.",
        )
    elif math.isnan(interval.low) and summary.n_found:
        few = wording.count(summary.n_found, f"{side} control")
        yield Finding("few_controls", f"With {few} found, the median has no interval and says little.")


def below_chance(positive: ControlSummary, lower_tail: Callable[[], float], direction: Direction) -> Iterator[Finding]:
    if positive.auc < 0.5 and positive.p_value <= SIGNIFICANT and lower_tail() <= SIGNIFICANT:
        advice = (
            "If lower scores are better, say so with higher_is_better=False (--lower-is-better)."
            if direction.higher_is_better
            else "Lower scores were taken to be better. Check that they are."
        )
        yield Finding("below_chance", f"The positive controls rank below chance (AUC {positive.auc:.2f}). {advice}")


def conflicts(ranks: ControlRanks, criteria: Criteria) -> Iterator[Finding]:
    positive, negative = (members.everyone for members in criteria.members.values())
    if both := [ranks.controls.names[control] for control in positive[in_both(ranks, positive, negative)].tolist()]:
        yield Finding(
            "conflicting_controls",
            f"Listed as both positive and negative: {wording.listing(both)}. Such a gene counts in each set, and is "
            "left out where the two are compared.",
        )


def repeated_controls(scan: RankingScan) -> list[str]:
    """The controls that repeat although the ids were said to be unique."""
    if len(set(scan.candidates)) == len(scan.candidates):
        return []
    rows_of = Counter(gene for gene in scan.candidates if gene and gene not in _core.NO_ID_MARKS)
    return sorted(gene for gene, rows in rows_of.items() if rows > 1)


def table_findings(scan: RankingScan, duplicates: str) -> Iterator[Finding]:
    if scan.n_unscored:
        yield Finding("unscored_rows", f"Left out for lack of a score: {wording.count(scan.n_unscored, 'row')}.")
    if repeats := scan.n_rows - scan.n_unscored - scan.n_ranked:
        yield Finding(
            "duplicate_genes",
            f"{wording.count(repeats, 'row repeats', 'rows repeat')} a gene. Each gene is ranked once and "
            f"{_RULES[duplicates]}. The p-values compare genes with like numbers of rows.",
        )
    if repeated := repeated_controls(scan):
        yield Finding(
            "duplicate_genes",
            f"The ids were said to be unique, but these controls repeat: {wording.listing(repeated)}. "
            "Every row was ranked, and each control took its best.",
        )
    if scan.n_date_like:
        yield Finding(
            "date_like_ids",
            f"{wording.count(scan.n_date_like, 'id looks', 'ids look')} like a date or a rounded number "
            f"({', '.join(scan.date_like[:3])}), which is what a spreadsheet makes of ids such as MARCH1 and "
            "2310009E13. They were not repaired: export the table again with that column as text.",
        )
