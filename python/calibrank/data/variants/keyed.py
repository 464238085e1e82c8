"""A table of variants as a ranking reads it: with one column of ids, and one number in each cell."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from calibrank.data.variants.cells import best_scores, score_roles
from calibrank.data.variants.keys import KeyColumns, key_roles, key_texts, variant_keys
from calibrank.sources.source import Kind, Role, Source, T

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank.data.direction import Direction


class KeyedTable(Source):
    """`table`, with the column `key_column` in place of those of `builds`. It spells the variants of the first."""

    def __init__(self, table: Source, builds: Sequence[KeyColumns], score: str | None, direction: Direction) -> None:
        self._table, self._key, self._score, self._direction = table, builds[0], score, direction
        replaced = key_roles(*builds)
        others = [name for name in table.names if name not in replaced]
        self.key_column = self._key[0] if len(self._key) == 1 else ":".join(self._key)
        self.names, self.inputs, self.selection = [self.key_column, *others], table.inputs, table.selection
        self.streamed, self.distributed = table.streamed, table.distributed

    def kind(self, name: str) -> Kind:
        return "text" if name == self.key_column else "number" if name == self._score else self._table.kind(name)

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return self._view(roles, dict).read(self._table.collect(self._own_roles(roles)))

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        return self._view(roles, dict).read(self._table.head(self._own_roles(roles), rows))

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        result: T = self._table.reduce(self._own_roles(roles), self._view(roles, job), merge)
        return result

    def in_batches_of(self, rows: int) -> Source:
        table = copy(self)
        table._table = self._table.in_batches_of(rows)
        return table

    def like(self, table: pa.Table) -> Any:
        return self._table.like(table)

    def _own_roles(self, roles: Mapping[str, Role]) -> dict[str, Role]:
        own = {name: role for name, role in roles.items() if name != self.key_column}
        own |= score_roles(self._table, [name for name in own if own[name] == "number"], of_variants=True)
        return own | (key_roles(self._key) if self.key_column in roles else {})

    def _view(self, roles: Mapping[str, Role], then: Callable[[dict[str, Any]], Any]) -> _View:
        return _View(roles, self.key_column, self._key, self._direction, then)


@dataclass(frozen=True)
class _View:
    roles: Mapping[str, Role]
    key_column: str
    key: KeyColumns
    direction: Direction
    then: Callable[[dict[str, Any]], Any]

    def __call__(self, columns: Mapping[str, Any]) -> Any:
        return self.then(self.read(columns))

    def read(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        def column(name: str, role: Role) -> Any:
            if name == self.key_column:
                return variant_keys(key_texts(columns, self.key))
            return best_scores(columns[name], name, self.direction) if role == "number" else columns[name]

        return {name: column(name, role) for name, role in self.roles.items()}
