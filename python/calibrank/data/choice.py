"""Which columns of a table are the gene ids and the scores."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import ColumnNotFoundError, InputError
from calibrank.sources.columns import texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Kind, Source, show_names

if TYPE_CHECKING:
    from calibrank._core import Texts
    from calibrank.data.genes.aliases import AliasTable
    from calibrank.data.genes.sets import GeneSet

_FIRST_ROWS = 100_000


@dataclass(frozen=True)
class OpenedRanking:
    """A ranking and its controls, after each has settled what was in doubt about the other."""

    source: Source
    gene: str
    sets: list[GeneSet]
    aliases: AliasTable | None

    @cached_property
    def first_ids(self) -> Texts:
        """The ids of the first rows: all of them in a table of genes."""
        return texts_in(self.source.head({self.gene: "text"}, _FIRST_ROWS), self.gene)


def open_ranking(
    table: Any,
    sets: Sequence[GeneSet],
    *,
    gene: str | None = None,
    aliases: Any = None,
    taken: Collection[str | None] = (),
    higher_is_better: object = True,
) -> OpenedRanking:
    """Open a table, scores by gene (a Series or a dict), or a bare list of genes with the best first.

    `taken` are the names that the caller gave for other columns, such as the scores.
    """
    source = open_source(table)
    if aliases is not None:
        from calibrank.data.genes.aliases import as_alias_table

        aliases = as_alias_table(aliases)
    others = [found for name in taken if name is not None and (found := source.lookup(name))]
    return OpenedRanking(source, gene_column(source, gene, others), list(sets), aliases)


class _NoDefaultColumnError(ColumnNotFoundError, InputError):
    """Either a column is missing or an argument is, so callers may expect either kind of error."""


def gene_column(table: Source, given: str | None, taken: Collection[str] = ()) -> str:
    return table.find(given) if given is not None else _default(table, "gene", "text", taken)


def score_column(table: Source, given: str | None, taken: Collection[str] = ()) -> str:
    name = table.find(given) if given is not None else _default(table, "score", "number", taken)
    if name in taken:
        raise InputError(
            f"Column {name!r} is wanted for its numbers, but already serves as ids or names. Choose another."
        )
    return name


def names_of_kind(table: Source, kind: Kind, taken: Collection[str]) -> list[str]:
    names = [name for name in table.names if name not in taken and table.kind(name) == kind]
    # A saved pandas index may hold the genes, but never a score.
    return [name for name in names if kind == "text" or not name.startswith(("__index_level_", "Unnamed: "))]


_USUAL_NAMES = {"gene": ("gene_symbol", ("gene", "symbol")), "score": ("composite_score", ("score",))}


def _default(table: Source, argument: str, kind: Kind, taken: Collection[str]) -> str:
    first_choice, usual = _USUAL_NAMES[argument]
    if (found := table.lookup(first_choice)) is not None:
        return found
    candidates = [found for name in usual if (found := table.lookup(name)) is not None]
    candidates = candidates or names_of_kind(table, kind, taken)
    if len(candidates) == 1:
        return candidates[0]
    listed = (
        f"The candidates are {show_names(candidates)}" if candidates else f"The columns are {show_names(table.names)}"
    )
    raise _NoDefaultColumnError(
        f"Cannot tell which column holds the {argument}s. Name it with {argument}= (--{argument}). {listed}."
    )
