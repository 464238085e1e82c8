"""The summary for a terminal: the verdict first, then why."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from calibrank.base.wording import printable
from calibrank.report.document import Document, Grid

_WIDTH = 100
_MOST_ROWS = 25
_WIDEST_LABEL = 44


def render(document: Document) -> str:
    return "\n\n\n".join("\n\n".join(filter(None, _blocks(*part))) for part in document.what_was_read())


def _wrapped(text: str, lead: str = "") -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(printable(text))


def _blocks(document: Document, read: str) -> Iterator[str]:
    verdict = f"{document.verdict.upper()}: " if document.verdict else ""
    yield _wrapped(f"{verdict}{document.title}") + "\n" + _wrapped(document.headline)
    width = max((len(verdict) for verdict, _ in document.reasons), default=0)
    yield "\n".join(_wrapped(reason, f"  {verdict:<{width}}  ") for verdict, reason in document.reasons)
    yield _wrapped(read)
    if document.findings:
        yield "\n".join(["Findings", *(_wrapped(finding.message, "  - ") for finding in document.findings)])
    for section in document.sections:
        grids = ["\n".join(render_grid(grid)) for grid in section.grids if grid.folded is None]
        if section.brief and grids:
            yield printable(section.title) + "\n" + "\n\n".join(grids)


def render_grid(grid: Grid, most_rows: int = _MOST_ROWS) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in (grid.columns, *grid.rows[:most_rows])]
    prose = grid.n_labels == len(grid.columns)
    for row in rows:
        for at, cell in enumerate(row[: grid.n_labels - prose]):
            row[at] = cell if len(cell) <= _WIDEST_LABEL else cell[: _WIDEST_LABEL - 3] + "..."
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(widths[at]) if at < grid.n_labels else cell.rjust(widths[at]) for at, cell in enumerate(row)
        ]
        lead = "  " + "  ".join([*cells[:-1], ""])
        if not (prose and row[-1]):
            yield (lead + cells[-1]).rstrip()
        elif len(lead) <= _WIDTH // 2:
            yield _wrapped(row[-1], lead)
        else:
            yield lead.rstrip() + ("" if row is rows[0] else "\n" + _wrapped(row[-1], " " * (widths[0] + 4)))
    if omitted := grid.n_omitted + len(grid.rows[most_rows:]):
        yield f"  ... and {omitted:,} more"
