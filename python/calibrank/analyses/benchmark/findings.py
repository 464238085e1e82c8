"""What the reader of a benchmark should know."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from calibrank._core import NO_ID_MARKS
from calibrank.base.results import Finding
from calibrank.base.wording import count, listing, number, percent

if TYPE_CHECKING:
    from calibrank.analyses.benchmark.figures import Figures
    from calibrank.analyses.benchmark.intervals import Summary
    from calibrank.data.truth.join import Join

_FEW_GROUPS = 10
_UNEVEN_COVERAGE = 0.05


def findings_of(
    scores: Sequence[str], summary: Summary, figures: Figures, counts: Mapping[str, int], join: Join
) -> Iterator[Finding]:
    n, true = np.concatenate(figures.n), np.concatenate(figures.n_positive)
    if backwards := np.flatnonzero(summary.high[:, 0] < 0.5).tolist():
        shown = listing([f"{scores[at]} (AUC {number(summary.value[at, 0], 2)})" for at in backwards])
        yield Finding(
            "worse_than_chance",
            f"The true items rank below the false ones by {shown}. If a score runs the other way, say so with "
            "higher_is_better= (--lower).",
        )
    if empty := [scores[at] for at in np.flatnonzero(summary.value[:, -1] == 0).tolist()]:
        yield Finding("no_scores", f"No row that counts has a value of {listing(empty)}, which is not compared.")
    shares = figures.sums["true_scored"] / true.sum()
    if len(scores) > 1 and np.ptp(shares) > _UNEVEN_COVERAGE:
        least, most = int(shares.argmin()), int(shares.argmax())
        yield Finding(
            "uneven_coverage",
            f"{scores[least]} scores {percent(shares[least])} of the true items and {scores[most]} "
            f"{percent(shares[most])}. Two scores are compared only on the rows that both have, so the comparisons do "
            "not hold a gap against a score. Its own metrics of the top do.",
        )
    if absent := counts.get("truth_not_in_scores", 0) * ("label" not in join.columns):
        fate = "Those of a known group count" if join.labeller.by else "They count"
        yield Finding(
            "true_items_absent",
            f"The table has no row for {count(absent, 'true item')}. {fate} as misses in the metrics of the top; the "
            "AUC, the average precision and the comparisons leave them out.",
        )
    if join.labeller.by is None:
        if true[0] == n[0]:
            yield Finding("undefined_groups", "Every row is true, so there is no AUC.")
        return
    if (no_true := int((true == 0).sum())) + (no_false := int((true == n).sum())):
        parts = [f"{no_true:,} with no true item, where only the coverage is defined"] * bool(no_true)
        parts += [f"{no_false:,} with no false item, where the AUC is not defined"] * bool(no_false)
        yield Finding("undefined_groups", f"Of {count(len(n), 'group')}, the means leave out {', and '.join(parts)}.")
    if marks := sorted(set(NO_ID_MARKS).intersection(figures.groups)):
        yield Finding(
            "group_looks_missing",
            f"The rows marked {listing(marks)} were ranked as a group. If that stands for no group, leave them out.",
        )
    if len(n) - no_true < _FEW_GROUPS:
        yield Finding(
            "few_groups",
            f"The groups are the sample, and only {len(n) - no_true} of them can be judged, so the intervals are wide.",
        )
