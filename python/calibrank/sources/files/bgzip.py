"""bgzip, in which genomic tables are published. Its blocks are inflated on every core."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from calibrank import _core
from calibrank.base.errors import InputError

_PACKED_BYTES = 1 << 22


class BgzipReader(io.RawIOBase):
    """The content of `handle`, which is read forwards only, and left open. Reads of a few megabytes are quickest."""

    def __init__(self, handle: Any, name: str) -> None:
        self._handle, self._name = handle, name
        self._store = np.empty(_PACKED_BYTES, np.uint8)
        self._packed = self._spare = self._store[:0]
        self._at_end_mark = False

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        """Unlike `readinto`, it gives less than was asked for only at the end."""
        if size < 0:
            return b"".join(iter(lambda: self.read(_PACKED_BYTES), b""))
        out, filled = np.empty(size, np.uint8), 0
        while filled < size and (added := self.readinto(out[filled:])):
            filled += added
        return out[:filled].tobytes()

    def readinto(self, buffer: Any) -> int:
        out = np.frombuffer(buffer, np.uint8)
        if not len(self._spare):
            if len(out) >= _core.BGZIP_BLOCK_BYTES:
                return self._inflate(out)
            block = np.empty(_core.BGZIP_BLOCK_BYTES, np.uint8)
            self._spare = block[: self._inflate(block)]
        size = min(len(out), len(self._spare))
        out[:size], self._spare = self._spare[:size], self._spare[size:]
        return size

    def _inflate(self, out: Any) -> int:
        """Fill as much of `out`, which has room for a block, as is at hand. 0 is the end of the file."""
        while True:
            # Tables pack to about a quarter, and reading no further ahead keeps the bytes in cache.
            wanted = min(len(out) // 4 + 2 * _core.BGZIP_BLOCK_BYTES, _PACKED_BYTES)
            has_more = len(self._packed) >= wanted or self._top_up(wanted)
            try:
                done = _core.inflate_bgzip(self._packed, out)
            except InputError as error:
                raise InputError(f"Cannot read {self._name}: {error}") from None
            if done.consumed:
                self._packed, self._at_end_mark = self._packed[done.consumed :], done.at_end_mark
            if done.written:
                return done.written
            if not has_more:
                if len(self._packed) or not self._at_end_mark:
                    cause = "it was cut short, for it lacks the block that ends every bgzip file"
                    raise InputError(f"Cannot read {self._name}: {cause}. Download or compress it again.")
                return 0

    def _top_up(self, size: int) -> bool:
        kept = len(self._packed)
        self._store[:kept] = self._packed
        added: int = self._handle.readinto(self._store.data[kept:size])
        self._packed = self._store[: kept + added]
        return added > 0
