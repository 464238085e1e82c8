"""The methods paragraph of a ranking's report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.pages.phrases import TOOL, level

if TYPE_CHECKING:
    from calibrank.analyses.ranking.result import RankingValidation


def noun(result: RankingValidation) -> str:
    """What was ranked."""
    return "variant" if result.provenance.parameters.get("id") else "gene"


def method_sentences(result: RankingValidation) -> list[str]:
    parameters, ranked = result.provenance.parameters, wording.count(result.n_ranked, noun(result))
    sets = " and ".join(
        f"{summary.n_listed:,} {side} controls ({summary.n_found:,} found)" for side, summary in result.sides.items()
    )
    sentences = [f"The ranking of {ranked} by {parameters['score']} was assessed with {TOOL} against {sets}."]
    if result.n_unscored:
        sentences.append(f"Rows without a score (n = {result.n_unscored:,}) were excluded.")
    if result.n_duplicate_rows:
        sentences.append(
            f"Rows that repeated a {noun(result)} (n = {result.n_duplicate_rows:,}) were reduced to "
            f"its {parameters['duplicates']} score."
        )
    criteria = {
        "positive_median": "a median percentile of the positive controls of at least {:g}",
        "positive_recall": "their recall in the top " + parameters["recall_k"] + " above {:g}",
        "negative_median": "a median percentile of the negative controls below {:g}",
        "beats_chance": f"a one-sided p-value for the {next(iter(result.sides))} controls of at most {{:g}}",
    }
    used = [criteria[check.name].format(check.threshold) for check in result.checks]
    strata = ", within strata of like numbers of rows" if result.n_duplicate_rows else ""
    sentences += [
        "Percentiles were computed from midranks" + (" of the absolute scores." if parameters["transform"] else "."),
        "Recall was its expectation under random tie-breaking, with absent controls counted as misses.",
        f"The criteria were {wording.listing(used)}.",
        f"P-values are from the permutation distribution of the rank sum{strata}, by series and saddlepoint "
        "approximations, and are twice the smaller tail unless one-sided.",
        f"The {level(result.provenance)} intervals are from order statistics for medians, and from DeLong's variance "
        "with small-sample limits for AUCs.",
    ]
    if parameters["cluster"]:
        sentences.append(
            f"Where controls shared a value of {parameters['cluster']}, tests and intervals took those clusters as the "
            "independent units, with Student's t."
        )
    if parameters["match_on"]:
        sentences.append(
            f"Medians were also compared, one-sidedly, with those of {parameters['n_draws']:,} random sets drawn "
            f"within strata of {wording.listing(parameters['match_on'], 20)} (seed {result.provenance.seed})."
        )
    if result.layers:
        sentences.append(
            "Each layer of the composite was evaluated alone and left out, and its share of the weight was moved by "
            "0.05 and 0.10 in each direction before renormalising."
        )
    return sentences
