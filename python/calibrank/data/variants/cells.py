"""Score columns in which a cell may hold a value for each transcript, as dbNSFP's `0.1;.;0.3` does."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import BestScore, Numbers
from calibrank.base.errors import InputError
from calibrank.data.variants.keys import HEAD_ROWS, usual_builds
from calibrank.sources.columns import as_numbers, as_texts, column_kind, texts_in
from calibrank.sources.files.cells import is_number
from calibrank.sources.stacked import Stacked

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction
    from calibrank.sources.source import Role, Source


def score_roles(table: Source, names: Sequence[str], *, of_variants: bool = False) -> dict[str, Role]:
    """How to read each score. The file's reader knows how it writes numbers, and gives text once a cell has several.

    With `of_variants`, the caller takes the parts of a table one at a time.
    """
    may_have_several = of_variants or bool(usual_builds(table.names))
    are_joined = isinstance(table, Stacked) and not of_variants

    def role(name: str) -> Role:
        if table.kind(name) == "text":
            return "text"
        if not may_have_several:
            return "number"
        if not are_joined:
            return "any"
        # The parts must agree on one type before any is read.
        cells = texts_in(table.head({name: "text"}, HEAD_ROWS), name).distinct()
        return "number" if any("," in cell and is_number(cell) for cell in cells) else "text"

    return {name: role(name) for name in names}


def best_of(direction: Direction) -> BestScore:
    return BestScore(direction.higher_is_better, direction.absolute)


def best_scores(column: Any, name: str, direction: Direction, rows: NDArray[np.uint32] | None = None) -> Numbers:
    """The best value in each cell of the column called `name`, or only in those of `rows`. It is not flipped."""
    title = f"column {name!r}"
    if column_kind(column) != "text":
        # pandas may have read some of the cells as numbers and the others as text.
        with suppress(InputError):
            numbers = as_numbers(column, title)
            return numbers if rows is None else numbers.take(rows)
    cells = as_texts(column, title)
    cells = cells if rows is None else cells.take(rows)
    scores, fault = best_of(direction).of_cells(cells)
    if fault is not None:
        cell = cells.take(np.array([fault], np.uint32)).to_list()[0] or ""
        raise InputError(
            f"{title} must hold numbers, one or several to a cell as in 0.1;.;0.3, but has {cell[:80]!r}. "
            "Correct that cell, or choose another column."
        )
    return Numbers.from_numpy(scores, None, title)
