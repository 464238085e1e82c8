"""A model within each subgroup, and whether the subgroups tell the same story as the whole."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import NO_ID
from calibrank.analyses.model.findings import subgroup_findings, undefined_figures
from calibrank.analyses.model.small_cells import MIN_ROWS, pooled
from calibrank.analyses.model.summary import assess, usable_confidence
from calibrank.base import wording
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.base.results import Finding
from calibrank.data.sample import Labels, read_labels
from calibrank.metrics.subgroup_calibration import Departure, common_line_p_value, departures
from calibrank.metrics.within_auc import within_auc
from calibrank.sources.columns import as_texts

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.model.options import ModelOptions
    from calibrank.analyses.model.result import ModelSummary
    from calibrank.analyses.model.summary import Assessment
    from calibrank.data.sample import Sample

MAX_SUBGROUPS = 1000


def read_subgroups(column: Any, by: str) -> Labels:
    # Counted first, since a column of ids would make millions of Python strings.
    if (count := len(as_texts(column, f"column {by!r}").encode()[1])) > MAX_SUBGROUPS:
        raise InputError(
            f"Column {by!r} has {count:,} values, and the limit is {MAX_SUBGROUPS:,} subgroups. Group its values "
            "first, or name it as cluster= (--cluster) if it tells which rows belong together."
        )
    return read_labels(column, f"column {by!r}")


def with_subgroups(
    name: str, sample: Sample, labels: Labels, whole: Assessment, options: ModelOptions
) -> tuple[ModelSummary, list[Finding]]:
    """The whole's summary with its subgroups, and what there is to say about them."""
    counted = labels.codes if whole.summary.n == len(labels.codes) else labels.codes[sample.rows_that_count()]
    shown, notes = _without_small_cells(labels, np.minimum(counted, len(labels.names)))
    findings = [Finding("small_subgroups", f"{name}: {note}") for note in notes]
    summaries, orders = {}, []
    scores: list[Departure] = []
    parts = sample._replace(group=shown).by_group()
    for label, rows in show_progress(parts.items(), len(parts), "Subgroups"):
        if part := assess(rows, options, drawn=False):
            summaries[label] = part.summary
            orders.append((part.total_weight, part.discrimination))
            scores += departures(part.cohort, part.line, part.test.design_effect, whole.line)
            findings += (Finding(code, f"{name}, in {label}: {text}") for code, text in undefined_figures(part))
    confidence = usable_confidence(options.confidence, None if sample.cluster is None else whole.summary.n_clusters)
    summary = replace(
        whole.summary,
        subgroups=summaries,
        subgroups_p_value=common_line_p_value(scores),
        within_subgroups_auc=within_auc(orders, confidence),
    )
    verdicts = subgroup_findings(summary, 1 - options.confidence)
    return summary, [*(Finding(code, f"{name}: {text}") for code, text in verdicts), *findings]


def _without_small_cells(labels: Labels, counted: NDArray[np.uint32]) -> tuple[Labels, list[str]]:
    """`counted` has the codes of the rows that count, with one past the last for a row that has no label."""
    *sizes, unlabelled = np.bincount(counted, minlength=len(labels.names) + 1).tolist()
    pool, with_unlabelled = pooled(sizes, labels.names, unlabelled)
    if len(counted) < MIN_ROWS:
        return Labels(np.full_like(labels.codes, NO_ID), ()), [f"under {MIN_ROWS} rows make no subgroup."]
    notes = []
    if unlabelled and not with_unlabelled:
        notes.append(f"counted overall but in no subgroup, for want of a label: {wording.count(unlabelled, 'row')}.")
    if not pool:
        return labels, notes
    label = f"{labels.names[pool[-1]]} + others" if sizes[pool[-1]] >= MIN_ROWS else "others"
    while label in labels.names:
        label += "*"
    notes.append(f"so that no figure describes under {MIN_ROWS} rows, the smallest subgroups are shown as {label!r}.")
    codes = np.arange(len(labels.names) + 1, dtype=np.uint32)
    codes[-1], codes[pool] = len(labels.names) if with_unlabelled else NO_ID, len(labels.names)
    return Labels(codes[np.minimum(labels.codes, len(labels.names))], (*labels.names, label)), notes
