"""Scores travel between batches as keys, which only compare within one family of types."""

from __future__ import annotations

from calibrank.base.errors import InputError


def merge_key_types(first: str | None, second: str | None) -> str | None:
    """The type that two batches share. None stands for a batch without scores."""
    if first and second and first != second:
        raise InputError(
            f"The scores are {first} in one part of the table and {second} in another. Cast the column to float64."
        )
    return first or second
