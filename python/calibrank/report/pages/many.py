"""The report on many rankings against many sets. With negative controls, it is a report on screens."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from calibrank.analyses.many.pairs import FALSE_DISCOVERY_RATE
from calibrank.base import wording
from calibrank.report.document import Document, Grid, Plot, Section, grid
from calibrank.report.pages.phrases import TOOL, level, titled, with_interval

if TYPE_CHECKING:
    from calibrank.analyses.many.result import ManyValidation, Pair


def validation(result: ManyValidation) -> Document:
    rankings, sets = wording.count(len(result.rankings), "ranking"), wording.count(len(result.gene_sets), "gene set")
    methods = (
        f"{rankings.capitalize()} and {sets} were compared pair by pair with {TOOL}. Each set's genes were compared "
        "with all other ranked genes by the AUC and a two-sided permutation test of the rank sum, within strata of the "
        "number of rows where a gene had several. P-values were adjusted over all pairs by the Benjamini-Hochberg "
        "procedure."
    )
    page = Document(titled("Many rankings", result.provenance), "", methods, result.provenance, result.verdict)
    page = replace(page, findings=result.findings)
    if not result.gene_sets:
        return replace(page, headline="No set is within the sizes asked for in any ranking, so nothing was tested.")
    if not result.columns["n_found"].any():
        return replace(
            page, headline=f"{rankings} against {sets}. No set has a gene in any ranking, so nothing was tested."
        )
    return _screens(result, page) if "nnmd" in result.columns else _sets(result, page, f"{rankings} against {sets}.")


def _sets(result: ManyValidation, page: Document, subject: str) -> Document:
    auc, significant = result.columns["auc"], result.columns["q_value"] < FALSE_DISCOVERY_RATE
    high, low = (significant & (auc > 0.5)).sum(axis=1).tolist(), (significant & (auc < 0.5)).sum(axis=1).tolist()
    has_several = len(result.rankings) > 1

    def row(pair: Pair) -> list[str]:
        figures = f"{pair.n_found:,}", with_interval(pair.auc, pair.auc_interval), wording.p_value(pair.q_value)
        return [*[pair.ranking] * has_several, pair.gene_set, *figures]

    caption = "AUC of the rankings and sets with the strongest evidence. A dot marks q < 0.05; grey is no data."
    sections = [
        Section("Overview", plots=[Plot("heat_map", caption, "many.heat_map", (result,), is_wide=True)], brief=False)
    ]
    headings = [*["Ranking"] * has_several, "Gene set", "Found", f"AUC ({level(result.provenance)} interval)", "q"]
    for end, pairs, total in [("high", result.highest, sum(high)), ("low", result.lowest, sum(low))]:
        table = Grid(headings, list(map(row, pairs)), 1 + has_several, n_omitted=total - len(pairs))
        note = f"Pairs with q < {FALSE_DISCOVERY_RATE}, by strength of evidence."
        sections += [Section(f"Sets that rank {end}", [table], note=note)] if pairs else []
    found = f"the set ranks high in {wording.count(sum(high), 'pair')} and low in {sum(low):,}"
    found = found if significant.any() else "no set ranks high or low"
    return replace(
        page,
        headline=f"{subject} At q < {FALSE_DISCOVERY_RATE}, {found}.",
        sections=sections,
        key_figures={
            name: {"Sets ranking high": ups, "Sets ranking low": downs}
            for name, ups, downs in zip(result.rankings, high, low, strict=True)
        },
    )


def _screens(result: ManyValidation, page: Document) -> Document:
    columns, order = {name: values.ravel() for name, values in result.columns.items()}, result.worst_first.tolist()
    n_sets, least = len(result.gene_sets), result.provenance.parameters["min_separation"]

    def names(place: int) -> list[str]:
        return [result.rankings[place // n_sets], result.gene_sets[place % n_sets]][: 1 + (n_sets > 1)]

    def row(place: int) -> list[str]:
        figures = (columns[name][place] for name in ("nnmd", "auc_vs_negative", "average_precision_vs_negative"))
        counts = (f"{columns[name][place]:,}" for name in ("n_found", "n_negative"))
        return [*names(place), columns["verdict"][place], *(wording.number(x, 2, fixed=True) for x in figures), *counts]

    labels = [*["Screen", "Gene set"][: 1 + (n_sets > 1)], "Verdict"]
    headings = [*labels, "NNMD", "AUC", "Average precision", "Found", "Negatives"]
    n_passed, n_failed = (int(np.count_nonzero(columns["verdict"] == verdict)) for verdict in ("pass", "fail"))
    n_others, noun = len(order) - n_passed - n_failed, "screen" if n_sets == 1 else "pair"
    headline = f"{n_passed:,} of {wording.count(len(order), noun)} {'passes' if n_passed == 1 else 'pass'}"
    headline += f", {wording.count(n_failed, 'fails', 'fail')}" * (n_failed > 0)
    headline += f", {wording.count(n_others, 'has', 'have')} too few controls" * (n_others > 0)
    if n_failed:
        headline += f". The worst is {': '.join(names(order[0]))}, with an NNMD of {row(order[0])[len(labels)]}"
    rule = f"A pass needs an NNMD of {least:g} or more in the good direction, beyond chance."
    caption = f"Each {noun}'s NNMD, worst first. The dotted line is the threshold."
    plot = Plot("screens", caption, "many.screens", (result,), is_wide=True)
    table = grid(headings, order, row, n_labels=len(labels))
    return replace(
        page,
        title=titled("Screens", result.provenance),
        headline=f"{headline}.",
        methods=f"{page.methods} Each set was also compared with the negative controls by the null-normalised median "
        "difference (NNMD): the set's median score less the negatives', over the negatives' unscaled median absolute "
        f"deviation. A {noun} passed if that was at least {least:g} in the good direction and a one-sided permutation "
        "test of the set's rank sum among the negatives gave p ≤ 0.05.",
        sections=[
            Section("Worst first", [table], [plot], f"{rule} AUC and average precision are against the negatives.")
        ],
        key_figures={
            ": ".join(names(place)): {
                "Verdict": columns["verdict"][place],
                "NNMD": float(columns["nnmd"][place]),
                "AUC against negatives": float(columns["auc_vs_negative"][place]),
            }
            for place in order
        },
    )
