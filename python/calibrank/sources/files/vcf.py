"""VCF as a table: a row for each alternate allele, and INFO keys as columns. Genotypes are not read."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from calibrank import _core
from calibrank._core import InfoPer
from calibrank.base.errors import InputError
from calibrank.sources.build import arrow_array
from calibrank.sources.columns import as_texts, first_rows
from calibrank.sources.files.cells import MISSING_MARKS, is_number
from calibrank.sources.source import Kind, Role, Sieve, Source, T, show_names

_FIXED: Mapping[str, Kind] = {
    "CHROM": "text",
    "POS": "number",
    "ID": "text",
    "REF": "text",
    "ALT": "text",
    "QUAL": "number",
    "FILTER": "text",
}
_SETTING = re.compile(r'[<,]\s*(\w+)=("(?:[^"\\]|\\.)*"|[^,>]*)')
_HEAD_RECORDS = 1000
_LARGE_BYTES = 1 << 20


@dataclass(frozen=True)
class _Info:
    key: str
    number: str = "."
    type: str = "String"

    @property
    def per(self) -> InfoPer:
        by_number = {"A": InfoPer.ALTERNATE, "R": InfoPer.ALLELE}
        return InfoPer.FLAG if self.type == "Flag" else by_number.get(self.number, InfoPer.RECORD)


class VcfTable(Source):
    def __init__(self, records: Source, meta: Sequence[str]) -> None:
        """`records` is the file's table of tab-separated text, and `meta` the lines above it."""
        if records.names[:8] != [*_FIXED, "INFO"]:
            file = records.inputs[0].name
            raise InputError(
                f"{file} begins as a VCF, but its header line lacks the columns {show_names([*_FIXED, 'INFO'])}."
            )
        # INFO makes records long, so even a few million must come in batches, as those of a sieved table do.
        is_large = (
            (path := records.inputs[0].path) is not None and path.is_file() and path.stat().st_size > _LARGE_BYTES
        )
        self._records, self.inputs = records.sieved(lambda *_: None) if is_large else records, records.inputs
        declared = [dict(_SETTING.findall(line)) for line in meta if line.startswith("##INFO=<")]
        infos = {
            one["ID"]: _Info(one["ID"], one.get("Number", "."), one.get("Type", "")) for one in declared if "ID" in one
        }
        # The specification only recommends that keys be declared.
        for cell in as_texts(records.head({"INFO": "text"}, _HEAD_RECORDS)["INFO"], "INFO").distinct():
            for key, equals, value in (entry.partition("=") for entry in cell.split(";")):
                if key not in infos and key not in ("", "."):
                    infos[key] = _Info(key, type="Float" if is_number(value) else "String" if equals else "Flag")
        self._infos = {f"INFO/{key}" if key in _FIXED else key: info for key, info in infos.items()}
        self.names = [*_FIXED, *self._infos]

    @property
    def streamed(self) -> bool:  # type: ignore[override]
        return self._records.streamed

    @property
    def rows_dropped(self) -> int:  # type: ignore[override]
        return self._records.rows_dropped

    def kind(self, name: str) -> Kind:
        kinds: dict[str, Kind] = {"Integer": "number", "Float": "number", "Flag": "other"}
        return _FIXED[name] if name in _FIXED else kinds.get(self._infos[name].type, "text")

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        parts = self._records.reduce(
            self._record_roles(roles), lambda records: [self._cells(roles, records)], list.__iadd__
        )
        return self._typed(roles, {name: _joined([part[name] for part in parts]) for name in roles})

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        columns = self._rows(roles, self._records.head(self._record_roles(roles), rows))
        return {name: first_rows(column, rows) for name, column in columns.items()}

    def sieved(self, sieve: Sieve) -> Source:
        table = copy(self)
        table._records = self._records.sieved(sieve)
        return table

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        rows = partial(self._rows, roles)
        return self._records.reduce(self._record_roles(roles), lambda records: job(rows(records)), merge)

    def _record_roles(self, roles: Mapping[str, Role]) -> dict[str, Role]:
        return {name if name in _FIXED else "INFO": "text" for name in (*roles, "ALT")}

    def _rows(self, roles: Mapping[str, Role], records: Mapping[str, Any]) -> dict[str, Any]:
        return self._typed(roles, self._cells(roles, records))

    def _typed(self, roles: Mapping[str, Role], cells: Mapping[str, Any]) -> dict[str, Any]:
        as_written = {
            name for name, role in roles.items() if role == "text" or (role != "number" and self.kind(name) == "text")
        }
        return {
            name: cells[name] if name in as_written else _numbers(cells[name], name, role)
            for name, role in roles.items()
        }

    def _cells(self, roles: Mapping[str, Role], records: Mapping[str, Any]) -> dict[str, Any]:
        infos = {name: self._infos[name] for name in roles if name in self._infos}
        texts = as_texts(records["INFO"], "INFO") if infos else None
        rows = _core.vcf_rows(as_texts(records["ALT"], "ALT"), texts, [(info.key, info.per) for info in infos.values()])
        columns = {
            name: pa.Array.from_buffers(pa.large_string(), len(rows.records), [None, *map(pa.py_buffer, buffers)])
            for name, *buffers in zip(["ALT", *infos], rows.offsets, rows.data, strict=True)
        }
        for name in roles.keys() - columns.keys():
            has_more_rows = len(rows.records) > len(records[name])
            columns[name] = records[name].take(arrow_array(rows.records)) if has_more_rows else records[name]
        return columns


def _joined(parts: list[Any]) -> pa.ChunkedArray:
    chunks = [chunk for part in parts for chunk in (part.chunks if isinstance(part, pa.ChunkedArray) else [part])]
    return pa.chunked_array(chunks, parts[0].type)


def _numbers(cells: Any, name: str, role: Role) -> Any:
    """The cells as numbers or, if the role allows, as the text that they are."""
    import pyarrow.compute as pc

    marks = arrow_array(sorted(MISSING_MARKS))
    cells = pc.if_else(pc.is_in(cells, marks.cast(cells.type)), pa.nulls(1, cells.type)[0], cells)
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid as error:
        if role != "number":
            return cells
        raise InputError(f"Column {name!r} of the VCF must hold one number a row ({error}). Choose another.") from error
