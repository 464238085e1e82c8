"""The plan that the page shows."""

import re
from pathlib import Path

page = (Path(__file__).parents[2] / "docs/pipelines.md").read_text()
Path("plan.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
