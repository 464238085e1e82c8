"""Progress on a terminal, and long resampling runs cut into pieces so that Ctrl-C is heard."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from calibrank.base.wording import printable

if TYPE_CHECKING:
    from numpy.typing import NDArray

T = TypeVar("T")

_QUIET_SECONDS = 0.5
# About a tenth of a second of resampling.
_DRAWS_PER_PIECE = 20_000_000


def show_progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield the items. If that takes a while and standard error is a terminal, keep a line there up to date."""
    stream = sys.stderr
    visible, started, line = stream is not None and stream.isatty(), time.monotonic(), ""
    try:
        for done, item in enumerate(items):
            if visible and time.monotonic() - started > _QUIET_SECONDS:
                line = f"{printable(label)}: {done / max(total, 1):.0%}"
                print(f"\r{line}", end="", file=stream, flush=True)
            yield item
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=stream, flush=True)


def run_replicates(run: Callable[[int, int], NDArray[Any]], total: int, draws_each: int, label: str) -> NDArray[Any]:
    """The results of `run(start, stop)` over `total` replicates, joined."""
    step = max(_DRAWS_PER_PIECE // max(draws_each, 1), 2)
    starts = range(0, total, step)
    return np.concatenate([run(start, min(start + step, total)) for start in show_progress(starts, len(starts), label)])
