"""An Arrow (Feather) file or stream, of which only the columns in use are read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from calibrank.sources.batches import columns_of
from calibrank.sources.source import Kind, Role, Source, arrow_kind

if TYPE_CHECKING:
    from calibrank.sources.files.content import FileContent


class FeatherTable(Source):
    def __init__(self, content: FileContent) -> None:
        self._content = content
        self._open = pa.ipc.open_stream if content.start.startswith(b"\xff") else pa.ipc.open_file
        with content.open() as handle:
            self._schema = self._open(handle).schema
        self.names = self._schema.names

    def kind(self, name: str) -> Kind:
        return arrow_kind(self._schema.types[self.names.index(name)])

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        options = pa.ipc.IpcReadOptions(
            included_fields=[self._schema.get_field_index(self.find(name)) for name in roles]
        )
        with self._content.open() as handle:
            table = self._open(handle, options=options).read_all()
            table.validate(full=True)
        columns = columns_of(table)
        return {name: columns[name] for name in roles}
