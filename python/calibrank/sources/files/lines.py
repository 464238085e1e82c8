"""A text file as blocks of whole lines, and its first rows, split by the separator that suits them."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import TextRow, TextRows, is_comment
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.sources.files.cells import numeric_columns

if TYPE_CHECKING:
    from collections.abc import Generator

    from numpy.typing import NDArray

    from calibrank.sources.files.content import FileContent

MAX_LINE_BYTES = 64 << 20
BLOCK_BYTES = 4 << 20
HEAD_ROWS = 200
_HEAD_BYTES = 1 << 16
_CONTROL_BYTES = re.compile(rb"[\0-\x08\x0e-\x19]")


class Dialect(NamedTuple):
    separator: str
    """A space stands for any run of white space."""
    quotes: bool = True


class Head(NamedTuple):
    """The first rows of a text, without the blank ones."""

    dialect: Dialect
    rows: list[TextRow]

    @property
    def content(self) -> list[TextRow]:
        return [row for row in self.rows if not is_comment(row.cells[0])]


@contextmanager
def _utf8(file: FileContent) -> Iterator[tuple[Any, Any]]:
    """As `FileContent.unpacked`, in UTF-8 without a byte-order mark."""
    encoding = json.detect_encoding(file.start)
    with file.unpacked() as (stream, handle):
        if encoding == "utf-8-sig":
            stream.read(3)
        elif encoding != "utf-8":
            import pyarrow as pa

            native = stream if isinstance(stream, pa.NativeFile) else pa.PythonFile(stream, "r")
            stream = pa.transcoding_input_stream(native, encoding, "utf-8")
        try:
            yield stream, handle
        except UnicodeError as error:
            raise _binary(file) from error


def _binary(file: FileContent) -> InputError:
    return InputError(
        f"{file.name} has NUL or other bytes that text does not, so it is damaged or a binary file of a kind that "
        "calibrank does not read. Save it as Parquet, Arrow, CSV, TSV or an Excel workbook."
    )


def open_quote(file: FileContent, line: int) -> InputError:
    return InputError(f"In {file.name}, line {line} opens a quote that it does not close. Close or remove it.")


def _end_of_lines(text: bytes | bytearray, size: int, file: FileContent) -> int:
    """The length of the whole lines among the first `size` bytes. A last CR may be half of a line's end."""
    end = text.rfind(b"\n", 0, size) + 1 or text.rfind(b"\r", 0, size - 1) + 1
    if size - end >= MAX_LINE_BYTES:
        limit = f"{MAX_LINE_BYTES >> 20} MiB"
        raise InputError(f"{file.name} has a line longer than the limit of {limit}. Save a wider table as Parquet.")
    return end


def first_lines(file: FileContent, size: int = _HEAD_BYTES) -> tuple[bytes, bool]:
    """The whole lines among the first `size` bytes, and whether they are all."""
    with _utf8(file) as (stream, _):
        text = stream.read(size)
    if _CONTROL_BYTES.search(text, 0, 1024):
        raise _binary(file)
    return (text, True) if len(text) < size else (text[: _end_of_lines(text, size, file)], False)


def whole_text(file: FileContent) -> bytes:
    first_lines(file, 1024)
    return b"".join(block.tobytes() for block in line_blocks(file, 0, BLOCK_BYTES))


def all_rows(file: FileContent, dialect: Dialect) -> list[TextRow]:
    """Every row that is not blank, for a file that is no table."""
    split = _core.split_rows(whole_text(file), dialect)
    if split.open_quote is not None:
        raise open_quote(file, split.open_quote)
    return split.rows


