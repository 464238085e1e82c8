"""What a reader should know about a ranking besides its verdict."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from calibrank import _core
from calibrank.analyses.ranking.summary import in_both
from calibrank.base import wording
from calibrank.base.results import Finding

if TYPE_CHECKING:
    from calibrank.analyses.ranking.placement import Placement, Reading, Survey
    from calibrank.analyses.ranking.question import Question
    from calibrank.analyses.ranking.result import ControlSummary, Side

_RULES = {"best": "keeps its best score", "mean": "gets the mean of its scores"}


def ranking_findings(
    placement: Placement, question: Question, reading: Reading, summaries: Mapping[Side, ControlSummary]
) -> Iterator[Finding]:
    survey = placement.survey
    yield from _top_tie(survey)
    for side, summary in summaries.items():
        yield from _missing_controls(placement, question, side, summary)
        yield from _marginal(question, side, summary)
    if len(summaries) == 2:
        yield from _conflicts(placement, question)
    yield from _table_findings(survey, reading)


def _top_tie(survey: Survey) -> Iterator[Finding]:
    keys, size = survey.best_keys.tolist(), len(survey.best_keys)
    shared = max(Counter(keys).values()) if len(set(keys)) < size else 1
    if shared > 1 and 4 * shared >= size:
        yield Finding("top_tie", f"{shared} of the top {size} genes share one score, so their order means nothing.")


def _missing_controls(
    placement: Placement, question: Question, side: Side, summary: ControlSummary
) -> Iterator[Finding]:
    if not summary.missing:
        return
    message = (
        f"{len(summary.missing):,} of {summary.n_listed:,} {side} controls "
        f"{'is' if len(summary.missing) == 1 else 'are'} absent or unscored: {wording.listing(summary.missing)}."
    )
    if 4 * len(summary.missing) > summary.n_listed:
        members = question.members[side].everyone
        unscored = int(((placement.candidate[members] >= 0) & (placement.rung[members] < 0)).sum())
        message += " " + _likely_cause(summary.missing, unscored, placement.survey, placement.controls.has_aliases)
    yield Finding("missing_controls", message)


def _id_style(ids: Sequence[str]) -> str:
    def style(gene: str) -> str:
        if re.match(r"ENS[A-Z]*\d", gene, re.IGNORECASE):
            return "Ensembl ids"
        return "Entrez ids" if gene.isdigit() else "symbols"

    return Counter(map(style, ids[:100])).most_common(1)[0][0] if ids else "no ids"


def _likely_cause(missing: Sequence[str], unscored: int, survey: Survey, has_aliases: bool) -> str:
    if 2 * unscored >= len(missing):
        return f"The table has {unscored:,} of them, but without a score."
    theirs, ours = _id_style(survey.examples), _id_style(missing)
    remedy = "Pass an HGNC table as aliases (--aliases)"
    if has_aliases:
        remedy = "Check that the genes are human, and use HGNC's complete set, which has every kind of id,"
    if not survey.examples:
        return "The gene column is empty. Check that it is the right column."
    if theirs != ours:
        return f"The ranking uses {theirs} and the controls use {ours}. {remedy} to link them."
    if 2 * survey.n_date_like >= len(missing):
        return "A spreadsheet has turned ids in the ranking into dates. Export it again with that column as text."
    return (
        f"Check the gene column and the species. If symbols have changed: {remedy[0].lower()}{remedy[1:]} to link them."
    )


def _marginal(question: Question, side: Side, summary: ControlSummary) -> Iterator[Finding]:
    limits, interval = question.thresholds, summary.median_interval
    threshold = limits.positive_median if side == "positive" else limits.negative_median
    if interval.low < threshold <= interval.high:
        yield Finding(
            "marginal",
            f"The {side} controls' median could lie on either side of its threshold of {threshold:g}: the "
            f"{wording.percent(question.confidence)} interval runs from {interval.low:.3f} to {interval.high:.3f}.",
        )
    elif math.isnan(interval.low) and summary.n_found:
        few = wording.count(summary.n_found, f"{side} control")
        yield Finding("few_controls", f"With {few} found, the median has no interval and says little.")
    if side == "positive" and summary.auc_interval.high < 0.5:
        yield Finding(
            "below_chance",
            f"The positive controls rank below chance (AUC {summary.auc:.2f}). Check which way the score runs: "
            "higher_is_better (--lower-is-better) sets that.",
        )


def _conflicts(placement: Placement, question: Question) -> Iterator[Finding]:
    positive, negative = (members.everyone for members in question.members.values())
    both = [placement.controls.names[control] for control in positive[in_both(placement, positive, negative)].tolist()]
    if both:
        yield Finding(
            "conflicting_controls",
            f"Listed as both positive and negative: {wording.listing(both)}. Such a gene counts in each set, and is "
            "left out where the two are compared.",
        )


def _table_findings(survey: Survey, reading: Reading) -> Iterator[Finding]:
    if survey.n_unscored:
        yield Finding("unscored_rows", f"Left out for lack of a score: {wording.count(survey.n_unscored, 'row')}.")
    if repeats := survey.n_rows - survey.n_unscored - survey.n_ranked:
        rows = wording.count(repeats, "row repeats", "rows repeat")
        yield Finding("duplicate_genes", f"{rows} a gene. Each gene is ranked once and {_RULES[reading.duplicates]}.")
    if reading.duplicates == "keep":
        rows_of = Counter(gene for gene in survey.candidates if gene and gene not in _core.NO_ID_MARKS)
        if repeated := sorted(gene for gene, rows in rows_of.items() if rows > 1):
            yield Finding(
                "duplicate_genes",
                f"The ids were said to be unique, but these controls repeat: {wording.listing(repeated)}. "
                "Every row was ranked, and each control took its best.",
            )
    if survey.n_date_like:
        yield Finding(
            "date_like_ids",
            f"{wording.count(survey.n_date_like, 'id looks', 'ids look')} like a date "
            f"({', '.join(survey.date_like[:3])}), which is what a spreadsheet makes of symbols such as MARCH1 and "
            "SEPT2. They were not repaired: export the table again with that column as text.",
        )
