"""HGNC's table of gene names, which links symbols, former symbols, and Ensembl and Entrez ids."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_texts, texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Source, show_names

# Each kind of name, from the most to the least authoritative, with its headings in the complete set and in a custom
# download. A heading may go on, as "Ensembl ID(supplied by Ensembl)" does.
_TIERS = (
    r"symbol$|approved symbol$",
    r"ensembl[ _](gene[ _])?id|entrez[ _](gene[ _])?id|ncbi gene id|hgnc[ _]id",
    r"prev_symbol$|previous symbols?$",
    r"alias_symbol$|alias symbols?$|synonyms$",
)
_AMBIGUOUS = -1


class AliasTable:
    """An HGNC table, read once for use in many calls.

    A name belongs to the gene for which it is most authoritative, so an alias never overrides an approved symbol.
    A name that two genes hold with equal right belongs to neither.
    """

    def __init__(self, table: Any) -> None:
        source = open_source(table)
        self.inputs = source.inputs
        self._names = _read_names(source)
        self._by_name: dict[str, int] = {}
        self._by_loose_form: dict[str, int] = {}
        for tier in reversed(self._names):
            names = [name for gene_names in tier for name in gene_names]
            genes = [gene for gene, gene_names in enumerate(tier) for _ in gene_names]
            self._by_name |= _owners(names, genes)
            self._by_loose_form |= _owners(_core.loose_forms(as_texts(names, "aliases")), genes)

    def _gene_of(self, names: Sequence[str]) -> list[int]:
        loose = _core.loose_forms(as_texts(list(names), "the controls"))
        return [
            self._by_name.get(name, self._by_loose_form.get(form, _AMBIGUOUS))
            for name, form in zip(names, loose, strict=True)
        ]

    def other_names(self, names: Sequence[str]) -> list[list[list[str]]]:
        """For each name, the names that can only mean the same gene, in tiers of falling authority."""
        genes = self._gene_of(names)
        tiers = [[] if gene == _AMBIGUOUS else [tier[gene] for tier in self._names] for gene in genes]
        # Matching ignores case, so a name must also be this gene's in whatever case a ranking may spell it.
        listed = [name for gene_tiers in tiers for tier in gene_tiers for name in tier]
        loose = dict(zip(listed, _core.loose_forms(as_texts(listed, "aliases")), strict=True))
        return [
            [[n for n in tier if self._by_name[n] == gene == self._by_loose_form[loose[n]]] for tier in gene_tiers]
            for gene, gene_tiers in zip(genes, tiers, strict=True)
        ]


def as_alias_table(aliases: Any) -> AliasTable:
    return aliases if isinstance(aliases, AliasTable) else AliasTable(aliases)


def _owners(names: Sequence[str], genes: Sequence[int]) -> dict[str, int]:
    owners: dict[str, int] = {}
    for name, gene in zip(names, genes, strict=True):
        if owners.setdefault(name, gene) != gene:
            owners[name] = _AMBIGUOUS
    return owners


def _read_names(source: Source) -> list[list[list[str]]]:
    """For each tier and gene, the gene's names."""
    headings = [[name for name in source.names if re.match(tier, name.strip(), re.IGNORECASE)] for tier in _TIERS]
    if not headings[0] or not any(headings[1:]):
        raise InputError(
            'aliases must be an HGNC table, with "symbol" or "Approved symbol" and a column of other names or ids. '
            f"This one has {show_names(source.names)}."
        )
    status = source.lookup("status")
    wanted = [name for tier in headings for name in tier] + ([status] if status else [])
    columns = source.collect(dict.fromkeys(wanted, "text"))
    cells = {name: texts_in(columns, name).to_list() for name in columns}
    current = [
        row
        for row, symbol in enumerate(cells[headings[0][0]])
        if symbol and "withdrawn" not in f"{symbol} {status and cells[status][row]}".lower()
    ]
    # BioMart gives a gene a row for each of its aliases.
    genes = {
        symbol: number for number, symbol in enumerate(dict.fromkeys(cells[headings[0][0]][row] for row in current))
    }
    owners = [genes[cells[headings[0][0]][row]] for row in current]
    tiers = []
    for tier in headings:
        names: list[list[str]] = [[] for _ in genes]
        for heading in tier:
            # A bare HGNC number would be mistaken for an Entrez id.
            prefix, column = "HGNC:" if heading.strip().lower().startswith("hgnc") else "", cells[heading]
            for gene, row in zip(owners, current, strict=True):
                if (cell := column[row]) and cell not in _core.NO_ID_MARKS:
                    names[gene] += [prefix + name.removeprefix(prefix) for name in _split(cell)]
        tiers.append(names if len(genes) == len(current) else [list(dict.fromkeys(own)) for own in names])
    return tiers


def _split(cell: str) -> list[str]:
    if "," not in cell and "|" not in cell:
        return [cell]
    return [name for part in re.split(r"\||,\s", cell) if (name := part.strip())]
