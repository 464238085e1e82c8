"""No bin, subgroup or step of a curve may describe a handful of rows, directly or as the difference of two others."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

MIN_ROWS = 5


def thinned(cuts: Sequence[int], n: int) -> list[int]:
    """The places of those rising cuts among `n` rows that leave none or enough rows on either side of each."""
    kept, last, least, most = [], 0, MIN_ROWS, n - MIN_ROWS
    for at, cut in enumerate(cuts if n >= MIN_ROWS else ()):
        if (cut >= least or cut == last) and (cut <= most or cut == n):
            kept.append(at)
            last, least = cut, cut + MIN_ROWS
    return kept


def merged(cuts: Sequence[int]) -> list[int]:
    """As `thinned`, for the edges of bins. Bins that merge take in their empty neighbours, whose edges would show
    where the few rows lie."""
    kept, absorbing = [0], False
    for start, stop in pairwise(thinned(cuts, cuts[-1])):
        if stop - start > 1:
            while len(kept) > 1 and cuts[kept[-2]] == cuts[start]:
                kept.pop()
        elif absorbing and cuts[start] == cuts[stop]:
            kept[-1] = stop
            continue
        absorbing = stop - start > 1
        kept.append(stop)
    return kept


def pooled(sizes: Sequence[int], names: Sequence[str], unlabelled: int) -> tuple[list[int], bool]:
    """The subgroups that must be shown as one, smallest first, and whether the rows without a subgroup join them."""
    by_size = sorted((at for at, size in enumerate(sizes) if size), key=lambda at: (sizes[at], names[at]))
    pool, with_unlabelled = [at for at in by_size if sizes[at] < MIN_ROWS], 0 < unlabelled < MIN_ROWS
    if 0 < sum(sizes[at] for at in pool) + unlabelled * with_unlabelled < MIN_ROWS:
        if len(pool) < len(by_size):
            return by_size[: len(pool) + 1], with_unlabelled
        with_unlabelled = True
    return pool, with_unlabelled
