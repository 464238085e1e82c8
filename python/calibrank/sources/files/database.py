"""A table or view of a DuckDB file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError, require
from calibrank.sources.build import decoded
from calibrank.sources.files.formats import choose_part
from calibrank.sources.frames import DuckDBRelation, quoted_name

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank.sources.files.content import FileContent
    from calibrank.sources.source import Source

_DEFAULT_TABLE = "scored_genes"


class _StoredRelation(DuckDBRelation):
    def __init__(self, connection: Any, name: str, content: FileContent) -> None:
        super().__init__(connection.sql(f"select * from {quoted_name(name)}"))
        self._connection, self._content, self.selection = connection, content, {"table": name}

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._content.local_path(), super().reading():
            yield

    def like(self, table: pa.Table) -> Any:
        return decoded(table)


def open_database(content: FileContent, wanted: str | None) -> Source:
    duckdb = require("duckdb", "Reading a DuckDB file")
    try:
        with content.local_path() as path:
            # Connecting by path would share an earlier connection's database, though the file may since be another.
            connection = duckdb.connect(config={"autoinstall_known_extensions": False})
            connection.execute("attach '{}' as stored (type duckdb, read_only)".format(str(path).replace("'", "''")))
            # A view in the file must not be able to reach other files or the network.
            connection.execute("use stored; set enable_external_access = false; set lock_configuration = true")
            names = [name for (name,) in connection.sql("show tables").fetchall()]
            wanted = wanted or (_DEFAULT_TABLE if _DEFAULT_TABLE in names else None)
            return _StoredRelation(connection, choose_part("table", wanted, names, content.name), content)
    except duckdb.Error as error:
        advice = "If a program has it open, close it there or pass a relation from that connection"
        raise InputError(f"Cannot read {content.name}: {error}. {advice}.") from error
