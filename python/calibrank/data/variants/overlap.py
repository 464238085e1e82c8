"""How far two tables of variants meet, and whether they can be of one genome build. Nothing is lifted over."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank.base import wording
from calibrank.base.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.variants.rows import Index
    from calibrank.data.variants.scan import Found

LEAST_SHARE_MATCHED = 0.01


@dataclass(frozen=True)
class Overlap:
    """For each variant of the truth, what the score table has at its position. At most one of these is true."""

    found: Found
    matched: NDArray[np.bool_]
    other_allele: NDArray[np.bool_]
    other_base: NDArray[np.bool_]

    @staticmethod
    def of(found: Found, index: Index) -> Overlap:
        sites = index.core.sites()
        matched, agrees, differs = np.zeros((3, len(index)), np.bool_)
        matched[found.variants] = True
        agrees[found.other_alleles] = agrees[sites[found.variants]] = True
        differs[found.other_bases] = True
        agrees = agrees[sites]
        return Overlap(found, matched, agrees & ~matched, differs[sites] & ~agrees)

    @property
    def n_matched(self) -> int:
        return int(np.count_nonzero(self.matched))

    def doubt(self, labelled: NDArray[np.bool_]) -> str | None:
        """Why the builds may differ, if they may. `labelled` are the variants of the truth that are of use."""
        differing, n_rows = int(np.count_nonzero(self.other_base)), self.found.n_rows - self.found.n_without_key
        met = differing + self.n_matched + int(np.count_nonzero(self.other_allele))
        if 2 * differing > met:
            return f"the reference base differs for {differing:,} of the {met:,} variants whose positions meet"
        # Most of ClinVar is unclassified, and a table may hold the one part of it or the other.
        for matched in (self.matched, self.matched[labelled]):
            if np.count_nonzero(matched) >= max(LEAST_SHARE_MATCHED * min(len(matched), n_rows), 1):
                return None
        sizes = f"{wording.count(n_rows, 'scored row')} and {wording.count(len(self.matched), 'variant')} of the truth"
        return f"only {self.n_matched:,} match among {sizes}" if self.n_matched else f"none match among {sizes}"


def best_build(builds: Sequence[Found], index: Index, labelled: NDArray[np.bool_]) -> tuple[Overlap, tuple[str, ...]]:
    """The build that matches most, with a note if there was a choice."""
    best, *others = sorted((Overlap.of(found, index) for found in builds), key=lambda overlap: -overlap.n_matched)
    if doubt := best.doubt(labelled):
        raise InputError(
            f"The scores and the truth may be of different genome builds: {doubt}. Use files of one build (GRCh37 is "
            "hg19, GRCh38 is hg38) with positions counted from 1, or name the right columns with id= (--id)."
        )
    if not others:
        return best, ()
    beaten = wording.listing([f"{other.found.key[1]} matches {other.n_matched:,}" for other in others])
    note = (
        f"The scores have positions for several genome builds. Those in {best.found.key[1]} were used, which match "
        f"{wording.count(best.n_matched, 'variant')} of the truth, where {beaten}."
    )
    return best, (note,)
