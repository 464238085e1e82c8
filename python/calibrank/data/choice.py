"""Opening a ranking: it and its controls settle what is in doubt about each other."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.caching import cached_property
from calibrank.base.errors import ColumnNotFoundError, InputError
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.sets import GeneSet
from calibrank.data.holders import (
    FIRST_ROWS,
    GLANCE_ROWS,
    SAVED_INDEX,
    columns_that_hold,
    integer_ids,
    matches_by_column,
)
from calibrank.sources.columns import as_numbers, column_kind, is_column, library_of, texts_in
from calibrank.sources.frames import ColumnMapping
from calibrank.sources.open import open_source
from calibrank.sources.source import Kind, Source, show_names

if TYPE_CHECKING:
    from calibrank._core import Texts
    from calibrank.data.genes.aliases import AliasTable

_CONTROLS_TRIED = 5_000
_USUAL_GENE_NAMES = ("gene_symbol", "gene", "symbol")


class _NoDefaultColumnError(ColumnNotFoundError, InputError):
    """Either a column is missing or an argument is, so callers may expect either kind of error."""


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
        return texts_in(self.source.head({self.gene: "text"}, FIRST_ROWS), self.gene)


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
    if aliases is not None:
        from calibrank.data.genes.aliases import as_alias_table

        aliases = as_alias_table(aliases)
    named = [name for name in taken if name is not None]
    source = _scores_by_gene(table, gene) or (_in_rank_order(table, gene) if is_column(table) else open_source(table))
    if len(source.names) == 1 and source.inputs and not named:
        source = _file_in_rank_order(source, sets, gene)
    if higher_is_better is False and isinstance(source, _RankOrder):
        raise InputError(
            "A list of genes without scores is read with the best first. Leave out higher_is_better=False "
            "(--lower-is-better), and reverse the list if its best come last."
        )
    if gene is None:
        gene = _gene_column(source, sets, aliases, [found for name in named if (found := source.lookup(name))])
    gene = source.find(gene)
    return OpenedRanking(source, gene, _settled(sets, source, gene, aliases), aliases)


def settled(sets: Sequence[GeneSet], ids: Texts) -> list[GeneSet]:
    """The sets, with those of their files' doubtful lines that are among `ids` taken as genes."""
    return _settled(sets, ColumnMapping({"gene": ids}), "gene", None)


def _settled(sets: Sequence[GeneSet], source: Source, gene: str, aliases: AliasTable | None) -> list[GeneSet]:
    doubts = [doubt for genes in sets for doubt in genes.doubts]
    if not doubts:
        return list(sets)
    controls = Controls([GeneSet([name for doubt in doubts for name in doubt.ids.values()])], aliases)
    # A plain heading is not worth another pass over a long table.
    rows = GLANCE_ROWS if all(doubt.is_heading for doubt in doubts) else None
    matches = matches_by_column(source, [gene], controls, rows)[gene]
    return [genes.settled(matches) for genes in sets]


def _gene_column(source: Source, sets: Sequence[GeneSet], aliases: AliasTable | None, taken: list[str]) -> str:
    """One with a usual name that matches anything, else the only one that holds the controls."""
    usual = [found for name in _USUAL_GENE_NAMES if (found := source.lookup(name)) and found not in taken]
    texts = [name for name in names_of_kind(source, "text", taken) if name not in usual]
    numbers = list(integer_ids(source, [*taken, *usual], any_name=not usual and not texts))
    if len(usual) + len(texts) == 1 and not numbers:
        return (usual or texts)[0]
    listed = islice(chain.from_iterable(ids for genes in sets for ids in genes.sources.values()), _CONTROLS_TRIED)
    other_ids = {name: others for genes in sets for name, others in genes.other_ids.items()}
    controls = Controls([GeneSet(list(listed), other_ids=other_ids)], aliases)
    holders = columns_that_hold(source, controls, usual, texts, numbers)
    return _only("gene", holders or usual[:1] or texts or list(integer_ids(source, taken, any_name=False)), source)


def score_column(table: Source, given: str | None, taken: Collection[str] = ()) -> str:
    if given is None:
        usual = table.lookup("composite_score") or table.lookup("score")
        name = usual or _only("score", names_of_kind(table, "number", taken), table)
    else:
        name = table.find(given)
    if name in taken:
        raise InputError(
            f"Column {name!r} is wanted for its numbers, but already serves as ids or names. Choose another."
        )
    return name


def names_of_kind(table: Source, kind: Kind, taken: Collection[str]) -> list[str]:
    # A saved index may hold the genes, but never a score.
    never = () if kind == "text" else SAVED_INDEX
    return [
        name for name in table.names if name not in taken and table.kind(name) == kind and not name.startswith(never)
    ]


def _only(argument: str, candidates: list[str], table: Source) -> str:
    if len(candidates) == 1:
        return candidates[0]
    listed = f"candidates are {show_names(candidates)}" if candidates else f"columns are {show_names(table.names)}"
    raise _NoDefaultColumnError(
        f"Cannot tell which column holds the {argument}s. Name it with {argument}= (--{argument}). The {listed}."
    )


def _scores_by_gene(table: Any, gene: str | None) -> Source | None:
    if isinstance(table, Mapping) and table:
        if not isinstance(next(iter(table.values())), Number | None):
            return None
        return ColumnMapping({gene or "gene": list(table), "score": as_numbers(list(table.values()), "the scores")})
    if library_of(table) != "pandas" or not is_column(table) or column_kind(table) != "number":
        return None
    if type(getattr(table, "index", None)).__name__ in ("RangeIndex", "NoneType"):
        raise InputError("A Series of scores must have the genes as its index. Or give a table with both as columns.")
    frame = table.to_frame("score" if table.name is None or table.name in table.index.names else table.name)
    return open_source(frame.rename_axis(gene or "gene") if table.index.names == [None] else frame)


class _RankOrder(ColumnMapping):
    """Genes without scores, with the best first."""


def _in_rank_order(ids: Any, gene: str | None) -> _RankOrder:
    kind = column_kind(ids)
    values = as_numbers(ids, "the ranking").to_numpy() if kind == "number" else np.zeros(0)
    if kind == "other" or (values % 1 > 0).any() or (isinstance(ids, list | tuple) and os.path.isfile(str(ids[0]))):  # noqa: PTH113
        raise InputError(
            "A ranking is a table, a path, scores by gene (a Series or a dict), or a list of genes with the best "
            f"first. This {type(ids).__name__} holds no gene ids."
        )
    return _RankOrder({gene or "gene": ids, "order": np.arange(len(ids), 0, -1)})


def _file_in_rank_order(table: Source, sets: Sequence[GeneSet], gene: str | None) -> Source:
    from calibrank.data.genes.lists import ranked_list

    ids = ranked_list(table, {name for genes in sets for name in genes})
    if ids is None:
        return table
    ranking = _in_rank_order(ids, gene)
    ranking.inputs, ranking.selection = table.inputs, table.selection
    return ranking
