"""Finding where a list of genes begins. It may have no header, so a row that could be a gene is never taken for one."""

from __future__ import annotations

from collections.abc import Sequence

from calibrank.sources.files.cells import is_id_heading, is_word, looks_like_id


def header_of_list(rows: Sequence[list[str]], width: int, numeric: list[int]) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the index of the first row of data."""
    index = 0
    if 2 * sum(map(_is_sentence, rows)) <= len(rows):
        while index + 1 < len(rows) and _is_sentence(rows[index]) and not _heads(rows[index], rows[index + 1], width):
            index += 1
    cells, later = rows[index], rows[index + 1 :]
    return (cells, index + 1) if _is_header(cells, later, width, numeric) else (None, index)


def _is_sentence(cells: list[str]) -> bool:
    words = cells[0].split()
    return not any(cells[1:]) and len(words) > 1 and words[1].isalpha() and not words[1].isupper()


def _heads(cells: list[str], following: list[str], width: int) -> bool:
    return width == 1 and is_id_heading(cells[0]) and not is_id_heading(following[0]) and not _is_sentence(following)


def _is_header(cells: list[str], later: Sequence[list[str]], width: int, numeric: list[int]) -> bool:
    # pandas heads an unnamed column "0", and R gives its row names no heading.
    unnamed = cells == ["0"] or (not cells[0] and all(row[0] for row in later))
    if unnamed or any(is_id_heading(cell, strictly=True) for cell in cells):
        return True
    if any(map(looks_like_id, cells)) or not later:
        return False
    over_numbers = len(cells) == width and any(is_word(cells[column]) for column in numeric)
    over_symbols = len("".join(cells)) > 5 and sum(row[0].isupper() for row in later) > 0.9 * len(later)
    return over_numbers or over_symbols or any(map(is_id_heading, cells))
