"""Prints the benchmarks' tables. Give the names of some sections to run only those."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

# Each module here lists its own sections, as `SECTIONS = ["function", ...]`.
SECTIONS = {
    function: file.stem
    for file in sorted(Path(__file__).parent.glob("*.py"))
    for listed in re.findall(r'^SECTIONS = \[(\s*"[^]]*)\]', file.read_text(), re.MULTILINE)
    for function in re.findall(r"\w+", listed)
}
WITHOUT_AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"
TIME_A_SORT = (
    "import numpy, timeit; x = numpy.random.default_rng(0).random(2_000_000); "
    "print(min(timeit.repeat(lambda: (numpy.sort(x), numpy.partition(x, 9999)), number=1, repeat=3)))"
)


def best_for_numpy() -> dict[str, str]:
    """The environment in which NumPy sorts faster. On some processors its AVX-512 sort is several times slower."""

    def seconds(settings: dict[str, str]) -> float:
        done = subprocess.run([sys.executable, "-c", TIME_A_SORT], env=settings, capture_output=True, check=False)
        return float(done.stdout or "inf")

    return min(({**os.environ, "NPY_DISABLE_CPU_FEATURES": off} for off in ("", WITHOUT_AVX512)), key=seconds)


if __name__ == "__main__":
    chosen = sys.argv[1:] or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        sys.exit(f"There is no section {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
    if "NPY_DISABLE_CPU_FEATURES" in os.environ and len(chosen) == 1:
        # Idle numba threads would otherwise keep spinning on the cores while the next call is timed.
        os.environ["NUMBA_THREADING_LAYER"] = "workqueue"
        getattr(import_module(SECTIONS[chosen[0]]), chosen[0])()
    else:
        settings = best_for_numpy()
        print(f"NumPy's disabled features: {settings['NPY_DISABLE_CPU_FEATURES'] or 'none'}", flush=True)
        for section in chosen:
            # A process for each, so that none inherits the memory of another.
            subprocess.run([sys.executable, __file__, section], env=settings, check=True)
