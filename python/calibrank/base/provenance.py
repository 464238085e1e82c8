"""Where a result came from: version, parameters, seed and inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from calibrank import _core
from calibrank.base.input_file import InputFile

_COLUMN_PARAMETERS = (
    "gene",
    "id",
    "score",
    "scores",
    "label",
    "outcome",
    "prediction",
    "group",
    "feature_column",
    "importance_column",
    "by",
    "cluster",
    "weight",
)


class Origin(Protocol):
    """What was validated."""

    @property
    def inputs(self) -> tuple[InputFile, ...]: ...

    @property
    def selection(self) -> Mapping[str, str]: ...


@dataclass(frozen=True)
class Provenance:
    """What is needed to repeat a run. `seed` is None when nothing in it was random."""

    version: str
    subject: str | None
    """The name of the file or folder that was validated, if it was one."""
    parameters: Mapping[str, Any]
    seed: int | None
    inputs: tuple[InputFile, ...]
    citations: Mapping[str, str]
    notes: Mapping[str, list[str]] = field(default_factory=dict)
    """By file, what was skipped or taken as a header."""

    @property
    def name(self) -> str | None:
        """The name that the caller gave the report."""
        name: str | None = self.parameters.get("name")
        return name

    @property
    def columns(self) -> dict[str, list[str]]:
        """The columns that were read, by the parameter that chose them."""
        chosen = {role: self.parameters.get(role) for role in _COLUMN_PARAMETERS}
        return {role: [names] if isinstance(names, str) else list(names) for role, names in chosen.items() if names}


def record(
    origin: Origin | None,
    parameters: Mapping[str, Any],
    other_inputs: Iterable[InputFile] = (),
    *,
    seed: int | None = None,
    citations: Mapping[str, str] | None = None,
) -> Provenance:
    """Provenance for a run on `origin`. `parameters` must hold no paths, and name the columns that were really read."""
    files, selection = (origin.inputs, origin.selection) if origin else ((), {})
    subject = files[0].name.partition("/")[0] if files else None
    everything = [*files, *other_inputs]
    notes: dict[str, list[str]] = {}
    for file in everything:
        if file.notes:
            notes[file.name] = list(dict.fromkeys([*notes.get(file.name, ()), *file.notes]))
    distinct = tuple({file.path: file for file in everything}.values())
    return Provenance(_core.__version__, subject, {**parameters, **selection}, seed, distinct, citations or {}, notes)
