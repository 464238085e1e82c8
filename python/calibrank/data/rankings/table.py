"""A table with one score for each gene, however many rows the gene has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank._core import NO_ID, GeneIndex, Grouping, PartialScores
from calibrank.base.caching import cached_property
from calibrank.base.errors import InputError
from calibrank.data.rankings.rows import Entries, Gathered
from calibrank.data.rankings.spec import duplicates_rule
from calibrank.sources import source as sources
from calibrank.sources.columns import numbers_in, texts_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers, Texts
    from calibrank.data.direction import Direction
    from calibrank.data.rankings.spec import RankingSpec
    from calibrank.sources.source import Role, Source


class GeneScores(NamedTuple):
    """A score for each gene of a `GeneTable`."""

    scores: Numbers
    """Turned the right way up, and missing for a gene without a scored row."""
    n_rows: NDArray[np.uint32] | None = None
    """The scored rows of each gene, if any has several."""
    n_repeats: int = 0
    """The scored rows beyond the first of each gene."""
    shown: Numbers | None = None
    """What to show, if `scores` only ranks as that does."""

    @property
    def values(self) -> Numbers:
        return self.scores if self.shown is None else self.shown


@dataclass(frozen=True)
class TableReader:
    """Turns the columns of a batch into entries: first the scores, then the covariates. It can be pickled."""

    spec: RankingSpec
    from_file: bool
    scores: Mapping[str, Direction]
    covariates: Sequence[str] = ()

    @property
    def roles(self) -> dict[str, Role]:
        return {self.spec.gene: "text", **dict.fromkeys([*self.scores, *self.covariates], "number")}

    def entries(self, columns: Mapping[str, Any]) -> Entries:
        scores = [direction.apply(numbers_in(columns, name)) for name, direction in self.scores.items()]
        scores += [numbers_in(columns, name) for name in self.covariates]
        return Entries(texts_in(columns, self.spec.gene), list(map(PartialScores, scores)))

    def gather(self, columns: Mapping[str, Any]) -> _Gathering:
        rules = [self.spec.duplicates] * len(self.scores) + ["mean"] * len(self.covariates)
        entries, shrink = self.entries(columns), partial(Entries.condensed, rules=rules, from_file=self.from_file)
        return _Gathering(len(entries.ids), Gathered.of(shrink(entries, thorough=False), shrink))

    def table(self, columns: Mapping[str, Any]) -> GeneTable:
        """A batch as a table of its own."""
        return self.gather(columns).table(self)


@dataclass(frozen=True)
class GeneTable:
    """Genes are numbered as they first appear. A row without an id is a gene of its own."""

    reader: TableReader
    entries: Entries
    n_rows: int
    rows: Mapping[str, Any] = field(default_factory=dict)
    """The columns as they were read, if any was asked for by row."""

    @property
    def spec(self) -> RankingSpec:
        return self.reader.spec

    @cached_property
    def index(self) -> GeneIndex:
        return GeneIndex(self.entries.ids, self.spec.id_rules(self.reader.from_file))

    @property
    def n_genes(self) -> int:
        return self.index.n_genes

    @cached_property
    def gene_of_row(self) -> NDArray[np.uint32] | None:
        """For a table that was read by row. None if each row is a gene."""
        return self.index.gene_of_row()

    @property
    def id_column(self) -> Texts:
        """The id of each gene."""
        is_by_gene = self.n_genes == len(self.entries.ids)
        return self.entries.ids if is_by_gene else self.index.ids(np.arange(self.n_genes, dtype=np.uint32))

    def ids(self, genes: Sequence[int] | NDArray[np.integer[Any]]) -> list[str | None]:
        return self.index.ids(np.asarray(genes, dtype=np.uint32)).to_list()

    def scores(self, name: str) -> GeneScores:
        return self._by_gene(self.entries.columns[list(self.reader.scores).index(name)], self.spec.duplicates)

    def covariate(self, name: str) -> Numbers:
        """Each gene's mean."""
        place = len(self.reader.scores) + list(self.reader.covariates).index(name)
        return self._by_gene(self.entries.columns[place], "mean").values

    def collapse(self, by_row: Numbers) -> GeneScores:
        """For a table that was read by row: any score of its rows, turned the right way up."""
        return self._by_gene(PartialScores(by_row), self.spec.duplicates)

    def _by_gene(self, column: PartialScores, rule: str) -> GeneScores:
        genes = self.index.collapse(column, duplicates_rule(rule)).finish()
        return GeneScores(genes.order, genes.n_rows, genes.n_repeats, genes.shown)


