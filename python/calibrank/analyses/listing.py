"""What some gene sets hold, as a result that can be reported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from calibrank.base import provenance
from calibrank.base.results import Result
from calibrank.data.genes.builtin import BUILTIN_NAMES
from calibrank.data.genes.sets import as_gene_set, combine


@dataclass(frozen=True)
class ListedSet:
    name: str
    n_genes: int
    citation: str | None
    genes: Sequence[str]


@dataclass(frozen=True, repr=False)
class SetListing(Result):
    n_genes: int
    sets: list[ListedSet]
    provenance: provenance.Provenance


def list_sets(sets: Sequence[Any]) -> SetListing:
    """The sources of these sets, or the built-in ones if none is given."""
    genes = combine(as_gene_set(item, "The set") for item in sets or BUILTIN_NAMES)
    listed = [ListedSet(name, len(ids), genes.citations.get(name), ids) for name, ids in genes.sources.items()]
    return SetListing(len(genes), listed, provenance.record(None, {}, genes.inputs))
