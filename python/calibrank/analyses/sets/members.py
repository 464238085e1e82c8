"""The genes of a matrix that each set has."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank._core import Duplicates, GeneIndex, IdRules
from calibrank.base.errors import InputError
from calibrank.data.genes.sets import GeneSet

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.genes.controls import Controls
    from calibrank.sources.matrix.matrix import Matrix


@dataclass(frozen=True)
class Matches:
    """The sets in terms of a matrix's columns."""

    high: Members
    low: Members | None
    """The genes that are marked as low, if any is."""
    absent: NDArray[np.intp]
    """The controls that the matrix lacks."""
    n_columns: int
    gene_of_column: NDArray[np.uint32] | None
    """None if each column is a gene."""

    @classmethod
    def of(cls, matrix: Matrix, controls: Controls, n_sets: int, duplicates: str) -> Matches:
        """If the controls have twice `n_sets` sources, they are the two of `split_by_mark`."""
        matched, gene_of_column = _match_columns(matrix, controls, duplicates)
        members = Members.of(controls, matched)
        high, low = members.halves() if len(members.ends) > n_sets else (members, None)
        return cls(high, low, np.flatnonzero(matched < 0), matrix.shape[1], gene_of_column)

    @property
    def n_genes(self) -> int:
        return self.n_columns if self.gene_of_column is None else int(self.gene_of_column.max()) + 1

    @property
    def n_listed(self) -> NDArray[np.int64]:
        return self.high.n_listed.astype(np.int64) + (0 if self.low is None else self.low.n_listed)

    @property
    def n_found(self) -> NDArray[np.int64]:
        return self.high.n_found + (0 if self.low is None else self.low.n_found)


def _match_columns(
    matrix: Matrix, controls: Controls, duplicates: str
) -> tuple[NDArray[np.int64], NDArray[np.uint32] | None]:
    """The first column of each control's gene, or -1. And, if a name repeats, the number of each column's gene."""
    ids, from_file = matrix.column_names, bool(matrix.inputs)
    index = GeneIndex(ids, IdRules(controls.matcher, Duplicates.BEST, from_file))
    matched, genes = index.matches().view(np.int32).astype(np.int64), index.gene_of_row()
    if genes is None:
        return matched, None
    matched = np.append(np.unique(genes, return_index=True)[1], -1)[matched]
    if duplicates in ("best", "mean"):
        return matched, genes
    # With "keep" each column is ranked as a gene, so only a member of a set is in doubt.
    suspects = np.arange(len(ids)) if duplicates == "error" else matched[matched >= 0]
    if len(repeated := suspects[np.bincount(genes)[genes[suspects]] > 1]):
        first, second = np.flatnonzero(genes == genes[repeated[0]])[:2]
        raise InputError(
            f"Gene {ids.to_list()[first]!r} is listed twice, in places {first} and {second} (counting from 0). "
            'Remove the repeats, or set duplicates to "best" or "mean".'
        )
    return matched, None


@dataclass(frozen=True)
class Members:
    genes: NDArray[np.uint32]
    """One set after another, each in the order in which it lists them."""
    ends: NDArray[np.uint32]
    n_listed: NDArray[np.uint32]

    @classmethod
    def of(cls, controls: Controls, gene_of_control: NDArray[np.int64]) -> Members:
        """`gene_of_control` is -1 for a control that the matrix lacks."""
        genes, ends = gene_of_control[controls.codes], np.array(controls.ends, dtype=np.int64)
        found = genes >= 0
        n_missing = _sums(~found, ends)
        if np.bincount(gene_of_control + 1)[1:].max(initial=0) > 1:
            # Two spellings of one gene in a set count once.
            sets = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
            is_first = np.zeros_like(found)
            is_first[np.unique(sets << 32 | genes + 1, return_index=True)[1]] = True
            found &= is_first
        n_found = _sums(found, ends)
        return cls(*(array.astype(np.uint32) for array in (genes[found], np.cumsum(n_found), n_found + n_missing)))

    @property
    def n_found(self) -> NDArray[np.int64]:
        return np.diff(self.ends, prepend=np.uint32(0)).astype(np.int64)

    def halves(self) -> tuple[Members, Members]:
        middle = len(self.ends) // 2
        cut = self.ends[middle - 1]
        return (
            Members(self.genes[:cut], self.ends[:middle], self.n_listed[:middle]),
            Members(self.genes[cut:], self.ends[middle:] - cut, self.n_listed[middle:]),
        )


def _sums(flags: NDArray[np.bool_], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    before: NDArray[np.int64] = np.searchsorted(np.flatnonzero(flags), np.append(0, ends))
    return np.diff(before).astype(np.int64)


def has_marks(sets: GeneSet) -> bool:
    """Whether a gene is written as UCell's `GENE+` or `GENE-`."""
    text = "\n".join(map("\n".join, sets.sources.values())) + "\n"
    return "-\n" in text or "+\n" in text


def split_by_mark(sets: GeneSet) -> list[GeneSet]:
    """The genes that should be high and those that should be low, without their marks."""
    high = {name: [id.removesuffix("+") for id in ids if id[-1] != "-"] for name, ids in sets.sources.items()}
    low = {name: [id[:-1] for id in ids if id[-1] == "-"] for name, ids in sets.sources.items()}
    return [GeneSet(part, other_ids=sets.other_ids, inputs=sets.inputs) for part in (high, low)]
