"""Prints the tables of docs/performance.md. Give the names of some sections to run only those."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

# Each module here lists its own sections, as `SECTIONS = ["function", ...]`.
SECTIONS = [
    f"{file.stem}.{function}"
    for file in sorted(Path(__file__).parent.glob("*.py"))
    for listed in re.findall(r'^SECTIONS = \[(\s*"[^]]*)\]', file.read_text(), re.MULTILINE)
    for function in re.findall(r"\w+", listed)
]

if __name__ == "__main__":
    chosen = [section for section in SECTIONS if len(sys.argv) == 1 or section.partition(".")[2] in sys.argv[1:]]
    if len(chosen) == 1:
        # Idle numba threads would otherwise keep spinning on the cores while the next call is timed.
        os.environ["NUMBA_THREADING_LAYER"] = "workqueue"
        module, function = chosen[0].split(".")
        getattr(import_module(module), function)()
    for section in chosen if len(chosen) > 1 else []:
        # A process for each, so that none inherits the memory of another.
        subprocess.run([sys.executable, __file__, section.partition(".")[2]], check=True)
