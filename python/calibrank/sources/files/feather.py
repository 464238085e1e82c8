"""An Arrow (Feather) file, of which only the columns in use are decompressed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from calibrank.sources.frames import ArrowTable
from calibrank.sources.source import Kind, Role, Source, arrow_kind

if TYPE_CHECKING:
    from calibrank.sources.files.content import FileContent


class FeatherTable(Source):
    def __init__(self, source: FileContent) -> None:
        self._content = source.for_arrow(source.content())
        self._schema = pa.ipc.open_file(self._content).schema
        self.names = self._schema.names

    def kind(self, name: str) -> Kind:
        return arrow_kind(self._schema.field(name).type)

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        options = pa.ipc.IpcReadOptions(included_fields=[self.names.index(name) for name in roles])
        with self.reading():
            table = pa.ipc.open_file(self._content, options=options).read_all()
            table.validate(full=True)
        return ArrowTable(table).collect(roles)
