"""A result table as a Parquet, TSV or CSV file."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa

from calibrank.base.errors import InputError
from calibrank.base.output import open_descriptor
from calibrank.base.wording import UNPRINTABLE
from calibrank.sources.build import arrow_array
from calibrank.sources.source import arrow_kind

_SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def check_format(path: str) -> str:
    suffix = ".tsv" if path == "-" else Path(path).suffix.lower()
    if suffix not in (".parquet", *_SEPARATORS):
        raise InputError(f"Cannot tell which format to write {path} in. End its name with .parquet, .tsv or .csv.")
    return suffix


def encode(table: pa.Table, path: str) -> bytes:
    """The file's content. In text, a name that a spreadsheet would run as a formula gets a leading apostrophe.

    Text that goes anywhere but to a file may reach a terminal, so there its control characters are spelt out.
    """
    suffix, sink = check_format(path), pa.BufferOutputStream()
    if suffix == ".parquet":
        import pyarrow.parquet as pq

        pq.write_table(table, sink)
    else:
        from pyarrow import csv

        to_file = path != "-" and open_descriptor(path) is None and (Path(path).is_file() or not Path(path).exists())
        defuse = partial(_defused, to_file=to_file)
        columns = [
            _map_text(defuse, column) if arrow_kind(column.type) == "text" else column for column in table.columns
        ]
        csv.write_csv(
            pa.table(columns, list(map(defuse, table.column_names))),
            sink,
            csv.WriteOptions(delimiter=_SEPARATORS[suffix]),
        )
    return bytes(sink.getvalue())


def _defused(text: str, *, to_file: bool) -> str:
    text = f"'{text}" if _FORMULA.match(text) else text
    return text if to_file else re.sub(UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def _map_text(change: Callable[[str], str], column: pa.ChunkedArray) -> pa.Array:
    coded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    return arrow_array([change(text) for text in coded.dictionary.to_pylist()]).take(coded.indices)
