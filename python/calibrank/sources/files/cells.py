"""What the text of a cell is like."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from calibrank import _core

MISSING_MARKS = frozenset(_core.MISSING_MARKS)
NO_NUMBER = MISSING_MARKS | frozenset(_core.SPREADSHEET_ERRORS)
TRUE_WORDS, FALSE_WORDS = frozenset(["TRUE", "True", "true"]), frozenset(["FALSE", "False", "false"])

_CELLS_TYPED = 4000
# In a table as wide as a matrix, two numbers are evidence enough.
_WIDE = 1000
# Numbers that are only for show. They keep a row from being taken for a header, and are then refused by line.
_FORMATTED = re.compile(r"[-+<>(~]?\s?[0-9][0-9.,' \u00a0\u202f]*(?:[eE]-?[0-9]+)?\s?[%)*]*")
_ID_WORDS = (
    "gene|symbol|identifier|id|name|hgnc|ensembl|entrez|ncbi|approved|official|hugo|stable|probe|feature"
    "|accession|target|marker|protein|transcript|uniprot|refseq|locus"
)
# IDS, and the mouse's Ids, is a gene.
_ID_HEADING = re.compile(rf"(?!I[Dd]S$|Ids$)(?i:(?:{_ID_WORDS})s?[\s._-]*)+|x|V1|0")
_MENTIONS_IDS = re.compile(r"(?<![a-z])(?:genes?|symbols?)(?![a-z])(?![\s._-]*\d)", re.IGNORECASE)

Shape = Literal["number", "accession", "phrase", "name", "lower", "capital", "code"]
_SHAPES: dict[Shape, str] = {
    "number": r"[-+]?\d+(?:\.\d*)?",
    "accession": r"[A-Za-z][A-Za-z:_-]*\d{5,}(?:\.\d+)?|[A-Z]+:\d+|[NX][MRP]_\d.*",
    "phrase": r".*\s[^\W\d_]*[a-z]{2}.*|.*:|\w+://.*",
    "name": r".*_.*",
    "lower": r"[a-z]+|[a-z]{4}.*",
    "capital": r"(?:[A-Z][a-z]+)+|[A-Z][a-z]{5}.*",
}
_SHAPE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SHAPES.items()), re.DOTALL)


def is_number(cell: str) -> bool:
    return bool(_core.decimal_marks(cell))


def is_word(cell: str) -> bool:
    """Whether a cell could be a column's name rather than one of its numbers."""
    return not _core.decimal_marks(cell) and cell not in NO_NUMBER and _FORMATTED.fullmatch(cell) is None


def numeric_columns(rows: Sequence[list[str]], width: int) -> list[int]:
    """The columns in which most values are numbers, or at least the last is when few rows have any."""
    full = [cells for cells in rows if len(cells) == width]
    columns = []
    for index, cells in enumerate(zip(*full[-max(min(_CELLS_TYPED // width, 60), 12) :], strict=True)):
        words = [False] if is_number(cells[-1]) and is_number(cells[len(cells) // 2]) and width > _WIDE else None
        words = words or [is_word(cell) for cell in cells if cell not in NO_NUMBER]
        if words and (2 * sum(words) <= len(words) or (len(words) < 8 and not words[-1])):
            columns.append(index)
    return columns


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether these are the numbers that R and pandas give to rows and columns that have no names."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))


def is_id_heading(cell: str, *, strictly: bool = False) -> bool:
    """Whether a cell is a known heading of ids: "gene_symbol", or unless `strictly`, "Known genes"."""
    return len(cell) < 100 and bool(_ID_HEADING.fullmatch(cell) or (not strictly and _MENTIONS_IDS.search(cell)))


def shape_of(cell: str) -> Shape:
    """7157, ENSG00000141510, "Known hits", HALLMARK_X, essential, Kras, or else a code such as TP53."""
    match = _SHAPE.fullmatch(cell[:200])
    return next((shape for shape in _SHAPES if match and shape == match.lastgroup), "code")


def usual_shape(cells: Iterable[str]) -> Shape | None:
    shapes = Counter(shape_of(cell) for cell in cells if cell not in MISSING_MARKS)
    return shapes.most_common(1)[0][0] if shapes else None


def is_unlike(cell: str, below: Sequence[str]) -> bool:
    """Whether a cell is more of a word than the ids under it. In doubt it is not, so that no id is dropped."""
    below, shape = [other for other in below if other and other != cell], shape_of(cell)
    if not below or shape in ("number", "accession") or cell in MISSING_MARKS:
        return False
    if shape == "code":
        return cell.isalpha() and all(shape_of(other) in ("number", "accession") for other in below)
    like = {"lower": r"[a-z]", "capital": r"[A-Z][a-z]", "name": r"[^\s/]*_"}.get(shape)
    n_like = sum(bool(re.match(like, other)) if like else shape_of(other) == shape for other in below)
    return 10 * n_like < len(below)
