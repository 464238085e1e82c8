"""The report on many rankings against many sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from calibrank.base import wording
from calibrank.report.document import Document, Grid, Plot, Section
from calibrank.report.pages.phrases import TOOL, sample_name, titled

if TYPE_CHECKING:
    from calibrank.analyses.many.validate import ManyValidation

_PAIRS_SHOWN = 10
_FALSE_DISCOVERY_RATE = 0.05


def validation(result: ManyValidation) -> Document:
    columns = result.columns
    auc, significant = columns["auc"], columns["q_value"] < _FALSE_DISCOVERY_RATE
    high, low = significant & (auc > 0.5), significant & (auc < 0.5)

    def pairs(on_this_side: np.ndarray) -> Grid:
        """The strongest evidence first: a tiny set reaches an extreme AUC by chance."""
        chosen = np.flatnonzero(on_this_side)
        order = np.lexsort((-np.abs(auc.flat[chosen] - 0.5), columns["p_value"].flat[chosen]))[:_PAIRS_SHOWN]
        rows = [
            [
                result.rankings[ranking],
                result.gene_sets[gene_set],
                f"{columns['n_found'][ranking, gene_set]:,}",
                f"{auc[ranking, gene_set]:.2f}",
                wording.p_value(columns["q_value"][ranking, gene_set]),
            ]
            for ranking, gene_set in zip(*np.unravel_index(chosen[order], auc.shape), strict=True)
        ]
        return Grid(["Ranking", "Gene set", "Found", "AUC", "q"], rows, 2)

    caption = "AUC of the rankings and sets with the strongest evidence. A dot marks q < 0.05; grey is no data."
    sections = [Section("Overview", plots=[Plot("heat_map", caption, "many.heat_map", (result,))], brief=False)]
    for title, side in [("Best pairs: sets that rank high", auc > 0.5), ("Worst pairs: sets that rank low", auc < 0.5)]:
        sections += [Section(title, [pairs(side)], note="By strength of evidence.")] if side.any() else []
    rankings, sets = wording.count(len(result.rankings), "ranking"), wording.count(len(result.gene_sets), "gene set")
    return Document(
        titled("Many rankings", result.provenance),
        f"{rankings} against {sets}. At q < {_FALSE_DISCOVERY_RATE}, the set ranks high in "
        f"{wording.count(int(high.sum()), 'pair')} and low in {int(low.sum()):,}.",
        f"{rankings.capitalize()} and {sets} were compared pair by pair with {TOOL}. Each set's genes were compared "
        "with all other ranked genes by the AUC and a two-sided Mann-Whitney test with tie and continuity corrections. "
        "P-values were adjusted over all pairs by the Benjamini-Hochberg procedure.",
        result.provenance,
        findings=result.findings,
        sections=sections,
        key_figures={
            sample_name(result.provenance, name): {"Sets ranking high": ups, "Sets ranking low": downs}
            for name, ups, downs in zip(
                result.rankings, high.sum(axis=1).tolist(), low.sum(axis=1).tolist(), strict=True
            )
        },
    )
