"""The three shapes in which rankings come: a wide table, a long table and a matrix."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from calibrank._core import GeneIndex, Texts
from calibrank.analyses.many.pairs import PairJob, Pairs
from calibrank.base.errors import InputError
from calibrank.data.choice import names_of_kind, score_column
from calibrank.data.rankings.rankings import Rankings, checked
from calibrank.data.rankings.spec import RankingSpec
from calibrank.data.rankings.table import TableReader, read_genes, read_groups
from calibrank.sources.columns import texts_in
from calibrank.sources.source import show_names

if TYPE_CHECKING:
    from calibrank._core import MatrixBlock
    from calibrank.data.direction import Direction
    from calibrank.sources.matrix.matrix import Matrix
    from calibrank.sources.source import Role, Source

_ROWS_OF_A_LONG_RANKING = 200_000

DirectionOf: TypeAlias = "Callable[[str], Direction]"


@dataclass(frozen=True)
class WideInput:
    origin: Source
    gene: str
    names: list[str]

    @classmethod
    def open(cls, source: Source, gene: str, wanted: list[str] | None) -> WideInput:
        names = names_of_kind(source, "number", [gene]) if wanted is None else wanted
        if wanted is not None or len(set(source.names)) < len(source.names):
            names = list(dict.fromkeys(score_column(source, name, [gene]) for name in names))
        if not names:
            raise InputError("There is no numeric column to rank by. Name the columns with scores= (--score).")
        return cls(source, gene, names)

    @property
    def columns(self) -> dict[str, Any]:
        return {"gene": self.gene, "scores": self.names, "score": None}

    @property
    def other_names(self) -> list[str]:
        return self.origin.names

    def pairs(self, job: PairJob, direction_of: DirectionOf) -> Pairs:
        spec = RankingSpec(self.gene, job.options.duplicates, job.controls)
        scores = {name: direction_of(name) for name in self.names}
        if self.origin.distributed:
            roles: dict[str, Role] = dict.fromkeys(scores, "number")
            some_columns = partial(_wide_pairs, job, TableReader(spec, bool(self.origin.inputs), scores))
            return self.origin.reduce_columns({self.gene: "text"}, roles, some_columns, Pairs.merge)
        return job.run(Rankings.wide(read_genes(self.origin, spec, scores)))


def _wide_pairs(job: PairJob, reader: TableReader, columns: Mapping[str, Any]) -> Pairs:
    scores = {name: direction for name, direction in reader.scores.items() if name in columns}
    return job.run(Rankings.wide(replace(reader, scores=scores).table(columns)))


@dataclass(frozen=True)
class LongInput:
    origin: Source
    gene: str
    score: str
    by: str

    @cached_property
    def _counted(self) -> _Names:
        """This takes a pass over the column of names."""
        return self.origin.reduce({self.by: "text"}, partial(_Names.of, self.by), _Names.merge)

    @property
    def names(self) -> list[str]:
        return sorted(self._counted.names)

    @property
    def columns(self) -> dict[str, Any]:
        return {"gene": self.gene, "score": self.score, "by": self.by}

    @property
    def other_names(self) -> list[str]:
        return self.origin.names

    def pairs(self, job: PairJob, direction_of: DirectionOf) -> Pairs:
        spec, usual = RankingSpec(self.gene, job.options.duplicates, job.controls), direction_of(self.score)
        by_name = isinstance(job.options.higher_is_better, Mapping) and usual.higher_is_better
        exceptions = {name: direction_of(name) for name in self.names} if by_name else {}
        if self._has_long_rankings(spec):
            reader = partial(TableReader, spec, bool(self.origin.inputs))
            readers = {name: reader({self.score: exceptions.get(name, usual)}) for name in self.names}
            tables = read_groups(self.origin, self.by, readers)
            return Pairs.merge(*(job.run(replace(Rankings.wide(genes), names=[name])) for name, genes in tables))
        read = partial(
            Rankings.long,
            spec=spec,
            from_file=bool(self.origin.inputs),
            score=self.score,
            by=self.by,
            direction=usual,
            exceptions=exceptions,
        )
        roles: dict[str, Role] = {self.gene: "text", self.by: "text", self.score: "number"}
        pairs = self.origin.reduce(roles, partial(_long_pairs, job, read), Pairs.merge, partition_by=self.by)
        return pairs.take(sorted(range(len(pairs.rankings)), key=pairs.rankings.__getitem__))

    def _has_long_rankings(self, spec: RankingSpec) -> bool:
        """Rankings with far more rows than a genome has genes are gathered as they stream, and not held as rows."""
        if not self.origin.streamed or self.origin.distributed or spec.duplicates == "keep":
            return False
        return 0 < len(self._counted.names) * _ROWS_OF_A_LONG_RANKING < self._counted.n_rows


class _Names(NamedTuple):
    names: frozenset[str]
    n_rows: int

    @classmethod
    def of(cls, by: str, columns: Mapping[str, Any]) -> _Names:
        texts = texts_in(columns, by)
        return cls(frozenset(texts.distinct()), len(texts))

    def merge(self, other: _Names) -> _Names:
        return _Names(self.names | other.names, self.n_rows + other.n_rows)


def _long_pairs(job: PairJob, read: Callable[[Mapping[str, Any]], Rankings], columns: Mapping[str, Any]) -> Pairs:
    return job.run(read(columns))


@dataclass(frozen=True)
class MatrixInput:
    origin: Matrix
    wanted: list[str] | None

    def __post_init__(self) -> None:
        if absent := sorted(set(self.wanted or ()).difference(self.origin.row_names if self.wanted else ())):
            raise InputError(f"The matrix has no row {absent[0]!r}. Its rows are {show_names(self.origin.row_names)}.")

    @property
    def names(self) -> list[str]:
        return self.origin.row_names if self.wanted is None else list(dict.fromkeys(self.wanted))

    @property
    def columns(self) -> dict[str, Any]:
        return {}

    @property
    def other_names(self) -> list[str]:
        return self.origin.row_names

    def pairs(self, job: PairJob, direction_of: DirectionOf) -> Pairs:
        matrix, spec = self.origin, RankingSpec("", job.options.duplicates, job.controls)
        directions = list(map(direction_of, matrix.row_names))
        rows = _MatrixRows(job, spec, matrix.column_names.to_list(), bool(matrix.inputs), directions)
        parts = matrix.map_blocks(rows.pairs, "Rankings", job.work_per_ranking)
        pairs = Pairs([], [], [], []).merge(*parts)
        pairs.rankings = list(matrix.row_names)
        wanted = set(self.wanted or ())
        return pairs.take([at for at, name in enumerate(pairs.rankings) if name in wanted]) if wanted else pairs


@dataclass(frozen=True)
class _MatrixRows:
    """The work on a block of rows. It can be pickled, and matches the genes once in each process."""

    job: PairJob
    spec: RankingSpec
    genes: list[str | None]
    from_file: bool
    directions: Sequence[Direction]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_index"}

    @cached_property
    def _index(self) -> GeneIndex:
        ids = Texts.from_objects(self.genes, "the genes")
        return checked(GeneIndex(ids, self.spec.id_rules(self.from_file)), ids, self.spec, self.from_file)

    def pairs(self, block: MatrixBlock, rows: range) -> Pairs:
        return self.job.run(Rankings.matrix(block, self._index, self.directions[rows.start : rows.stop]))


Input: TypeAlias = WideInput | LongInput | MatrixInput
