"""The list of gene sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import Document, Section, grid
from calibrank.report.pages.phrases import TOOL, titled

if TYPE_CHECKING:
    from calibrank.analyses.listing import SetListing


def set_listing(result: SetListing) -> Document:
    sizes = grid(
        ["Set", "Genes", "First ids"],
        result.sets,
        lambda entry: [entry.name, f"{entry.n_genes:,}", wording.listing(entry.genes, 4)],
        n_labels=3,
    )
    sections = [Section("Sets", [sizes])]
    if cited := [entry for entry in result.sets if entry.citation]:
        sections.append(
            Section("Sources", [grid(["Set", "Citation"], cited, lambda e: [e.name, e.citation], n_labels=2)])
        )
    return Document(
        titled("Gene sets", result.provenance),
        f"{wording.count(len(result.sets), 'set')} with {wording.count(result.n_genes, 'distinct gene')}.",
        f"Gene sets were read with {TOOL}. Ids were trimmed, and each counted once in a set.",
        result.provenance,
        sections=sections,
        key_figures={entry.name: {"Genes": entry.n_genes} for entry in result.sets},
    )
