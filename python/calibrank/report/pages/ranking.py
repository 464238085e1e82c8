"""The reports on one ranking, and on several scores for the same genes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import Document, Grid, Plot, Section, grid
from calibrank.report.pages.phrases import TOOL, level, sample_name, titled, with_interval

if TYPE_CHECKING:
    from calibrank.analyses.ranking.result import (
        ControlSummary,
        RankingComparison,
        RankingValidation,
        SetSummary,
        Variant,
    )

_OUTCOMES = {"pass": "passes every check", "fail": "fails", "inconclusive": "cannot be judged"}


def validation(result: RankingValidation) -> Document:
    parameters, failed = result.provenance.parameters, sum(check.verdict == "fail" for check in result.checks)
    direction = "higher" if parameters["higher_is_better"] else "lower"
    outcome = _OUTCOMES[result.verdict] + (
        f" {failed} of {wording.count(len(result.checks), 'check')}" if failed else ""
    )
    genes = wording.count(result.n_ranked, "gene")
    figures: dict[str, float | str] = {"Verdict": result.verdict, "Genes": result.n_ranked}
    figures |= {check.name.replace("_", " ").capitalize(): check.value for check in result.checks}
    figures |= {f"{side.capitalize()} AUC": summary.auc for side, summary in result.sides.items()}
    return Document(
        titled("Gene ranking", result.provenance),
        f"This ranking of {genes} by {parameters['score']} ({direction} is better) {outcome}.",
        _methods(result),
        result.provenance,
        result.verdict,
        [(check.verdict, check.reason) for check in result.checks],
        result.findings,
        [_overview(result), *_recall(result), *_layers(result), *_matched(result), _genes(result)],
        {sample_name(result.provenance, parameters["score"]): figures},
    )


def _overview(result: RankingValidation) -> Section:
    sets: list[tuple[str, SetSummary]] = []
    for side, summary in result.sides.items():
        sources = list(summary.sources.items())
        several = len(sources) > 1
        sets.append((side if several or sources[0][0] == side else f"{side}: {sources[0][0]}", summary))
        sets += [(f"· {name}", source) for name, source in sources if several]

    def row(item: tuple[str, SetSummary]) -> list[str]:
        name, s = item
        intervals = with_interval(s.median_percentile, s.median_interval), with_interval(s.auc, s.auc_interval)
        return [name, f"{s.n_found:,} of {s.n_listed:,}", *intervals, wording.p_value(s.p_value)]

    plots = [
        Plot(
            "positions",
            "Where the controls fall along the list. Ticks are genes, the diamond their median, dashes its threshold.",
            "ranking.positions",
            (result,),
        )
    ]
    if result.positive:
        caption = "Controls recovered as the list lengthens. To pass, the positive ones must run above the cross."
        plots.append(Plot("recall", caption, "ranking.recall", (result,)))
    if len(sets) > len(result.sides):
        caption = f"Median percentile of each source, with its {level(result.provenance)} interval."
        plots.append(Plot("sources", caption, "ranking.sources", (result,)))
    note = (
        f"Brackets hold {level(result.provenance)} intervals. AUC and p set each list against all other ranked genes."
    )
    if both := result.positive_vs_negative:
        auc, precision = wording.number(both.auc), wording.number(both.average_precision)
        note += f" Positive against negative controls: AUC {auc}, average precision {precision}."
    return Section("Controls", [grid(["Set", "Found", "Median percentile", "AUC", "p"], sets, row)], plots, note)


def _recall(result: RankingValidation) -> Iterator[Section]:
    if result.positive is None or not result.positive.recall:
        return
    recalls = result.positive.recall.items()
    rows = [[label, f"{r.k:,}", f"{r.value:.1%}", f"{r.worst:.1%} to {r.best:.1%}"] for label, r in recalls]
    shown = 4 if any(r.worst < r.best for _, r in recalls) else 3
    table = Grid(["Top", "Genes", "Recall", "Range over tie orders"][:shown], [row[:shown] for row in rows])
    yield Section("Recall", [table], note="A control that is absent or unscored counts as a miss.", brief=False)


def _layers(result: RankingValidation) -> Iterator[Section]:
    if result.layers is None or result.sensitivity is None:
        return

    def figures(variant: Variant) -> list[str]:
        return [wording.number(variant.median_percentile, 2), wording.number(variant.auc, 2)]

    rows = []
    for name, layer in result.layers.items():
        overlap = min(move.top_overlap for move in result.sensitivity if move.layer == name)
        rows.append([name, f"{layer.weight:.2f}", *figures(layer.alone), *figures(layer.without), f"{overlap:.0f}"])
    columns = ["Layer", "Weight", "Median alone", "AUC alone", "Median without", "AUC without", "Top kept"]
    moves = grid(
        ["Layer", "Change", "Top 100 kept", "Rank correlation", "A check changes"],
        result.sensitivity,
        lambda m: [
            m.layer,
            f"{m.change:+.2f}",
            f"{m.top_overlap:.0f}",
            wording.number(m.rank_correlation),
            "yes" if m.checks_changed else "no",
        ],
        folded="Every weight change",
    )
    plots = [
        Plot(
            "layers",
            "The positive controls under each layer alone, and under the composite without it.",
            "ranking.layers",
            (result,),
        ),
        Plot(
            "sensitivity",
            "How much of the top 100 survives a small change in one weight.",
            "ranking.sensitivity",
            (result,),
        ),
    ]
    note = (
        "Figures are those of the positive controls. Top kept is the least of the top 100 that a weight change leaves."
    )
    yield Section("Layers of evidence", [Grid(columns, rows), moves], plots, note)


def _matched(result: RankingValidation) -> Iterator[Section]:
    nulls = [(side, summary, summary.matched_null) for side, summary in result.sides.items() if summary.matched_null]
    if not nulls:
        return
    tests = [
        [
            side,
            f"{s.median_percentile:.2f}",
            with_interval(null.null_median, null.null_interval),
            wording.p_value(null.p_value),
        ]
        for side, s, null in nulls
    ]
    balance = [
        [side, name, *(wording.number(mean, 2) for mean in (means.controls, means.matched, means.genome))]
        for side, _, null in nulls
        for name, means in null.balance.items()
    ]
    plots = [
        Plot(
            f"matched_null_{side}",
            f"The {side} controls against {null.n_draws:,} matched random sets.",
            "ranking.matched_null",
            (side, s),
        )
        for side, s, null in nulls
    ]
    grids = [
        Grid(["Set", "Median", "Matched random sets", "p"], tests),
        Grid(["Set", "Covariate", "Controls", "Matched", "All genes"], balance, 2),
    ]
    yield Section("Matched null", grids, plots, "Balance is each covariate's mean percentile. The test is one-sided.")


def _genes(result: RankingValidation) -> Section:
    def grids(side: str, summary: ControlSummary) -> Iterator[Grid]:
        yield grid(
            ["Gene", "Matched as", "Score", "Percentile"],
            summary.genes,
            lambda g: [g.gene, "" if g.matched_as == g.gene else g.matched_as, f"{g.score:.4g}", f"{g.percentile:.3f}"],
            n_labels=2,
            folded=f"{wording.count(summary.n_found, f'{side} control')} found, best first",
        )
        if summary.missing:
            folded = f"{wording.count(len(summary.missing), f'{side} control')} absent or unscored"
            yield grid(["Gene"], summary.missing, lambda gene: [gene], folded=folded)

    tables = [table for side, summary in result.sides.items() for table in grids(side, summary)]
    return Section("The controls, gene by gene", tables, brief=False)


def _methods(result: RankingValidation) -> str:
    parameters = result.provenance.parameters
    sets = " and ".join(
        f"{summary.n_listed:,} {side} controls ({summary.n_found:,} found)" for side, summary in result.sides.items()
    )
    sentences = [
        f"The ranking of {result.n_ranked:,} genes by {parameters['score']} was assessed with {TOOL} against {sets}."
    ]
    if result.n_unscored:
        sentences.append(f"Rows without a score (n = {result.n_unscored:,}) were excluded.")
    if result.n_duplicate_rows:
        sentences.append(
            f"Rows that repeated a gene (n = {result.n_duplicate_rows:,}) were reduced to "
            f"its {parameters['duplicates']} score."
        )
    criteria = {
        "positive_median": "a median percentile of the positive controls of at least {:g}",
        "positive_recall": "their recall in the top " + parameters["recall_k"] + " above {:g}",
        "negative_median": "a median percentile of the negative controls below {:g}",
    }
    used = [criteria[check.name].format(check.threshold) for check in result.checks]
    sentences += [
        "Percentiles were computed from midranks.",
        "Recall was its expectation under random tie-breaking, with absent controls counted as misses.",
        f"The criteria were {wording.listing(used)}.",
        f"The {level(result.provenance)} intervals are from order statistics for medians and DeLong's method for AUCs; "
        "p-values are from two-sided Mann-Whitney tests with tie and continuity corrections.",
    ]
    if "match_on" in parameters:
        sentences.append(
            f"Medians were also compared, one-sidedly, with those of {parameters['n_draws']:,} random gene sets drawn "
            f"within strata of {wording.listing(parameters['match_on'], 20)} (seed {result.provenance.seed})."
        )
    if result.layers:
        sentences.append(
            "Each layer of the composite was evaluated alone and left out, and its share of the weight was moved by "
            "0.05 and 0.10 in each direction before renormalising."
        )
    return " ".join(sentences)


def comparison(result: RankingComparison) -> Document:
    parts = [replace(validation(ranking), title=f"Gene ranking: {name}") for name, ranking in result.rankings.items()]
    tests = grid(
        ["Controls", "First", "Second", "AUC difference", "p"],
        result.comparisons,
        lambda c: [c.controls, c.first, c.second, with_interval(c.difference, c, 3), wording.p_value(c.p_value)],
        n_labels=3,
    )
    caption = f"AUC of each control set under each score, with its {level(result.provenance)} interval."
    return Document(
        titled("Gene rankings compared", result.provenance),
        f"{len(parts)} scores, compared on the {result.n_shared:,} genes that they share. "
        "The verdict is the worst of theirs.",
        " ".join(dict.fromkeys(sentence.rstrip(".") + "." for part in parts for sentence in part.methods.split(". ")))
        + f" AUCs were compared with paired DeLong tests on the {result.n_shared:,} genes ranked by every score.",
        result.provenance,
        result.verdict,
        [(ranking.verdict, name) for name, ranking in result.rankings.items()],
        result.findings,
        [Section("Paired comparison", [tests], [Plot("scores", caption, "ranking.scores", (result,))])],
        parts=parts,
    )
