"""Any number of rankings behind one type: the columns of a wide table, the groups of a long one, or a matrix's rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from calibrank import _core
from calibrank._core import GeneIndex
from calibrank.base.errors import InputError
from calibrank.data.direction import Direction
from calibrank.data.rankings.table import ranking_names
from calibrank.sources.columns import numbers_in, texts_in

if TYPE_CHECKING:
    from calibrank._core import MatrixBlock, Texts
    from calibrank.data.rankings.spec import RankingSpec
    from calibrank.data.rankings.table import GeneTable

NO_ROWS = "The table has no rows, so there is no ranking to validate."


@dataclass(frozen=True)
class Rankings:
    """Scores are borrowed. As each ranking is read, its repeats collapse and its controls match as if it were alone."""

    names: Sequence[str]
    higher_is_better: list[bool]
    core: _core.Rankings

    @classmethod
    def wide(cls, table: GeneTable) -> Rankings:
        if not table.n_rows:
            raise InputError(NO_ROWS)
        index = checked(table.index, table.entries.ids, table.spec, table.reader.from_file)
        directions = [direction.higher_is_better for direction in table.reader.scores.values()]
        return cls(list(table.reader.scores), directions, _core.Rankings.wide(index, table.entries.columns))

    @classmethod
    def long(
        cls,
        columns: Mapping[str, Any],
        spec: RankingSpec,
        from_file: bool,
        score: str,
        by: str,
        direction: Direction,
        exceptions: Mapping[str, Direction],
    ) -> Rankings:
        """Each value of `by` is a ranking, which runs in `direction` unless it is among the `exceptions`."""
        groups, names = ranking_names(columns, by)
        directions = [exceptions.get(name, direction).higher_is_better for name in names]
        ids, scores = texts_in(columns, spec.gene), direction.apply(numbers_in(columns, score))
        return cls(names, directions, _core.Rankings.long(ids, spec.id_rules(from_file), scores, groups, directions))

    @classmethod
    def matrix(cls, block: MatrixBlock, index: GeneIndex, directions: Sequence[Direction]) -> Rankings:
        """A block's rows, which only the whole matrix has names for."""
        flags = [direction.higher_is_better for direction in directions]
        absolute = any(direction.absolute for direction in directions)
        return cls([""] * len(flags), flags, _core.Rankings.matrix(index, block, flags, absolute))


def checked(index: GeneIndex, ids: Texts, spec: RankingSpec, from_file: bool) -> GeneIndex:
    """`index`, unless the ids were said to be unique and a control's is not. Then a gene with two scores is refused."""
    if not index.has_unexpected_repeats:
        return index
    return GeneIndex(ids, replace(spec, duplicates="error").id_rules(from_file))
