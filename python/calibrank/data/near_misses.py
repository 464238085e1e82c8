"""The ids of a table that come closest to controls that it lacks."""

from __future__ import annotations

from collections.abc import Sequence

from calibrank import _core

_MOST_SOUGHT = 1000


def near_misses(missing: Sequence[str], ids: _core.Texts) -> dict[str, str]:
    """For those of `missing` that have one, the closest of `ids`. The closest pairs come first.

    An id is close if only its punctuation differs, if one of the two holds the other, or if a letter has slipped.
    """
    return {missing[index]: closest for index, closest in _core.near_misses(missing[:_MOST_SOUGHT], ids)}
