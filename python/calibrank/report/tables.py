"""A result table as a Parquet, TSV or CSV file."""

from __future__ import annotations

import re
from pathlib import Path

import pyarrow as pa

from calibrank.base.errors import InputError

_SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def check_format(path: str) -> str:
    suffix = ".tsv" if path == "-" else Path(path).suffix.lower()
    if suffix not in (".parquet", *_SEPARATORS):
        raise InputError(f"Cannot tell which format to write {path} in. End its name with .parquet, .tsv or .csv.")
    return suffix


def encode(table: pa.Table, path: str) -> bytes:
    """The file's content. In text, a name that a spreadsheet would run as a formula gets a leading apostrophe."""
    suffix, sink = check_format(path), pa.BufferOutputStream()
    if suffix == ".parquet":
        import pyarrow.parquet as pq

        pq.write_table(table, sink)
    else:
        from pyarrow import csv

        columns = [_defused(column) if pa.types.is_large_string(column.type) else column for column in table.columns]
        csv.write_csv(pa.table(columns, table.column_names), sink, csv.WriteOptions(delimiter=_SEPARATORS[suffix]))
    return bytes(sink.getvalue())


def _defused(column: pa.ChunkedArray) -> pa.Array:
    from calibrank.sources.build import arrow_array

    coded = column.combine_chunks().dictionary_encode()
    names = [f"'{name}" if _FORMULA.match(name) else name for name in coded.dictionary.to_pylist()]
    return arrow_array(names).take(coded.indices)
