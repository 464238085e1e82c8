"""A result table as a Parquet, TSV or CSV file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from calibrank.base.errors import InputError, require
from calibrank.base.output import open_descriptor
from calibrank.base.wording import UNPRINTABLE
from calibrank.sources.build import arrow_array
from calibrank.sources.files.cells import is_number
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


def write_batches(batches: Iterable[pa.Table], path: str, sink: str | BinaryIO, *, quote_all: bool = True) -> None:
    """Write to `sink` what is meant for `path`. Without `quote_all`, text is quoted only if some cell needs it.

    In text, a name that a spreadsheet would run as a formula gets a leading apostrophe. Text that goes anywhere but to
    a file may reach a terminal, so there its control characters are spelt out.
    """
    suffix = check_format(path)
    if suffix == ".parquet":
        _write_parquet(iter(batches), sink)
        return
    to_file = path != "-" and open_descriptor(path) is None and (Path(path).is_file() or not Path(path).exists())
    with Path(sink).open("wb") if isinstance(sink, str) else nullcontext(sink) as stream:
        for number, table in enumerate(batches):
            _write_text(_as_text(table, to_file), stream, _SEPARATORS[suffix], number == 0, quote_all)


def _write_parquet(tables: Iterator[pa.Table], sink: str | BinaryIO) -> None:
    import pyarrow.parquet as pq

    first = next(tables)
    # Floats seldom repeat, and looking for repeats would take most of the time.
    coded = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(sink, first.schema, use_dictionary=coded) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_text(table: pa.Table, stream: BinaryIO, separator: str, with_header: bool, quote_all: bool) -> None:
    import pyarrow.compute as pc
    from pyarrow import csv

    texts = [arrow_array(table.column_names), *(each for each in table.columns if arrow_kind(each.type) == "text")]
    special = rf'[{separator}"\r\n]|^#'
    is_bare = not quote_all and not any(pc.any(pc.match_substring_regex(each, special)).as_py() for each in texts)
    if with_header and is_bare:
        # Arrow quotes a header whatever the style.
        stream.write(f"{separator.join(table.column_names)}\n".encode())
    options = csv.WriteOptions(
        include_header=with_header and not is_bare, delimiter=separator, quoting_style="none" if is_bare else "needed"
    )
    csv.write_csv(table, stream, options)


def _as_text(table: pa.Table, to_file: bool) -> pa.Table:
    if nested := [field.name for field in table.schema if pa.types.is_nested(field.type)]:
        raise InputError(f"Column {nested[0]!r} holds lists or records, which text cannot. Write a .parquet file.")
    defuse = partial(_defused, to_file=to_file)
    columns = [_map_text(defuse, column) if arrow_kind(column.type) == "text" else column for column in table.columns]
    return pa.table(columns, list(map(defuse, table.column_names)))


def _is_formula(text: str) -> bool:
    """A negative number is none, nor is a strand or dbNSFP's `-0.1;.;-0.3`."""
    return bool(_FORMULA.match(text)) and not all(
        part in ("+", "-", ".") or is_number(part) for part in text.split(";")
    )


def _defused(text: str, *, to_file: bool) -> str:
    text = f"'{text}" if _is_formula(text) else text
    return text if to_file else re.sub(UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def _map_text(change: Callable[[str], str], column: pa.ChunkedArray) -> pa.Array:
    coded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    return arrow_array([change(text) for text in coded.dictionary.to_pylist()]).take(coded.indices)
