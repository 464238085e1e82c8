"""The rows of a table as they are gathered from its batches, in memory that grows with the genes and not the rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import PartialScores, Texts
from calibrank.data.rankings.spec import duplicates_rule
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers

# Fewer entries than these are not worth a pass: in a batch, which may be the whole table, and once merged.
_FEW_IN_A_BATCH, _FEW_MERGED = 1 << 17, 1 << 12
# Up to this many scores, entries wait until they have grown eightfold, since such a pass is the quicker kind.
_SCORES_THAT_MAY_WAIT = 1 << 18


@dataclass(frozen=True)
class Entries:
    """Ids with columns of scores. An entry may stand for several rows of its gene, and a gene may have several."""

    ids: Texts
    columns: list[PartialScores]

    @classmethod
    def joined(cls, parts: Sequence[Entries]) -> Entries:
        if len(parts) == 1:
            return parts[0]
        by_column = zip(*(part.columns for part in parts), strict=True)
        return cls(_core.joined_texts([part.ids for part in parts]), list(map(PartialScores.joined, by_column)))

    def condensed(self, rules: Sequence[str], from_file: bool, thorough: bool = True) -> Entries:
        """The same genes in fewer entries, if many repeat. `rules` are each column's for duplicates."""
        if "keep" in rules or len(self.ids) < (_FEW_MERGED if thorough else _FEW_IN_A_BATCH):
            return self
        columns = list(zip(self.columns, map(duplicates_rule, rules), strict=True))
        shorter = _core.condense(self.ids, columns, from_file, thorough)
        return self if shorter is None else Entries(shorter.ids, shorter.columns)

    def __reduce__(self) -> tuple[Callable[..., Entries], tuple[Any, ...]]:
        columns = [
            (
                column.scores.name,
                column.higher_is_better,
                *map(_as_array, [column.scores, column.n_rows, column.remainders]),
            )
            for column in self.columns
        ]
        return _unpickled, (self.ids.to_list(), columns)


def _as_array(column: Numbers | None) -> NDArray[Any] | None:
    if column is None or column.key_type == "float":
        return None if column is None else column.to_numpy()
    # The key of an integer is the integer, with the top bit flipped if it is unsigned.
    exact = np.ma.MaskedArray(np.zeros(len(column), np.int64), np.isnan(column.to_numpy()))
    exact.data[~exact.mask] = column.oriented(True).present_keys()
    return (exact ^ np.int64(-(2**63))).view(np.uint64) if column.key_type == "unsigned" else exact


def _unpickled(ids: list[str | None], columns: list[tuple[Any, ...]]) -> Entries:
    def column(name: str, higher_is_better: bool, scores: NDArray[Any], *counts: NDArray[Any] | None) -> PartialScores:
        n_rows, remainders = (None if values is None else as_numbers(values, name) for values in counts)
        return PartialScores(as_numbers(scores, name).oriented(higher_is_better), n_rows, remainders)

    return Entries(Texts.from_objects(ids, "the gene ids"), [column(*fields) for fields in columns])


class Gathered(NamedTuple):
    """Entries from several batches. Whenever they have doubled, `shrink` is tried, so the work stays linear."""

    parts: list[Entries]
    shrink: Callable[[Entries], Entries]
    size: int
    size_when_shrunk: int

    @classmethod
    def of(cls, entries: Entries, shrink: Callable[[Entries], Entries]) -> Gathered:
        return cls([entries], shrink, len(entries.ids), len(entries.ids))

    def merge(self, other: Gathered) -> Gathered:
        size, size_when_shrunk = self.size + other.size, max(self.size_when_shrunk, other.size_when_shrunk)
        both = Gathered(self.parts + other.parts, self.shrink, size, size_when_shrunk)
        may_wait = size * len(self.parts[0].columns) <= _SCORES_THAT_MAY_WAIT
        return both.shrunk() if size >= (8 if may_wait else 2) * size_when_shrunk else both

    def shrunk(self) -> Gathered:
        return Gathered.of(self.shrink(self.entries()), self.shrink)

    def entries(self) -> Entries:
        return Entries.joined(self.parts)
