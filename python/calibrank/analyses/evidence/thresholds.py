"""`evidence_thresholds`: a score's strength as ACMG evidence, by the method of Pejaver et al. 2022."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from calibrank.analyses.evidence.options import POINTS, EvidenceOptions
from calibrank.analyses.evidence.ratios import Ratios
from calibrank.analyses.evidence.reference import Tally, read_reference
from calibrank.analyses.evidence.result import EvidenceThresholds, Level, Scale
from calibrank.base import provenance, wording
from calibrank.base.errors import InputError
from calibrank.base.options import takes
from calibrank.base.results import Finding
from calibrank.data.truth.join import join_truth
from calibrank.sources.open import open_source
from calibrank.sources.stacked import Stacked

if TYPE_CHECKING:
    from numpy.typing import NDArray

CITATIONS = {
    "Local likelihood ratio": "Pejaver et al. 2022, American Journal of Human Genetics, doi:10.1016/j.ajhg.2022.10.013"
}
# Beyond this, twice the distance between two scores overflows when it is multiplied by a count.
_LARGEST_SCORE = 1e290


@takes(EvidenceOptions)
def evidence_thresholds(table: Any, options: EvidenceOptions) -> EvidenceThresholds:
    """The scores from which `score` is supporting to very strong evidence for (PP3) or against (BP4) pathogenicity.

    The labels are the column `label`, or come from `truth`, such as ClinVar's VCF, joined by variant. A threshold is
    the one-sided 95% bound of the score from which on the local likelihood ratio reaches a level. Use only variants on
    which the score was not trained.
    """
    parts = list(map(open_source, table if isinstance(table, list | tuple) and table else [table]))
    source = Stacked(parts) if len(parts) > 1 else parts[0]
    score = source.find(options.score)
    direction = options.directions([score], unused=source.names)[score]
    join = join_truth(source, [score], options)
    rows = join.collect()
    is_true, values = rows.is_true, rows.scores[score].to_numpy()
    # Adding 0 makes one score of -0.0 and 0.0.
    values = np.abs(values) if direction.absolute else values + 0.0
    benign, pathogenic = (values[rows & ~np.isnan(values)] for rows in (~is_true, is_true))
    if not len(benign) or not len(pathogenic):
        raise InputError(
            f"Evidence needs scored variants of both classes, but {score!r} has {len(pathogenic):,} pathogenic and "
            f"{len(benign):,} benign ones. Check the labels."
        )
    reference, reference_inputs = read_reference(options.reference, source, score, direction, join.columns.get("id"))
    if not all((np.abs(scores) < _LARGEST_SCORE).all() for scores in (benign, pathogenic, reference.scores)):
        raise InputError(f"{score!r} has infinite scores, around which no window fits. Replace them with finite ones.")

    assert options.odds is not None
    needed = [options.odds ** (points / 8) for points in POINTS]
    ratios = Ratios(benign, pathogenic, reference, direction.higher_is_better, options)
    scale, estimates = (
        Scale(dict(zip(POINTS, up, strict=True)), dict(zip(POINTS, down, strict=True)), direction.higher_is_better)
        for up, down in (ratios.bounds(needed).tolist(), ratios.estimates(needed).tolist())
    )
    if any(0 < abs(at) < sys.float_info.min for at in (*scale.pathogenic.values(), *scale.benign.values())):
        raise InputError(f"A threshold of {score!r} is too small for a float to hold. Give the scores' logarithms.")
    n_unscored = len(values) - len(benign) - len(pathogenic)
    parameters = options.parameters(score=score, **join.columns)
    return EvidenceThresholds(
        score=score,
        higher_is_better=direction.higher_is_better,
        pathogenic=scale.pathogenic,
        benign=scale.benign,
        levels=tuple(_levels(scale, estimates, [Tally.of(pathogenic), Tally.of(benign), reference], options)),
        curve=ratios.curve(),
        n_pathogenic=len(pathogenic),
        n_benign=len(benign),
        n_reference=reference.n,
        counts={**rows.counts, **({"labelled_without_score": n_unscored} if n_unscored else {})},
        notes=join.notes,
        findings=tuple(_findings(scale, benign, pathogenic, options)),
        provenance=provenance.record(
            source, parameters, (*join.inputs, *reference_inputs), seed=options.seed, citations=CITATIONS
        ),
    )


def _levels(scale: Scale, estimates: Scale, tallies: Sequence[Tally], options: EvidenceOptions) -> Iterator[Level]:
    """`tallies` are the pathogenic, the benign and the reference scores."""
    assert options.odds is not None
    assert options.prior is not None
    earned = [scale.points(tally.scores) for tally in tallies]
    for points in (*POINTS[::-1], 0, *(-points for points in POINTS)):
        side: Literal["pathogenic", "benign"] = "pathogenic" if points > 0 else "benign"
        inside = [
            Tally(tally.scores[got == points], tally.repeats[got == points])
            for tally, got in zip(tallies, earned, strict=True)
        ]
        scores, ratio = np.concatenate([tally.scores for tally in inside]), options.odds ** (points / 8)
        shares = [part.n / whole.n if whole.n else math.nan for part, whole in zip(inside, tallies, strict=True)]
        yield Level(
            side if points else "indeterminate",
            abs(points),
            ratio,
            ratio * options.prior / (ratio * options.prior + 1 - options.prior),
            getattr(scale, side).get(abs(points), math.nan),
            getattr(estimates, side).get(abs(points), math.nan),
            float(scores.min()) if len(scores) else math.nan,
            float(scores.max()) if len(scores) else math.nan,
            *shares,
        )


def _findings(
    scale: Scale, benign: NDArray[np.float64], pathogenic: NDArray[np.float64], options: EvidenceOptions
) -> Iterator[Finding]:
    if min(len(benign), len(pathogenic)) < options.window_variants:
        yield Finding(
            "few_variants",
            f"There are {len(pathogenic):,} pathogenic and {len(benign):,} benign variants, and a window holds "
            f"{options.window_variants:,}. With so few of a class, a level may be missed that the score deserves.",
        )
    if math.isnan(scale.pathogenic[1]) and math.isnan(scale.benign[1]):
        high, low = (pathogenic, benign) if scale.higher_is_better else (benign, pathogenic)
        if np.quantile(high, 0.75) < np.median(low) and min(len(high), len(low)) >= 20:
            medians = [wording.number(float(np.median(scores))) for scores in (pathogenic, benign)]
            remedy = "higher_is_better=False (--lower-is-better)" if scale.higher_is_better else "higher_is_better=True"
            yield Finding(
                "direction_reversed",
                f"The median score is {medians[0]} for pathogenic variants and {medians[1]} for benign ones, against "
                f"the direction given. If the score runs that way, use {remedy}.",
            )
    if options.method == "pejaver":
        yield Finding(
            "published_rule",
            "As published, a window without one class has an infinite ratio in every resample, so the strongest levels "
            "are often claimed too early. Use these thresholds only for comparison.",
        )
