"""Prints the tables of docs/performance.md. Give the names of some sections to run only those."""

import os
import subprocess
import sys
from importlib import import_module

SECTIONS = [
    "headline.large",
    "headline.small",
    "headline.replaced",
    "headline.resampling",
    "headline.many",
    "files.commands",
    "files.streaming",
    "inputs.shapes",
    "inputs.interfaces",
    "inputs.controls_and_repeats",
    "inputs.other_functions",
    "inputs.scaling",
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
