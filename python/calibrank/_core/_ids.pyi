from collections.abc import Sequence
from typing import ClassVar, Self, final

import numpy as np
from numpy.typing import NDArray

from ._arrays import _Rows
from ._columns import Numbers, Texts

NO_ID: int

NO_ID_MARKS: list[str]

@final
class Duplicates:
    """What becomes of a gene that has several scored rows."""

    BEST: ClassVar[Duplicates]
    MEAN: ClassVar[Duplicates]
    ERROR: ClassVar[Duplicates]
    KEEP: ClassVar[Duplicates]

@final
class Matcher:
    """Controls and their other names. `owners` gives each other name's control and tier."""

    def __new__(cls, controls: Texts, other_names: Texts, owners: Sequence[tuple[int, int]]) -> Self: ...
    def candidates(self, ids: Texts) -> _Rows:
        """The rows that could be a control under some spelling."""

    def resolve(self, ids: Texts, marks_are_missing: bool) -> NDArray[np.int64]:
        """The row that each control matches, or -1. Of rows with the very same id, the first is taken."""

@final
class IdRules:
    """How to read a column of ids. With `marks_are_missing`, a repeated `NA` means "no id"."""

    def __new__(cls, matcher: Matcher, duplicates: Duplicates, marks_are_missing: bool) -> Self: ...

@final
class PartialScores:
    """An entry may stand for `n_rows` rows. For a mean, their sum is `n_rows * scores + remainders`."""

    def __new__(cls, scores: Numbers, n_rows: Numbers | None = None, remainders: Numbers | None = None) -> Self: ...
    @staticmethod
    def joined(parts: Sequence[PartialScores]) -> PartialScores: ...
    @property
    def scores(self) -> Numbers: ...
    @property
    def n_rows(self) -> Numbers | None: ...
    @property
    def remainders(self) -> Numbers | None: ...
    @property
    def higher_is_better(self) -> bool: ...
    def best_of_items(self, items: NDArray[np.uint32], n_items: int) -> Numbers: ...
    def finish(self) -> FinishedScores: ...

@final
class FinishedScores:
    @property
    def order(self) -> Numbers:
        """The scores, or a column that ranks as they do if floats cannot hold them."""

    @property
    def shown(self) -> Numbers | None:
        """The scores, if `order` is not."""

    @property
    def n_rows(self) -> _Rows | None:
        """The scored rows of each entry, if any has several."""

    @property
    def n_repeats(self) -> int: ...

@final
class Condensed:
    @property
    def ids(self) -> Texts: ...
    @property
    def columns(self) -> list[PartialScores]: ...

@final
class GeneIndex:
    """A column of ids, scanned for repeats and controls. Genes are numbered as they first appear."""

    def __new__(cls, ids: Texts, rules: IdRules) -> Self: ...
    @property
    def n_genes(self) -> int: ...
    @property
    def has_unexpected_repeats(self) -> bool:
        """Whether a possible control repeats under `Duplicates.KEEP`."""

    def matches(self) -> _Rows:
        """The gene that each control matches, or `NO_ID`."""

    def candidates(self) -> _Rows:
        """The genes that could be a control."""

    def date_like(self) -> Texts:
        """The ids that a spreadsheet has spoilt."""

    def gene_of_row(self) -> _Rows | None:
        """None if each row is a gene."""

    def ids(self, genes: _Rows) -> Texts: ...
    def collapse(self, column: PartialScores, rule: Duplicates) -> PartialScores:
        """The column with one entry for each gene."""

def condense(
    ids: Texts, columns: Sequence[tuple[PartialScores, Duplicates]], marks_are_missing: bool, thorough: bool
) -> Condensed | None:
    """The same genes in far fewer entries, if that is cheap. With `thorough`, also if it only halves them."""

def joined_texts(parts: Sequence[Texts]) -> Texts: ...
def coded_texts(codes: Numbers, entries: Texts) -> Texts:
    """A column whose rows are places in `entries`. A code that is missing or out of range has no text."""

def loose_forms(ids: Texts) -> list[str]:
    """Each id in lower case, without an Ensembl version or a DepMap suffix."""
