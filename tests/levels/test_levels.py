"""Whatever claims a level keeps it. The table is the `LEVELS` of each module beside this one.

`CALIBRANK_RUNS=10 pytest tests/levels -s` runs ten times as many simulations, and prints each rate.
"""

import os
import runpy
from pathlib import Path

import pytest

TABLE = [
    pytest.param(level, id=f"{file.stem}: {level.claim}, {level.data}")
    for file in sorted(Path(__file__).parent.glob("*.py"))
    if not file.name.startswith("test_")
    for level in runpy.run_path(str(file))["LEVELS"]
]


@pytest.mark.parametrize("level", TABLE)
def test_the_level_holds(level):
    runs = level.runs * int(os.environ.get("CALIBRANK_RUNS", "1"))
    count = level.count(runs)
    print(f"\n| {level.claim} | {level.data} | {level.kind} | {count / runs:.3f} | {runs} |")
    assert count in level.allowed(runs)
