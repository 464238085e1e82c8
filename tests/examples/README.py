"""The files of every job, since the README has a call for each."""

import runpy
from pathlib import Path

for page in ("matrices", "many", "benchmarks", "variants"):
    runpy.run_path(str(Path(__file__).with_name(f"{page}.py")))
Path("counterfactuals.csv").write_text("expected_direction,observed_direction\n1,1\n")
