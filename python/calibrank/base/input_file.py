"""The record of a file that was read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

# Below this size hashing is too quick to be worth putting off.
_EAGER_HASH_BYTES = 1 << 24


class InputFile(Mapping[str, str | None]):
    """A file that was read. As a mapping it shows `name` and `sha256`, and never the folder.

    Hashing a large file takes as long as validating it, so that waits until someone asks. If the file has changed
    by then, `sha256` is None rather than the hash of something else.
    """

    def __init__(self, path: Path | None, content: bytes | None = None, name: str | None = None) -> None:
        """Describe the file at `path`, or `content` if that was read from a stream (`path` None: standard input)."""
        self.name = name or ("standard input" if path is None else path.name)
        self.path = None if path is None else path.resolve()
        self.notes: list[str] = []
        """What its reader skipped or took as a header, in phrases such as "line 3 is the header". Reports show them."""
        self._content = content
        self._state = self._current_state()
        # One file of a folder is part of something large.
        if content is not None or (name is None and self._state and self._state[0] <= _EAGER_HASH_BYTES):
            _ = self.sha256

    def _current_state(self) -> tuple[int, int] | None:
        if self.path is None or not self.path.is_file():
            return None
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    @cached_property
    def sha256(self) -> str | None:
        import hashlib

        if self._content is not None:
            content, self._content = self._content, None
            return hashlib.sha256(content).hexdigest()
        if self.path is None or self._state is None or self._state != self._current_state():
            return None
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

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
