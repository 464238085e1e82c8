"""The methods paragraph of a model validation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.pages.phrases import TOOL, level

if TYPE_CHECKING:
    from calibrank.analyses.model.result import ModelValidation


def methods(result: ModelValidation) -> str:
    parameters = result.provenance.parameters
    bins, weight, cluster = parameters["n_bins"], parameters["weight"], parameters["cluster"]
    spacing = "equal-width" if parameters["strategy"] == "uniform" else "quantile"
    bins = (
        wording.count(len(bins) - 1, "given bin") if isinstance(bins, list) else wording.count(bins, f"{spacing} bin")
    )
    sentences = [
        f"Predicted risks ({wording.listing(list(result.models), 20)}) were evaluated against {parameters['outcome']} "
        f"with {TOOL}, using complete cases for each model.",
        f"Discrimination was measured by the area under the ROC curve, with {level(result.provenance)} intervals that "
        "join DeLong's and score limits, and by average precision.",
        "The calibration intercept (slope fixed at 1) and slope are from unpenalised logistic fits on the logit "
        "of the risk, without risks of 0 and 1, with Wald intervals.",
        "Calibration was tested without bins, from the cumulative differences between outcome and risk.",
        "The integrated calibration index, E50 and E90 are from a loess curve (Austin and Steyerberg 2019).",
        f"The expected calibration error used {bins} and was compared with its expectation under perfect calibration.",
        "The Brier score was decomposed by isotonic regression (CORP), and utility was measured as net benefit.",
    ]
    if weight:
        sentences.append(f"All estimates were weighted by {weight}, taken as sampling weights.")
    if weight or cluster:
        units = f"clusters ({cluster})" if cluster else "rows"
        sentences.append(f"Intervals and tests used design-based variances over {units}, with Student's t.")
    if parameters["thresholds"]:
        sentences.append("Sensitivity, specificity and predictive values have Wilson intervals.")
    if parameters["by"]:
        sentences.append(f"A common calibration line across {parameters['by']} was assessed by a score test.")
    if result.comparisons:
        adjusted = ", adjusted by Holm's method" * (len(result.comparisons) > 1)
        sentences.append(
            "Models were compared on the rows that both score: their AUCs by two-sided paired DeLong tests, or from "
            f"the two AUCs' limits where a class has under 30 rows{adjusted}, "
            "and their Brier scores by paired differences."
        )
    if parameters["n_resamples"]:
        sentences.append(
            "Intervals for average precision, Brier score and calibration error are from "
            f"{parameters['n_resamples']:,} bootstrap resamples (seed {result.provenance.seed})."
        )
    return " ".join(sentences)
