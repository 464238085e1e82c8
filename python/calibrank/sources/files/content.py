"""A file's bytes: from disk, a pipe or standard input, and decompressed if need be."""

from __future__ import annotations

import json
import mmap
import os
import sys
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from calibrank.base.errors import InputError
from calibrank.base.input_file import InputFile

if TYPE_CHECKING:
    import pyarrow as pa

MAX_UNPACKED_BYTES = 8 << 30
_MAP_ABOVE_BYTES = 1 << 24
_CONTROL_BYTES = frozenset([*range(9), *range(14, 26)])
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh91AY": "bz2"}


def _suffix_of(path: str | os.PathLike[str]) -> str:
    """The ending of a file's name in lower case, compression aside."""
    suffixes = [suffix.lower() for suffix in Path(path).suffixes]
    return next((suffix for suffix in reversed(suffixes) if suffix not in (".gz", ".bz2", ".zst")), "")


def _status_of_standard_input() -> os.stat_result | None:
    try:
        return os.fstat(sys.stdin.fileno())
    except OSError:
        return None


class FileContent:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        file, self._held = Path(path), None
        if os.fspath(path) == "-":
            self._held = sys.stdin.buffer.read()
            self.record = InputFile(None, _status_of_standard_input(), sha256=sha256(self._held).hexdigest())
        else:
            # A pipe can be read only once.
            self._held = None if file.is_file() else file.read_bytes()
            self.record = InputFile(file, sha256=None if self._held is None else sha256(self._held).hexdigest())
        self.name, self.suffix, self._file = self.record.name, _suffix_of(file), file
        for magic, compression in _COMPRESSIONS.items():
            if self.start.startswith(magic):
                self._held = self._unpack(compression)
                del self.start
                break
        if not self.start:
            raise InputError(f"{self.name} is empty.")

    def _unpack(self, compression: str) -> bytes:
        import pyarrow as pa

        parts: list[bytes] = []
        with pa.CompressedInputStream(self.open(), compression) as stream:
            while part := stream.read(1 << 24):
                parts.append(part)
                if len(parts) << 24 > MAX_UNPACKED_BYTES:
                    limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
                    raise InputError(f"{self.name} unpacks to more than the limit of {limit}. Decompress it first.")
        return b"".join(parts)

    @property
    def path(self) -> Path | None:
        """The file, if it can be opened again and holds the content as it is."""
        return self._file if self._held is None else None

    def open(self) -> pa.NativeFile:
        import pyarrow as pa

        return pa.OSFile(os.fspath(self._file)) if self._held is None else pa.BufferReader(self.for_arrow(self._held))

    def for_arrow(self, content: bytes | mmap.mmap) -> pa.Buffer:
        """This file's `content` in memory that Arrow owns.

        Arrow's threads may let go of a buffer while the interpreter exits. If Python owns it, that aborts the process.
        """
        import pyarrow as pa

        if isinstance(content, mmap.mmap):
            with pa.memory_map(os.fspath(self._file)) as mapped:
                return mapped.read_buffer()
        buffer = pa.allocate_buffer(len(content))
        memoryview(buffer).cast("B")[:] = content
        return buffer

    @cached_property
    def start(self) -> bytes:
        if self._held is not None:
            return self._held[:1024]
        with self._file.open("rb") as file:
            return file.read(1024)

    def content(self) -> bytes | mmap.mmap:
        if self._held is not None:
            return self._held
        with self._file.open("rb") as file:
            large = os.fstat(file.fileno()).st_size > _MAP_ABOVE_BYTES
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()

    def utf8(self) -> bytes | mmap.mmap:
        """The content as UTF-8 without a byte-order mark."""
        content, encoding = self.content(), json.detect_encoding(self.start)
        if encoding != "utf-8":
            content = str(content, encoding, "replace").encode()
        if not _CONTROL_BYTES.isdisjoint(content[:1024]):
            raise InputError(
                f"{self.name} is a binary file of a kind that calibrank does not read. "
                "Save it as Parquet, Arrow, CSV, TSV or an Excel workbook."
            )
        return content
