"""The report as Markdown, without its figures."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from calibrank.base.wording import printable
from calibrank.report.document import Document, Grid

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# Punctuation that can start markup anywhere, what starts a link by itself, and what starts a list at a line's start.
_SPECIAL = re.compile(r"[\\`*\[\]<>&|#~$@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=](?![0-9])")


def escape(text: str, most: int | None = 2000) -> str:
    escaped = _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), printable(text, most).strip())
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)


def render(document: Document) -> str:
    blocks = [
        block for part, read in document.what_was_read() for block in _blocks(part, read, 1 + (part is not document))
    ]
    blocks += ["## Methods", *(escape(paragraph, None) for paragraph in document.methods_paragraphs)]
    for title, rows in document.provenances():
        blocks += [f"### {escape(title)}" if title else "## Provenance", _table(Grid(["Item", "Value"], rows, 2))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(document: Document, read: str, level: int) -> Iterator[str]:
    yield f"{'#' * level} {escape(document.title)}"
    yield (f"**{document.verdict.upper()}.** " if document.verdict else "") + escape(document.headline)
    yield "\n".join(f"- **{verdict}**: {escape(reason)}" for verdict, reason in document.reasons)
    yield escape(read)
    heading = "#" * (level + 1)
    if document.findings:
        yield f"{heading} Findings"
        yield "\n".join(f"- {escape(finding.message)}" for finding in document.findings)
    for section in document.sections:
        if section.grids:
            yield f"{heading} {escape(section.title)}"
            yield escape(section.note)
            for grid in section.grids:
                yield escape(grid.folded or "")
                yield _table(grid)


def _table(grid: Grid) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cells) + " |"

    rule = [":--" if at < grid.n_labels else "--:" for at in range(len(grid.columns))]
    header, *rows = (line([escape(cell) for cell in row]) for row in (grid.columns, *grid.rows))
    omitted = [f"\nAnd {grid.n_omitted:,} more, which the JSON holds."] if grid.n_omitted else []
    return "\n".join([header, line(rule), *rows, *omitted])
