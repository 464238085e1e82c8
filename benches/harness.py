"""Timing, memory and the tables that the benchmarks print."""

import gc
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], Any]
ROWS = 10_000_000


def seconds(call: Call, budget: float = 1.0) -> float:
    """The median time of a call after one warm-up, over about `budget` seconds and at least three runs."""
    gc.collect()
    started = time.perf_counter()
    call()
    first = time.perf_counter() - started
    if first > 4 * budget:
        return first
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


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
    target: float,
    inputs: Iterable[np.ndarray] = (),
    budget: float = 1.0,
    tolerance: float | None = 1e-9,
) -> None:
    """Time the product beside its peers, after checking that they give its answer."""
    if tolerance is not None:
        answer = product()
        for name, peer in peers.items():
            np.testing.assert_allclose(peer(), answer, rtol=0, atol=tolerance, err_msg=f"{work}: {name}")
    ours = seconds(product, budget)
    (best, fastest), *others = sorted((seconds(peer, budget), name) for name, peer in peers.items())
    goal = f"{target:g}x" + ("" if best / ours >= target else " (missed)")
    reading = shown(read_time(arrays)) if (arrays := list(inputs)) else ""
    rest = "; ".join(f"{name} {shown(duration)}" for duration, name in others)
    row(work, shown(ours), f"{fastest}, {shown(best)}", f"{best / ours:.1f}x", goal, reading, rest)


def read_time(arrays: list[np.ndarray]) -> float:
    """The time that all cores take merely to read the arrays once."""
    from kernels import fold_words

    words = [array.view(np.uint8)[: array.nbytes // 8 * 8].view(np.uint64) for array in arrays]
    return seconds(lambda: [fold_words(part) for part in words], 0.3)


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
