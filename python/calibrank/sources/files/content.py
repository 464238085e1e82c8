"""A file's bytes: from disk, a pipe or standard input, and unpacked if need be. They can be read many times."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError
from calibrank.base.input_file import InputFile
from calibrank.sources.source import reading_file

if TYPE_CHECKING:
    import pyarrow as pa

_HELD_BYTES = 1 << 20
_START_BYTES = 1 << 10
_COMPRESSIONS = {
    "bgzip": rb"\x1f\x8b\x08\x04.{8}BC\x02\0",
    "gzip": rb"\x1f\x8b",
    # pzstd, and zstd's seekable format, begin with a frame that is to be skipped.
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\0",
    "zip": rb"PK\x03\x04",
}
_COMPRESSION = re.compile(b"|".join(b"(%s)" % magic for magic in _COMPRESSIONS.values()), re.DOTALL)
_PACKED_SUFFIXES = (".gz", ".bgz", ".bz2", ".zst", ".xz", ".zip")


class FileContent:
    """A small file is read once and held. A larger one is opened for each pass, and refused if it has changed.

    Nothing is mapped into memory, since a mapped file that is truncated kills the process.
    """

    def __init__(self, path: str | os.PathLike[str], name: str | None = None, folders: tuple[Path, ...] = ()) -> None:
        """`name` and `folders` are for a file of a folder, as in `InputFile`."""
        self._held: bytes | None = None
        self._copy: Path | None = None
        file = None if os.fspath(path) == "-" else Path(path)
        if file is None and sys.stdin is None:
            raise InputError("Standard input is closed. Name a file.")
        with ExitStack() as stack:
            stream = sys.stdin.buffer if file is None else stack.enter_context(file.open("rb"))
            status, digest = None, None
            with suppress(io.UnsupportedOperation):
                status = os.fstat(stream.fileno())
            self.is_as_stored = file is not None and status is not None and S_ISREG(status.st_mode)
            """Whether the bytes that `open` gives are those at the file's path."""
            if status and self.is_as_stored and (folders or status.st_size > _HELD_BYTES):
                self.size, first = status.st_size, stream.read(_START_BYTES)
            else:
                first, digest = self._keep(stream)
        self.record = InputFile(file, status, sha256=digest, name=name, folders=folders)
        self.name = self.record.name
        suffixes = [suffix.lower() for suffix in Path(path).suffixes]
        self.suffixes = [suffix for suffix in suffixes if suffix not in _PACKED_SUFFIXES]
        """The endings of the file's name in lower case, compression aside."""
        magic = _COMPRESSION.match(first)
        self.compression = list(_COMPRESSIONS)[magic.lastindex - 1] if magic and magic.lastindex else None
        if self.compression == "zip" and self._member is None:
            self.compression = None
        self.start = first if self.compression is None else self.read(_START_BYTES)
        """The first bytes, unpacked."""
        if not self.start:
            raise InputError(f"{self.name} is empty.")

    def _keep(self, stream: Any) -> tuple[bytes, str]:
        """Keep what can be read only once: in memory if it is small, else on disk. Gives its start and its hash."""
        first = stream.read(_HELD_BYTES + 1)
        digest, self.size, self._held = sha256(first), len(first), first
        # Zeros are refused as binary, and a device may give them for ever.
        if len(first) > _HELD_BYTES and any(first):
            with self._new_copy(first) as copy:
                while block := stream.read(_HELD_BYTES):
                    digest.update(block)
                    self.size += copy.write(block)
        return first[:_START_BYTES], digest.hexdigest()

    @contextmanager
    def _new_copy(self, first: bytes) -> Iterator[io.BufferedWriter]:
        import tempfile
        import weakref

        try:
            descriptor, name = tempfile.mkstemp(prefix="calibrank-")
            weakref.finalize(self, _remove, Path(name), os.getpid())
            with os.fdopen(descriptor, "wb") as copy:
                copy.write(first)
                yield copy
        except OSError as error:
            if error.errno is None:
                raise
            raise InputError(
                f"Cannot make a temporary copy of the input: {error.strerror}. Give a plain file, or set TMPDIR."
            ) from error
        self._held, self._copy, self.is_as_stored = None, Path(name), False

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_buffer"}

    @cached_property
    def _buffer(self) -> pa.Buffer:
        # Arrow's threads may let go of a buffer while the interpreter exits. If Python owns it, that aborts.
        import pyarrow as pa

        buffer = pa.allocate_buffer(self.size)
        memoryview(buffer).cast("B")[:] = self._held or b""
        return buffer

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        """The bytes as they are stored. A failure to read them becomes an error that names the file."""
        import pyarrow as pa

        with reading_file(self.name), ExitStack() as stack:
            if self._held is not None:
                yield pa.BufferReader(self._buffer)
                return
            if self._copy is None:
                stack.enter_context(self.record.unchanged())
            handle = stack.enter_context(pa.OSFile(os.fsencode(self._copy or self.record.path or "")))
            if self._copy is None:
                # The path may have led to another file just while it was opened.
                self.record.check_unchanged()
            yield handle

    @cached_property
    def _member(self) -> str | None:
        """The one file in a zip archive. None for a workbook, which is such an archive too."""
        import zipfile

        with self.open() as handle:
            try:
                names = zipfile.ZipFile(handle).namelist()
            except zipfile.BadZipFile:
                return None
        names = [name for name in names if not name.startswith("__MACOSX/") and not name.endswith("/")]
        return names[0] if len(names) == 1 else None

    @contextmanager
    def unpacked(self) -> Iterator[tuple[Any, Any]]:
        """A stream of the content, and the handle under it, which tells how far it has come."""
        if self._held is not None and self.compression is None:
            yield (stream := io.BytesIO(self._held)), stream
            return
        with self.open() as handle:
            stream, damage = _unpacking(handle, self.compression, self)
            try:
                yield stream, handle
            except damage as error:
                raise OSError(error) from error

    def read(self, size: int = -1) -> bytes:
        """The first `size` bytes of the content, or all of it."""
        with self.unpacked() as (stream, _):
            content: bytes = stream.read() if size < 0 else stream.read(size)
            return content

    def unpack(self) -> None:
        """Unpack once and for all, for a format that is not read from start to end."""
        if self.compression is not None:
            before = self._copy
            with self.unpacked() as (stream, _):
                self._keep(stream)
            self.compression, self.is_as_stored = None, False
            vars(self).pop("_buffer", None)
            if before:
                before.unlink()

    @contextmanager
    def local_path(self) -> Iterator[Path]:
        """A path to the unpacked content, for a library that opens files itself."""
        self.unpack()
        if self.is_as_stored and self.record.path:
            with self.record.unchanged():
                yield self.record.path
            return
        if self._held is not None:
            with self._new_copy(self._held):
                pass
        assert self._copy is not None
        yield self._copy

    def replaced_by(self, content: bytes) -> FileContent:
        """The same file, with a part of it that was turned into another format as its content."""
        other = object.__new__(FileContent)
        vars(other).update(self.__getstate__(), _held=content, size=len(content), start=content[:_START_BYTES])
        return other

    @property
    def stem(self) -> str:
        return self.name.partition(".")[0]


def _remove(copy: Path, process: int) -> None:
    # A forked child must leave the copy to its parent.
    if os.getpid() == process:
        copy.unlink(missing_ok=True)


def _unpacking(handle: Any, compression: str | None, file: FileContent) -> tuple[Any, tuple[type[Exception], ...]]:
    """A stream of what `handle` holds, and the errors besides OSError by which it reports damage."""
    if compression is None:
        return handle, ()
    if compression == "bgzip":
        from calibrank.sources.files.bgzip import BgzipReader

        return BgzipReader(handle, file.name), ()
    if compression == "xz":
        import lzma

        return lzma.open(handle), (lzma.LZMAError, EOFError)
    if compression == "zip":
        import zipfile
        import zlib

        try:
            return zipfile.ZipFile(handle).open(file._member or ""), (zipfile.BadZipFile, zlib.error, EOFError)
        except (RuntimeError, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot read {file.name}: {error}. Unzip it first.") from error
    import pyarrow as pa

    return pa.CompressedInputStream(handle, compression), ()
