"""The report on gene sets scored in a matrix."""

from __future__ import annotations

from statistics import median
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import MOST_ROWS, Document, Plot, Section, grid
from calibrank.report.pages.phrases import TOOL, titled

if TYPE_CHECKING:
    from calibrank.analyses.sets.groups import GroupFigures
    from calibrank.analyses.sets.result import SetCoverage, SetScores

_NAMES = {"aucell": "AUCell", "ucell": "UCell", "auc": "the AUC"}
_TOP_SETS = 3
_NAN = (
    "A score is NaN, shown as n/a, where a sample has no gene of the set. A NaN in the matrix is a gene that was not "
    "measured in that sample."
)


def set_scores(result: SetScores) -> Document:
    sets, samples = wording.count(len(result.sets), "gene set"), wording.count(result.n_samples, "sample")
    typical = wording.percent(round(median(map(_share, result.coverage)), 2))
    which = "the set" if len(result.sets) == 1 else "the median set"
    sections = [] if result.groups is None else [_groups(result, result.groups)]
    return Document(
        titled("Set scores", result.provenance),
        f"{sets} scored by {_NAMES[result.method]} in {samples}. "
        f"The matrix has {wording.count(result.n_genes, 'gene')}, and covers {typical} of {which}.",
        f"{sets} {'was' if len(result.sets) == 1 else 'were'} scored in {samples} with {TOOL}. {_method(result)}",
        result.provenance,
        findings=result.findings,
        sections=[*sections, _coverage(result)],
        key_figures={
            each.gene_set: {"Genes found": each.n_found, "Genes listed": each.n_listed, "Mean score": each.mean}
            for each in result.coverage[:MOST_ROWS]
        },
    )


def _share(coverage: SetCoverage) -> float:
    return coverage.n_found / max(coverage.n_listed, 1)


def _coverage(result: SetScores) -> Section:
    def row(each: SetCoverage) -> list[str]:
        counts = [f"{each.n_listed:,}", f"{each.n_found:,}", f"{_share(each):.0%}"]
        return [each.gene_set, *counts, wording.number(each.mean, fixed=True), f"{each.n_unscored:,}"]

    columns = ["Gene set", "Listed", "Found", "Coverage", "Mean score", "NaN samples"]
    ordered = sorted(result.coverage, key=_share)
    caption = "The share of each set's genes that the matrix has."
    plot = Plot(
        "coverage", caption, "set_scores.coverage", ([each.gene_set for each in ordered], [*map(_share, ordered)])
    )
    return Section("Coverage", [grid(columns, ordered, row)], [plot], note=f"The least covered sets come first. {_NAN}")


def _groups(result: SetScores, figures: GroupFigures) -> Section:
    best = figures.by_prominence()
    shown = 1 if len(result.sets) <= 2 * _TOP_SETS or len(figures.groups) > 8 else _TOP_SETS

    def row(pair: tuple[int, int]) -> list[str]:
        group, gene_set = pair
        numbers = wording.number(figures.mean[pair], fixed=True), wording.number(figures.auc[pair], 2, fixed=True)
        return [figures.groups[group], result.sets[gene_set], f"{figures.sizes[group]:,}", *numbers]

    pairs = [(group, gene_set) for group, sets in enumerate(best[:, :shown].tolist()) for gene_set in sets]
    caption = "The AUC of each set's score in a group against all other samples. 0.5 is no difference; grey is no data."
    return Section(
        f"Highest sets by {result.provenance.parameters['by']}",
        [grid(["Group", "Gene set", "Samples", "Mean score", "AUC"], pairs, row, n_labels=2)],
        [Plot("heat_map", caption, "set_scores.heat_map", (result.sets, figures), is_wide=True)],
        note="Sets are chosen by their AUC and their gain in mean score together. "
        "The AUC describes these samples. It is not a test: cells of one donor are not independent.",
    )


def _method(result: SetScores) -> str:
    parameters = result.provenance.parameters
    given, end = parameters["max_rank"], "highest" if parameters["higher_is_better"] else "lowest"
    ranked = f"In each sample the genes were ranked from the {end} value, and "
    if result.method == "aucell":
        top = "5% of the genes" if given is None else f"{given:,} ranks"
        return (
            f"{ranked}a set's score was the area under its recovery curve over the first {top}, as a share of the best "
            "possible area (AUCell; Aibar et al. 2017). Tied genes counted by their expectation over all orders."
        )
    if result.method == "ucell":
        return (
            f"{ranked}a set's score was its Mann-Whitney statistic with ranks capped at {given or 1500:,} (UCell; "
            "Andreatta and Carmona 2021). Ties had their average rank, and absent or undetected genes the cap."
        )
    return f"{ranked}a set's score was the AUC of its genes against all other genes, with ties counting half."