def estimated_bytes(file: FileContent) -> int:
    """About how long the text is."""
    if file.compression is None:
        return file.size
    with file.unpacked() as (stream, handle):
        size = 0
        while size < 4 * BLOCK_BYTES and (not size or handle.tell() < 4 * _HEAD_BYTES):
            size += (added := len(stream.read(4 * _HEAD_BYTES)))
            if not added:
                return size
        return int(file.size * size // handle.tell())


def line_blocks(file: FileContent, offset: int, size: int) -> Generator[NDArray[np.uint8]]:
    """The text from `offset` on, in whole lines. Each block is good until the next but one is asked for."""
    with _utf8(file) as (stream, handle), closing(show_progress(range(100), 100, "Reading")) as progress:  # type: ignore[type-var]
        while offset > 0 and (skipped := len(stream.read(min(offset, BLOCK_BYTES)))):
            offset -= skipped
        size = min(size, file.size * (1 if file.compression is None else 8) + 1024)
        buffers, rest, percent = [bytearray(), bytearray()], bytearray(), 0
        for turn in cycle((0, 1)):
            if len(buffers[turn]) < max(size, 2 * len(rest)):
                buffers[turn] = bytearray(max(size, 2 * len(rest)))
            buffer = buffers[turn]
            buffer[: len(rest)] = rest
            filled = len(rest) + stream.readinto(memoryview(buffer)[len(rest) :])
            if filled == len(rest):
                yield np.frombuffer(rest, np.uint8)
                return
            end = _end_of_lines(buffer, filled, file)
            rest = buffer[end:filled]
            while percent < 100 * handle.tell() // file.size:
                percent = next(progress, 100) + 1
            yield np.frombuffer(buffer, np.uint8, end)


def read_ahead(blocks: Generator[NDArray[np.uint8]]) -> Generator[NDArray[np.uint8]]:
    """The same blocks, each read and unpacked by another thread while the one before is in use."""
    from concurrent.futures import ThreadPoolExecutor

    with closing(blocks), ThreadPoolExecutor(1) as reader:
        block = next(blocks, None)
        while block is not None:
            following = reader.submit(next, blocks, None)
            yield block
            block = following.result()


def read_head(file: FileContent, dialect: Dialect | None = None) -> Head:
    """Without a `dialect`, the separator is the one that gives the first rows the most regular shape."""
    size = _HEAD_BYTES
    while True:
        text, is_all = first_lines(file, size)
        chosen = dialect or _choose_dialect(text)
        split = _core.split_rows(text, chosen, HEAD_ROWS)
        if split.is_enough or is_all or size > MAX_LINE_BYTES:
            if split.open_quote is not None:
                raise open_quote(file, split.open_quote)
            return Head(chosen, split.rows)
        # The rows of a wide table are long, and its separator is plain from a few.
        dialect = chosen if len(split.rows) > 5 and len(split.rows[-1].cells) > 1000 else dialect
        size = min(4 * size, MAX_LINE_BYTES + _HEAD_BYTES)


def usual_width(rows: Sequence[list[str]]) -> int:
    """The commonest number of cells. Later rows decide a draw, since titles come first."""
    return Counter(len(cells) for cells in reversed(rows)).most_common(1)[0][0]


def _choose_dialect(text: bytes) -> Dialect:
    best, best_fit = Dialect("\t"), (False, 0)
    dialects = [Dialect(separator) for separator in "\t;,| " if separator.encode() in text]
    if dialects == [best]:
        return best
    for dialect in dialects:
        split: TextRows = _core.split_rows(text, dialect, HEAD_ROWS)
        rows = [row.cells for row in Head(dialect, split.rows).content]
        if not rows and split.open_quote is None:
            return dialect
        if not rows or (width := usual_width(rows)) < 2:
            continue
        fitting = [cells for cells in rows if len(cells) == width]
        # Tabs hardly occur inside cells, so they win unless the other rows hold as many commas.
        if dialect.separator == "\t" and (2 * len(fitting) > len(rows) or not any("," in cells[0] for cells in rows)):
            return dialect
        fit = bool(numeric_columns(fitting, width)), len(fitting)
        if fit > best_fit and (dialect.separator != " " or _spaces_separate(fitting[-1], fit[0] or fitting == rows)):
            best, best_fit = dialect, fit
    return best


def _spaces_separate(cells: list[str], is_regular: bool) -> bool:
    """Spaces also occur in `AAMP (14)`, after commas and in prose."""
    return is_regular and not any(
        cell.endswith((",", ";", "|")) or re.fullmatch(r"\(\d+\)|///", cell) for cell in cells
    )
