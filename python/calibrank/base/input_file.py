"""The record of a file that was read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from stat import S_ISREG
from typing import Any

from calibrank.base.errors import InputError

# Below this size hashing is too quick to be worth putting off.
_EAGER_HASH_BYTES = 1 << 24


def _shown_name(name: str) -> str:
    """A file's name as text that can be written anywhere, even if its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="replace")


class InputFile(Mapping[str, str | None]):
    """A file that was read. As a mapping it shows `name` and `sha256`, and never the folder.

    Hashing a large file takes as long as validating it, so that waits until someone asks. If the file has changed
    by then, `sha256` is None rather than the hash of something else.
    """

    def __init__(
        self,
        path: Path | None,
        status: os.stat_result | None = None,
        *,
        sha256: str | None = None,
        name: str | None = None,
        folders: tuple[Path, ...] = (),
    ) -> None:
        """`path` is None for standard input. `status` is that of the handle that was read, if one was.

        `folders` are those that were read as one table with this file in it.
        """
        self.name = _shown_name(name or ("standard input" if path is None else path.name))
        self.path = None if path is None else path.resolve()
        self.notes: list[str] = []
        """What its reader skipped or took as a header, in phrases such as "line 3 is the header". Reports show them."""
        self._folders = folders
        status = status or (None if path is None else path.stat())
        is_file = status is not None and S_ISREG(status.st_mode)
        self._inode = (status.st_dev, status.st_ino) if status and is_file else None
        self._version = (status.st_size, status.st_mtime_ns) if status and is_file else None
        if sha256 is not None:
            self.sha256 = sha256
        elif not folders and self._version and self._version[0] <= _EAGER_HASH_BYTES:
            _ = self.sha256

    def note(self, phrase: str) -> None:
        if phrase not in self.notes:
            self.notes.append(phrase)

    def _is(self, status: os.stat_result) -> bool:
        same_inode = self._inode in (None, (status.st_dev, status.st_ino))
        return same_inode and self._version == (status.st_size, status.st_mtime_ns)

    def check_unchanged(self) -> None:
        if self.path is None or not self.path.exists() or not self._is(self.path.stat()):
            raise InputError(f"{self.name} changed after it was opened. Run again when nothing is writing to it.")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Refuses what is read within, unless the path leads to the file first seen both before and after."""
        self.check_unchanged()
        try:
            yield
        except Exception:
            # A change explains whatever else went wrong.
            self.check_unchanged()
            raise
        self.check_unchanged()

    def covers(self, path: str | os.PathLike[str]) -> bool:
        """Whether writing to `path` would replace this file, by any name or link, or add to its folder's table."""
        target = Path(os.path.realpath(path))
        if any(target.is_relative_to(folder) for folder in self._folders):
            return True
        try:
            status = target.stat()
        except OSError:
            return False
        return S_ISREG(status.st_mode) and (target == self.path or (status.st_dev, status.st_ino) == self._inode)

    @cached_property
    def sha256(self) -> str | None:
        import hashlib

        if self.path is None or self._version is None:
            return None
        try:
            with self.path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                return digest if self._is(os.fstat(file.fileno())) else None
        except OSError:
            return None

    def __copy__(self) -> InputFile:
        other = object.__new__(InputFile)
        vars(other).update(vars(self))
        return other

    def __getstate__(self) -> dict[str, Any]:
        # Another machine numbers its devices differently.
        return vars(self) | {"_inode": None}

    def __getitem__(self, key: str) -> str | None:
        if key not in ("name", "sha256"):
            raise KeyError(key)
        return self.name if key == "name" else self.sha256

    def __iter__(self) -> Iterator[str]:
        return iter(("name", "sha256"))

    def __len__(self) -> int:
        return 2

    def __repr__(self) -> str:
        return f"InputFile({self.name!r})"
