"""Timing, memory and the tables that the benchmarks print."""

import gc
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], Any]
ROWS = 10_000_000
TURNS = 3


def _time(call: Call) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def seconds_of_each(calls: Sequence[Call], budget: float) -> list[float]:
    """The median time of each call after a warm-up, over about `budget` seconds and at least three runs.

    The calls take turns, so that a slow spell of the machine falls on all of them. A very slow one runs only once.
    """
    gc.collect()
    firsts = [_time(call) for call in calls]
    runs: list[list[float]] = [[] for _ in calls]
    for turn in range(1, TURNS + 1):
        for call, first, times in zip(calls, firsts, runs, strict=True):
            while first < 4 * budget and (len(times) < turn or sum(times) < budget * turn / TURNS):
                times.append(_time(call))
    return [float(np.median(times or first)) for times, first in zip(runs, firsts, strict=True)]


def seconds(call: Call, budget: float = 1.0) -> float:
    return seconds_of_each([call], budget)[0]


def shown(duration: float) -> str:
    value, unit = (duration, "s") if duration >= 1 else (duration * 1e3, "ms")
    return f"{value:,.{max(2 - math.floor(math.log10(value)), 0)}f} {unit}"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def race_heading(title: str) -> None:
    heading(title, "Work", "calibrank", "Fastest peer", "Ratio", "Target", "Reading the bytes", "Other peers")


def race(
    work: str,
    product: Call,
    peers: Mapping[str, Call],
    target: float | None,
    inputs: Iterable[np.ndarray] = (),
    budget: float = 1.0,
    tolerance: float | None = 1e-9,
) -> None:
    """Time the product beside its peers, after checking that they give its answer."""
    if tolerance is not None:
        answer = product()
        for name, peer in peers.items():
            np.testing.assert_allclose(peer(), answer, rtol=0, atol=tolerance, err_msg=f"{work}: {name}")
    # An input that fits in cache says nothing about the speed of memory.
    large = [array for array in inputs if array.nbytes >= ROWS]
    ours, *times = seconds_of_each([product, *peers.values(), *([_reader(large)] if large else [])], budget)
    (best, fastest), *others = sorted(zip(times, peers, strict=False))
    goal = "" if target is None else f"{target:g}x" + ("" if best / ours >= target else " (missed)")
    reading = shown(times[-1]) if large else ""
    rest = "; ".join(f"{name} {shown(taken)} ({taken / ours:.1f}x)" for taken, name in others)
    row(work, shown(ours), f"{fastest}, {shown(best)}", f"{best / ours:.1f}x", goal, reading, rest)


def _reader(arrays: list[np.ndarray]) -> Call:
    """A call in which all cores merely read the arrays once."""
    from kernels import fold_words

    words = [array.view(np.uint8)[: array.nbytes // 8 * 8].view(np.uint64) for array in arrays]
    return lambda: [fold_words(part) for part in words]


def _status_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def peak_memory() -> int:
    return _status_bytes("VmHWM")


def extra_memory(call: Call) -> int:
    """How far a call raises the resident memory of this process, its result included. Linux only."""
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_bytes("VmRSS")
    call()
    return peak_memory() - before


def in_fresh_process(module: str, function: str, *arguments: object) -> str:
    """What a function of a benchmark module returns when nothing else has run in its process."""
    code = f"import {module}; print({module}.{function}(*{arguments!r}))"
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode().strip()
