"""Parquet files, alone or as the parts of one table, and Arrow datasets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from calibrank.base.errors import InputError
from calibrank.sources.batches import BatchedSource, Piece, grouped, in_turn
from calibrank.sources.build import arrow_array
from calibrank.sources.source import Kind, Role, arrow_kind

if TYPE_CHECKING:
    from collections.abc import Generator

    from calibrank.sources.files.content import FileContent

# A text that is spelt out takes at least this much, so a column that takes less is held as a dictionary and codes.
_PLAIN_BYTES = 5
_DICTIONARY_ABOVE_ROWS = 100_000


@dataclass
class ParquetPart:
    """One file. `pyarrow.dataset` could read it too, but importing that imports pandas."""

    content: FileContent
    keys: Mapping[str, str | None] = field(default_factory=dict)
    """The columns that its folders' names give it."""

    @cached_property
    def footer(self) -> tuple[pq.FileMetaData, pa.Schema]:
        with self.content.open() as handle:
            file = pq.ParquetFile(handle)
            return file.metadata, file.schema_arrow

    def __getstate__(self) -> dict[str, Any]:
        # The footer grows with the file, and would go with each of its pieces.
        return {"content": self.content, "keys": self.keys}

    def batches(self, groups: list[int], schema: pa.Schema, rows: int, alone: bool) -> Generator[pa.Table]:
        """Some row groups, with the columns and types of `schema`. `alone` allows a thread for each column."""
        metadata, own = self.footer
        stored = set(own.names) - self.keys.keys()
        names = [name for name in schema.names if name in stored]
        coded = [name for name in names if pa.types.is_dictionary(schema.field(name).type)]
        n_rows = sum(metadata.row_group(group).num_rows for group in groups)
        with self.content.open() as handle:
            # A row group that is much larger than a batch is read through a buffer, and any other at once.
            is_large = n_rows > 2 * rows
            options = {"pre_buffer": False, "buffer_size": is_large << 20, "read_dictionary": coded}
            file = pq.ParquetFile(handle, metadata=metadata, **options)
            if is_large and names:
                for batch in file.iter_batches(rows, groups, names, use_threads=alone):
                    yield self._conformed(pa.Table.from_batches([batch]), len(batch), schema)
            else:
                yield self._conformed(file.read_row_groups(groups, names, use_threads=alone), n_rows, schema)

    def _conformed(self, table: pa.Table, n_rows: int, schema: pa.Schema) -> pa.Table:
        if table.schema.equals(schema):
            return table

        def column(name: str, wanted: pa.DataType) -> Any:
            if (key := self.keys.get(name)) is not None:
                value = arrow_array([key]).cast(wanted.value_type if pa.types.is_dictionary(wanted) else wanted)
                codes = arrow_array(np.zeros(n_rows, np.int32))
                return pa.DictionaryArray.from_arrays(codes, value, safe=False).cast(wanted)
            if table.schema.get_field_index(name) < 0:
                return pa.nulls(n_rows, wanted)
            return table[name] if table[name].type == wanted else table[name].cast(wanted)

        return pa.Table.from_arrays([column(item.name, item.type) for item in schema], names=schema.names)


