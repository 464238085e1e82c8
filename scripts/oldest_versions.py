"""Prints the oldest version that pyproject.toml allows of each dependency, as requirements for pip."""

import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    print(requirement.replace(">=", "=="))
