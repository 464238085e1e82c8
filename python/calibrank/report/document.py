"""A report, independent of its format. All strings are plain text, which each renderer escapes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from calibrank.base import wording

if TYPE_CHECKING:
    from calibrank.base.provenance import Provenance
    from calibrank.base.results import Finding, Verdict

MOST_ROWS = 500
"""Rows shown of any table. The JSON has them all."""
_ROLES = {"by": "groups", "match_on": "covariates"}
_MOST_FILES = 6


@dataclass(frozen=True)
class Grid:
    """A table whose first `n_labels` columns are text and the rest numbers."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    n_omitted: int = 0
    folded: str | None = None
    """If given, a page shows only this line until it is clicked, and a terminal skips the table."""
    is_index: bool = False
    """Whether each row is a part of the report, to which its title leads."""

    @property
    def verdict_column(self) -> int | None:
        return self.columns.index("Verdict") if "Verdict" in self.columns else None


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    function: str
    """The module in `plots` and the function there that draws it. They are imported only when a plot is drawn."""
    data: tuple[Any, ...]
    is_wide: bool = False
    """Whether its size follows its labels, so that a page must not shrink it to a column."""


@dataclass(frozen=True)
class Section:
    title: str
    grids: Sequence[Grid] = ()
    plots: Sequence[Plot] = ()
    note: str = ""
    brief: bool = True
    """Whether a terminal shows it too."""


@dataclass(frozen=True)
class Document:
    title: str
    headline: str
    methods: str
    provenance: Provenance | None
    verdict: Verdict | None = None
    reasons: Sequence[tuple[Verdict, str]] = ()
    findings: Sequence[Finding] = ()
    sections: Sequence[Section] = ()
    key_figures: Mapping[str, Mapping[str, float | str]] = field(default_factory=dict)
    """A few figures for each score, model or group, by its name, for tools that collect many reports."""
    parts: Sequence[Document] = ()
    """Further reports that follow this one."""
    theme: str | None = None
    """For a part that was a run of its own, the question that it helps to answer. It then shows its own provenance."""

    def what_was_read(self) -> Iterator[tuple[Document, str]]:
        """This report and its parts, each with a line on the columns chosen and the lines skipped if it was a run."""
        for part in self.flattened():
            is_run = part.theme is not None or (part is self and not any(each.theme for each in self.parts))
            yield part, _read_line(part.provenance) if is_run and part.provenance else ""

    def provenances(self) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """The title and the provenance of each run in this report."""
        for part in self.flattened():
            if part.provenance and (part is self or part.theme):
                yield "" if part is self else part.title, _provenance_rows(part.provenance)

    def flattened(self) -> Iterator[Document]:
        yield self
        for part in self.parts:
            yield from part.flattened()

    @property
    def methods_paragraphs(self) -> list[str]:
        return [wording.printable(paragraph, None) for paragraph in self.methods.split("\n\n")]

    def plots(self) -> Iterator[tuple[str, Plot]]:
        """Each plot, with a name that no other in the report has."""
        seen: set[str] = set()
        for number, part in enumerate(self.flattened()):
            for plot in (plot for section in part.sections for plot in section.plots):
                yield f"{plot.name}_{number}" if plot.name in seen else plot.name, plot
                seen.add(plot.name)


def grid(columns: Sequence[str], items: Sequence[Any], row: Callable[[Any], Sequence[str]], **options: Any) -> Grid:
    """A row for each of the first items."""
    most = options.pop("most", MOST_ROWS)
    return Grid(columns, [row(item) for item in items[:most]], n_omitted=max(len(items) - most, 0), **options)


def _read_line(provenance: Provenance) -> str:
    columns = [
        f"{_ROLES.get(role, role.removesuffix('_column'))} from {wording.listing([*map(repr, names)], 3)}"
        for role, names in provenance.columns.items()
    ]
    notes = [f"In {file}: {'; '.join(phrases)}." for file, phrases in provenance.notes.items()]
    more = [f"The JSON has the notes on {len(notes) - _MOST_FILES:,} more files."] * (len(notes) > _MOST_FILES)
    return " ".join([f"Read {', '.join(columns)}."] * bool(columns) + notes[:_MOST_FILES] + more)


def _provenance_rows(provenance: Provenance) -> list[tuple[str, str]]:
    def shown(value: Any) -> str:
        if isinstance(value, Mapping):
            return shown([f"{key} = {shown(item)}" for key, item in value.items()])
        if isinstance(value, list | tuple):
            return ", ".join(map(shown, value[:20])) + (f" and {len(value) - 20:,} more" if len(value) > 20 else "")
        return f"{value:g}" if isinstance(value, float) else str(value)

    rows = [("calibrank version", provenance.version)]
    rows += [
        (name, shown(value))
        for name, value in provenance.parameters.items()
        if value is not None and shown(value) and name != "seed"
    ]
    rows += [("seed", str(provenance.seed))] * (provenance.seed is not None)
    rows += [(file.name, f"SHA-256 {file.sha256 or 'not available'}") for file in provenance.inputs[:MOST_ROWS]]
    return rows + list(provenance.citations.items())