class ParquetTable(BatchedSource):
    def __init__(self, parts: Sequence[ParquetPart], name: str) -> None:
        self.parts = parts
        # polars stores a folder's key in the files too, and then with its type.
        keys = [key for part in parts for key in part.keys]
        try:
            schemas = [part.footer[1] for part in parts]
            same = all(schema.equals(schemas[0]) for schema in schemas)
            stored = schemas[0] if same else pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowTypeError as error:
            raise InputError(f"The files in {name} are not parts of one table: {error}.") from error
        self._types = dict(zip(stored.names, stored.types, strict=True))
        self._keys = [key for key in dict.fromkeys(keys) if key not in self._types]
        for part in parts:
            part.keys = {key: value for key, value in part.keys.items() if key not in part.footer[1].names}
        self.names = [*stored.names, *self._keys]
        self.n_rows = sum(part.footer[0].num_rows for part in parts)

    def kind(self, name: str) -> Kind:
        return arrow_kind(self._types[name]) if name in self._types else "text"

    def _type(self, name: str, role: Role) -> pa.DataType:
        coded = pa.dictionary(pa.int32(), pa.string())
        if name in self._keys:
            return coded if role == "text" else self._type_of_key(name, role) or coded
        stored = self._types[name]
        if self.n_rows <= _DICTIONARY_ABOVE_ROWS or pa.types.is_dictionary(stored) or arrow_kind(stored) != "text":
            return stored
        return coded if self._is_coded(name) else stored

    def _type_of_key(self, name: str, role: Role) -> pa.DataType | None:
        """A key is text, so that 008 is not 8, unless numbers are wanted."""
        values = arrow_array(list({part.keys.get(name) for part in self.parts}))
        for number_type in (pa.float64(), pa.bool_()):
            try:
                return values.cast(number_type).type
            except pa.ArrowInvalid:
                continue
        return None

    def _is_coded(self, name: str) -> bool:
        metadata = max((part.footer[0] for part in self.parts), key=lambda metadata: metadata.num_rows)
        group = metadata.row_group(0)
        chunks = (group.column(place) for place in range(group.num_columns))
        chunk = next((chunk for chunk in chunks if chunk.path_in_schema == name), None)
        return bool(
            chunk and chunk.has_dictionary_page and chunk.total_uncompressed_size < _PLAIN_BYTES * group.num_rows
        )

    @cached_property
    def _row_groups(self) -> list[tuple[tuple[int, int], int]]:
        return [
            ((number, group), part.footer[0].row_group(group).num_rows)
            for number, part in enumerate(self.parts)
            for group in range(part.footer[0].num_row_groups)
        ]

    def _pieces(self, roles: Mapping[str, Role], rows: int) -> list[Piece]:
        schema = pa.schema([(name, self._type(self.find(name), role)) for name, role in roles.items()])
        groups = grouped(self._row_groups, rows)

        def piece(group: list[tuple[int, int]]) -> Piece:
            by_file = (
                (self.parts[number], list(map(itemgetter(1), own))) for number, own in groupby(group, itemgetter(0))
            )
            return partial(
                in_turn, [partial(part.batches, own, schema, rows, len(groups) == 1) for part, own in by_file], rows
            )

        return list(map(piece, groups)) or [partial(_no_rows, schema)]


def _no_rows(schema: pa.Schema) -> Generator[pa.Table]:
    yield pa.Table.from_batches([], schema)


class DatasetTable(BatchedSource):
    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.names, self.n_rows = dataset.schema.names, dataset.count_rows()

    def kind(self, name: str) -> Kind:
        return arrow_kind(self._dataset.schema.field(name).type)

    def _pieces(self, roles: Mapping[str, Role], rows: int) -> list[Piece]:
        import pyarrow.dataset as ds

        whole = self._dataset.schema
        schema = pa.schema([whole.field(name) for name in roles])

        def scan(part: Any, **options: Any) -> Generator[pa.Table]:
            yield from _no_rows(schema)
            for batch in part.to_batches(columns=list(roles), batch_size=rows, batch_readahead=1, **options):
                yield pa.Table.from_batches([batch])

        try:
            fragments = list(self._dataset.get_fragments())
        except ValueError:
            # A filtered dataset does not give out its fragments.
            fragments = []
        if not fragments:
            return [partial(in_turn, [partial(scan, self._dataset, fragment_readahead=1)], rows)]
        # A scan reads ahead without waiting for its consumer, so each is kept to one row group.
        parts = [
            part
            for file in fragments
            for part in (file.split_by_row_group() if isinstance(file, ds.ParquetFileFragment) else [file])
        ] or fragments
        scans = [(partial(scan, part, schema=whole, use_threads=False), self.n_rows // len(parts)) for part in parts]
        return [partial(in_turn, group, rows) for group in grouped(scans, rows)]
