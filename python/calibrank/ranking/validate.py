"""`validate_ranking` and `compare_rankings`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import provenance
from calibrank.arguments import as_names, check_choice, check_flag, check_fraction, check_resamples, check_seed
from calibrank.errors import InputError
from calibrank.io.columns import as_numbers, numbers_in, texts_in
from calibrank.io.frames import open_table
from calibrank.ranking.checks import Thresholds
from calibrank.ranking.columns import gene_column, score_column
from calibrank.ranking.cutoffs import DEFAULT_CUTOFFS, parse_cutoffs
from calibrank.ranking.findings import ranking_findings
from calibrank.ranking.placement import DUPLICATE_RULES, Batch, Placement, Reading, place_in_batches
from calibrank.ranking.question import Question
from calibrank.ranking.result import RankingComparison, RankingValidation, ScoreComparison
from calibrank.ranking.summary import found, separation
from calibrank.results import Finding, overall

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers
    from calibrank.io.table import Role, Table
    from calibrank.ranking.result import ControlSummary, Side


def validate_ranking(
    table: Any,
    *,
    positive: Any = None,
    negative: Any = None,
    gene: str | None = None,
    score: str | None = None,
    higher_is_better: bool = True,
    k: int | str | Iterable[int | str] = DEFAULT_CUTOFFS,
    duplicates: str = "best",
    aliases: Any = None,
    min_positive_median: float = 0.75,
    min_positive_recall: float = 0.70,
    max_negative_median: float = 0.50,
    recall_k: int | str = "10%",
    confidence: float = 0.95,
    match_on: str | Sequence[str] = (),
    n_draws: int = 10_000,
    seed: int = 0,
    layers: Mapping[str, float] | None = None,
) -> RankingValidation:
    """Check that known genes rank high and unrelated ones do not.

    Args:
        table: A frame, a dict of columns, or a path.
        positive: Genes that should rank high: a `GeneSet`, a built-in name, a path, a collection of ids, a mapping
            from source name to ids, or a list of sets, names and paths.
        negative: Genes that should not, in the same forms.
        gene: The column of ids, if it is not evident.
        score: The column of scores, if it is not evident. Rows without a score are left out and counted.
        higher_is_better: False for p-values and the like. The direction is never guessed.
        k: The cutoffs at which recall is reported.
        duplicates: What to do with rows that share an id: keep the "best" score, take the "mean", raise an "error",
            or "keep" them all without looking.
        aliases: An HGNC table, which links symbols, former symbols, and Ensembl and Entrez ids.
        min_positive_median: The positive controls' median percentile must reach this.
        min_positive_recall: Their recall in the top `recall_k` must exceed this.
        max_negative_median: The negative controls' median percentile must stay below this.
        recall_k: The cutoff of the recall check.
        confidence: The level of all intervals.
        match_on: Numeric columns on which `n_draws` random gene sets are matched to the controls, given `seed`.
        layers: The columns of which the score is a weighted mean, with their weights. Each is then tried alone,
            left out, and with its weight moved.
    """
    if isinstance(score, list | tuple):
        raise InputError("score takes one column. To compare several, use compare_rankings.")
    options = {name: value for name, value in locals().items() if name not in ("table", "score")}
    run = _Run.prepare(open_table(table), [score], **options)
    (name,) = run.scores
    if run.source.streamed and not run.extra_columns:
        batches = run.source if duplicates == "keep" else run.source.for_repeats(run.reading.gene, name)
        if batches is not None:
            return run.conclude(name, place_in_batches(batches, name, run.reading), None, {})
    batch, columns = run.load()
    return run.conclude(name, batch.place(columns[name]), batch, columns)


def compare_rankings(table: Any, scores: Sequence[str], **options: Any) -> RankingComparison:
    """Validate several score columns, and test their differences on the genes that all of them score.

    Takes the options of `validate_ranking`. The verdict is the worst of the columns' verdicts.
    """
    from calibrank.prediction.discrimination import paired_test

    defaults = {name: value for name, value in (validate_ranking.__kwdefaults__ or {}).items() if name != "score"}
    run = _Run.prepare(open_table(table), as_names(scores, "scores"), **defaults | options)
    if len(set(run.scores)) < max(len(run.scores), 2):
        raise InputError("scores must name two or more different columns.")
    batch, columns = run.load()
    placements = {name: batch.place(columns[name]) for name in run.scores}
    rankings = {name: run.conclude(name, placement, batch, columns) for name, placement in placements.items()}
    genes = {name: batch.per_gene(columns[name]) for name in run.scores}
    unshared = np.any([np.isnan(column.to_numpy()) for column in genes.values()], axis=0)
    comparisons = []
    for side in run.question.members:
        marks = np.ma.MaskedArray(np.zeros(len(unshared), dtype=np.bool_), unshared)
        marks.data[run.control_genes(batch, placements[run.scores[0]], side)] = True
        for first, second in combinations(run.scores, 2):
            test = paired_test(as_numbers(marks, "the controls"), genes[first], genes[second], run.question.confidence)
            comparisons.append(ScoreComparison(side, first, second, **vars(test)))
    n_shared, findings = int((~unshared).sum()), []
    if any(result.n_ranked > n_shared for result in rankings.values()):
        message = f"The scores are compared on the {n_shared:,} genes that all of them rank."
        findings.append(Finding("unshared_genes", f"{message} Each verdict uses all genes that its score ranks."))
    verdict = overall(result.verdict for result in rankings.values())
    return RankingComparison(verdict, n_shared, rankings, comparisons, findings, run.record(run.scores))


@dataclass(frozen=True)
class _Run:
    """One call's arguments, checked."""

    source: Table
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
        source: Table,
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
    ) -> _Run:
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
            from calibrank.ranking.layers import check_weights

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
        columns = self.source.read({self.reading.gene: "text", **numeric})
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
            from calibrank.ranking.layers import LayerAnalysis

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
        from calibrank.ranking.matched import Genome, matched_findings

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
