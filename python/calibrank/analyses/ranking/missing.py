"""Why controls were not found."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from calibrank.analyses.ranking.scan import N_EXAMPLES
from calibrank.base import wording
from calibrank.base.results import Finding
from calibrank.data.near_misses import near_misses

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.analyses.ranking.result import ControlSummary, Side
    from calibrank.data.choice import OpenedRanking

_PAIRS_SHOWN = 3
_ENSEMBL = re.compile(r"ENS[A-Z]*\d", re.IGNORECASE)
_VARIANT = re.compile(r"(chr)?\w{1,2}[:_-]\d+[:_-][ACGT]+[:_-][ACGT]+$", re.IGNORECASE)


def missing_controls(
    opened: OpenedRanking, ranks: ControlRanks, members: NDArray[np.uint32], side: Side, summary: ControlSummary
) -> Finding:
    missing, members = summary.missing, ranks.core.listed(members)
    absent = [ranks.controls.names[control] for control in members[~ranks.in_table[members]].tolist()]
    sentences = [
        f"{len(missing):,} of {summary.n_listed:,} {side} controls {'is' if len(missing) == 1 else 'are'} absent or "
        f"unscored: {wording.listing(missing)}."
    ]
    closest = near_misses(absent, opened.first_ids) if absent else {}
    if closest:
        pairs = [f"{gene!r} for {control!r}" for control, gene in list(closest.items())[:_PAIRS_SHOWN]]
        sentences.append(f"The closest ids in the table are {wording.listing(pairs)}.")
    if 4 * len(missing) > summary.n_listed:
        sentences.append(_likely_cause(absent, len(missing) - len(absent), ranks, opened.gene))
    return Finding("missing_controls", " ".join(filter(None, sentences)))


def _id_style(ids: Sequence[str]) -> str:
    def style(gene: str) -> str:
        if _ENSEMBL.match(gene):
            return "Ensembl ids"
        if _VARIANT.match(gene):
            return "variants"
        return "Entrez ids" if gene.isdigit() else "symbols"

    return Counter(map(style, ids[:100])).most_common(1)[0][0]


def _likely_cause(absent: Sequence[str], n_unscored: int, ranks: ControlRanks, column: str) -> str:
    examples = list(filter(None, ranks.genes.ids(range(min(ranks.genes.n_genes, N_EXAMPLES)))))
    has_aliases = ranks.controls.has_aliases
    if n_unscored >= len(absent):
        return f"The table has {n_unscored:,} of them, but without a score."
    if not examples:
        return f"Column {column!r} is empty. Check that it is the right one."
    theirs, ours = _id_style(examples), _id_style(absent)
    if "variants" in (theirs, ours):
        return "" if theirs == ours else f"The ranking holds {theirs} and the controls are {ours}."
    if theirs != ours:
        remedy = "Pass an HGNC table as aliases (--aliases) to link them."
        if has_aliases:
            remedy = "The alias table does not link them: they may not be human, or it may lack that kind of id."
        return f"The ranking uses {theirs} and the controls use {ours}. {remedy}"
    if 2 * ranks.scan.n_date_like >= len(absent):
        return "A spreadsheet has spoilt ids in the ranking. Export it again with that column as text."
    cause = (
        f"Column {column!r} has ids such as {wording.listing([*map(repr, sorted(examples)[:3])])}. Check the species"
    )
    if has_aliases:
        return f"{cause}, and whether the table was filtered: the alias table has no other name that it holds."
    return f"{cause}. If symbols have changed, pass an HGNC table as aliases (--aliases) to link them."
