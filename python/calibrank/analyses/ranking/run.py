"""One call of `validate_ranking`: its checked arguments, and the way from a placement to a result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.ranking.checks import Thresholds
from calibrank.analyses.ranking.findings import ranking_findings
from calibrank.analyses.ranking.placement import DUPLICATE_RULES, Batch, Placement, Reading
from calibrank.analyses.ranking.question import Question
from calibrank.analyses.ranking.result import RankingValidation
from calibrank.analyses.ranking.summary import found, separation
from calibrank.base import provenance
from calibrank.base.arguments import as_names, check_choice, check_flag, check_fraction, check_resamples, check_seed
from calibrank.base.errors import InputError
from calibrank.base.results import Finding, overall
from calibrank.data.choice import gene_column, score_column
from calibrank.data.cutoffs import parse_cutoffs
from calibrank.sources.columns import numbers_in, texts_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers
    from calibrank.analyses.ranking.result import ControlSummary, Side
    from calibrank.sources.source import Role, Source


@dataclass(frozen=True)
class Run:
    """One call's arguments, checked."""

    source: Source
    scores: list[str]
    reading: Reading
    question: Question
    match_on: list[str]
    n_draws: int
    seed: int
    weights: dict[str, float]

    @classmethod
    def prepare(
        cls,
        source: Source,
        scores: Sequence[str | None],
        *,
        positive: Any,
        negative: Any,
        gene: str | None,
        higher_is_better: bool,
        k: Any,
        duplicates: str,
        aliases: Any,
        min_positive_median: float,
        min_positive_recall: float,
        max_negative_median: float,
        recall_k: int | str,
        confidence: float,
        match_on: str | Sequence[str],
        n_draws: int,
        seed: int,
        layers: Mapping[str, float] | None,
    ) -> Run:
        thresholds = Thresholds(
            check_fraction(min_positive_median, "min_positive_median"),
            check_fraction(min_positive_recall, "min_positive_recall"),
            check_fraction(max_negative_median, "max_negative_median"),
            *parse_cutoffs([recall_k])[0],
        )
        confidence = check_fraction(confidence, "confidence", inclusive=False)
        question = Question(positive, negative, aliases, k, thresholds, confidence)
        gene = gene_column(source, gene)
        reading = Reading(
            gene,
            check_flag(higher_is_better, "higher_is_better"),
            check_choice(duplicates, "duplicates", DUPLICATE_RULES),
            bool(source.inputs),
            question.controls,
        )
        weights = {}
        if layers is not None:
            from calibrank.analyses.ranking.layers import check_weights

            weights = {score_column(source, name, [gene]): share for name, share in check_weights(layers).items()}
        covariates = [score_column(source, name, [gene]) for name in as_names(match_on, "match_on")]
        names = [score_column(source, name, [gene]) for name in scores]
        draws, seed = check_resamples(n_draws, "n_draws"), check_seed(seed)
        return cls(source, names, reading, question, covariates, draws, seed, weights)

    @property
    def extra_columns(self) -> list[str]:
        return [*self.match_on, *self.weights]

    def load(self) -> tuple[Batch, dict[str, Numbers]]:
        numeric: dict[str, Role] = dict.fromkeys([*self.scores, *self.extra_columns], "number")
        columns = self.source.collect({self.reading.gene: "text", **numeric})
        batch = Batch(texts_in(columns, self.reading.gene), self.reading)
        return batch, {name: numbers_in(columns, name) for name in numeric}

    def control_genes(self, batch: Batch, placement: Placement, side: Side) -> NDArray[np.uint32]:
        """The genes, as the batch numbers them, of the controls that were found."""
        return batch.candidate_genes[placement.candidate[found(placement, self.question.members[side].everyone)]]

    def conclude(
        self, score: str, placement: Placement, batch: Batch | None, columns: Mapping[str, Numbers]
    ) -> RankingValidation:
        survey, question = placement.survey, self.question
        if not survey.n_rows and self.source.inputs:
            raise InputError(f"{self.source.inputs[0].name} has columns but no rows, so there is no ranking.")
        summaries, checks = question.answer(placement)
        findings = list(ranking_findings(placement, question, self.reading, summaries))
        if batch is not None and self.match_on and survey.n_ranked > 1:
            findings[:0] = self._add_matched_nulls(summaries, batch, placement, columns[score], columns)
        layers = sensitivity = None
        if batch is not None and self.weights:
            from calibrank.analyses.ranking.layers import LayerAnalysis

            analysis = LayerAnalysis(batch, question, {name: columns[name] for name in self.weights}, self.weights)
            layers, sensitivity = analysis.layers, analysis.sensitivity
            findings[:0] = analysis.findings(columns[score])
        both = [members.everyone for members in question.members.values()]
        return RankingValidation(
            overall(check.verdict for check in checks),
            survey.n_rows,
            survey.n_ranked,
            survey.n_unscored,
            survey.n_rows - survey.n_unscored - survey.n_ranked,
            checks,
            summaries.get("positive"),
            summaries.get("negative"),
            separation(placement, *both) if len(both) == 2 else None,
            layers,
            sensitivity,
            findings,
            self.record(score),
        )

    def _add_matched_nulls(
        self,
        summaries: dict[Side, ControlSummary],
        batch: Batch,
        placement: Placement,
        score: Numbers,
        columns: Mapping[str, Numbers],
    ) -> list[Finding]:
        from calibrank.analyses.ranking.matched import Genome, matched_findings

        covariates = {name: batch.mean_per_gene(columns[name]) for name in self.match_on}
        genome, findings = Genome(batch.per_gene(score), covariates), list[Finding]()
        for side, summary in summaries.items():
            if summary.n_found:
                genes = self.control_genes(batch, placement, side)
                null = genome.matched_null(genes, side, self.n_draws, self.seed, self.question.confidence)
                summaries[side] = replace(summary, matched_null=null)
                findings += matched_findings(side, summary.median_percentile, null)
        return findings

    def record(self, score: str | list[str]) -> provenance.Provenance:
        question, limits = self.question, self.question.thresholds
        parameters: dict[str, Any] = {
            "gene": self.reading.gene,
            "score": score,
            **{str(side): list(genes.sources) for side, genes in question.sets.items()},
            "higher_is_better": self.reading.higher_is_better,
            "k": list(question.cutoffs),
            "duplicates": self.reading.duplicates,
            "min_positive_median": limits.positive_median,
            "min_positive_recall": limits.positive_recall,
            "max_negative_median": limits.negative_median,
            "recall_k": limits.recall_label,
            "confidence": question.confidence,
            **({"match_on": self.match_on, "n_draws": self.n_draws} if self.match_on else {}),
            **({"layers": self.weights} if self.weights else {}),
        }
        citations = {name: text for genes in question.sets.values() for name, text in genes.citations.items()}
        seed = self.seed if self.match_on else None
        return provenance.record(self.source, parameters, question.controls.inputs, seed=seed, citations=citations)
