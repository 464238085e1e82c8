"""A result table as a Parquet, TSV or CSV file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from calibrank.base.errors import InputError, require
from calibrank.base.output import open_descriptor
from calibrank.base.wording import UNPRINTABLE
from calibrank.sources.build import arrow_array
from calibrank.sources.source import arrow_kind

_SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def check_format(path: str, *, is_matrix: bool = False) -> str:
    suffix = ".tsv" if path == "-" else Path(path).suffix.lower()
    if is_matrix and suffix == ".h5ad":
        require("h5py", "Writing an .h5ad file")
    elif suffix not in (".parquet", *_SEPARATORS):
        endings = ".parquet, .tsv, .csv or .h5ad" if is_matrix else ".parquet, .tsv or .csv"
        raise InputError(f"Cannot tell which format to write {path} in. End its name with {endings}.")
    return suffix


def write_batches(batches: Iterable[pa.Table], path: str, sink: str | BinaryIO) -> None:
    """Write to `sink` what is meant for `path`.

    In text, a name that a spreadsheet would run as a formula gets a leading apostrophe. Text that goes anywhere but to
    a file may reach a terminal, so there its control characters are spelt out.
    """
    suffix = check_format(path)
    to_file = path != "-" and open_descriptor(path) is None and (Path(path).is_file() or not Path(path).exists())
    tables = iter(batches) if suffix == ".parquet" else (_as_text(table, to_file) for table in batches)
    first = next(tables)
    if suffix == ".parquet":
        import pyarrow.parquet as pq

        # Floats seldom repeat, and looking for repeats would take most of the time.
        coded = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
        writer = pq.ParquetWriter(sink, first.schema, use_dictionary=coded)
    else:
        from pyarrow import csv

        writer = csv.CSVWriter(sink, first.schema, write_options=csv.WriteOptions(delimiter=_SEPARATORS[suffix]))
    with writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _as_text(table: pa.Table, to_file: bool) -> pa.Table:
    defuse = partial(_defused, to_file=to_file)
    columns = [_map_text(defuse, column) if arrow_kind(column.type) == "text" else column for column in table.columns]
    return pa.table(columns, list(map(defuse, table.column_names)))


def _defused(text: str, *, to_file: bool) -> str:
    text = f"'{text}" if _FORMULA.match(text) else text
    return text if to_file else re.sub(UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def _map_text(change: Callable[[str], str], column: pa.ChunkedArray) -> pa.Array:
    coded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    return arrow_array([change(text) for text in coded.dictionary.to_pylist()]).take(coded.indices)