class _Gathering(NamedTuple):
    n_rows: int
    gathered: Gathered | None
    """None once there are too many genes."""

    def table(self, reader: TableReader) -> GeneTable:
        assert self.gathered is not None
        return GeneTable(reader, self.gathered.entries(), self.n_rows)


def _merge(most_genes: int, may_give_up: bool, first: _Gathering, second: _Gathering) -> _Gathering:
    both = first.gathered and second.gathered and first.gathered.merge(second.gathered)
    if both and both.size > most_genes and (both := both.shrunk()).size > most_genes:
        if not may_give_up:
            raise InputError(
                f"The table has too many different ids to hold in memory, for which the limit is {most_genes:,}. If "
                'they are unique, say so with duplicates="keep" (--duplicates keep), or use Dask (--scheduler).'
            )
        both = None
    return _Gathering(first.n_rows + second.n_rows, both)


def gather_genes(source: Source, reader: TableReader, most_genes: int) -> GeneTable | None:
    """One pass over the batches. None if that would take more entries than `most_genes`."""
    whole: _Gathering = source.reduce(reader.roles, reader.gather, partial(_merge, most_genes, True))
    return None if whole.gathered is None else whole.table(reader)


def read_groups(source: Source, by: str, readers: Mapping[str, TableReader]) -> Iterator[tuple[str, GeneTable]]:
    """The genes of each value of `by`, from one pass. Each value has a reader, and all have the same roles."""
    roles: dict[str, Role] = {by: "text", **next(iter(readers.values())).roles}
    groups = source.reduce(roles, partial(_gather_groups, by, readers), _merge_groups)
    return ((name, groups.pop(name).table(reader)) for name, reader in readers.items())


def ranking_names(columns: Mapping[str, Any], by: str) -> tuple[NDArray[np.uint32], tuple[str, ...]]:
    """Each row's place among the names of the rankings, and those names."""
    groups, names = texts_in(columns, by).factorize()
    if len(groups) and groups.max() == NO_ID:
        row = int(groups.argmax())
        raise InputError(f"Column {by!r} is empty in row {row} (counting from 0). Every row needs a ranking's name.")
    return groups, names


def _gather_groups(by: str, readers: Mapping[str, TableReader], columns: Mapping[str, Any]) -> dict[str, _Gathering]:
    (groups, names), roles = ranking_names(columns, by), next(iter(readers.values())).roles
    whole = {name: (texts_in if role == "text" else numbers_in)(columns, name) for name, role in roles.items()}
    rows = Grouping(groups, len(names))
    return {
        name: readers[name].gather({column: values.take(rows[group]) for column, values in whole.items()})
        for group, name in enumerate(names)
    }


def _merge_groups(first: dict[str, _Gathering], second: dict[str, _Gathering]) -> dict[str, _Gathering]:
    shared = first.keys() & second.keys()
    return first | second | {name: _merge(sources.LOAD_LIMIT_ROWS, False, first[name], second[name]) for name in shared}


def read_genes(
    source: Source,
    spec: RankingSpec,
    scores: Mapping[str, Direction],
    *,
    covariates: Sequence[str] = (),
    by_row: Mapping[str, Role] | None = None,
) -> GeneTable:
    """A table's genes with their `scores` and `covariates`. It streams, unless some columns are wanted `by_row`."""
    reader = TableReader(spec, bool(source.inputs), scores, covariates)
    if by_row:
        columns = source.collect({**by_row, **reader.roles})
        entries = reader.entries(columns)
        return GeneTable(reader, entries, len(entries.ids), columns)
    whole: _Gathering = source.reduce(reader.roles, reader.gather, partial(_merge, sources.LOAD_LIMIT_ROWS, False))
    return whole.table(reader)
