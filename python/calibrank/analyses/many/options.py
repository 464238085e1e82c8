"""The options of `validate_many`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from calibrank.base.arguments import as_names, check_choice, check_count, check_fraction
from calibrank.base.errors import InputError
from calibrank.base.options import DATA
from calibrank.data.cutoffs import parse_cutoffs
from calibrank.data.direction import DirectionOptions
from calibrank.data.rankings.spec import DUPLICATE_RULES

_MOST_GENES = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class ManyOptions(DirectionOptions):
    gene: str | None = None
    """The column of ids, if it is not evident. For AnnData, a column of `var`."""
    scores: Sequence[str] | None = None
    """The rankings of a wide table or a matrix. By default, all."""
    score: str | None = None
    by: str | None = None
    """In a long table, the column that names each row's ranking."""
    genes: Any = field(default=None, metadata=DATA)
    """The name of each column of an array."""
    layer: str | None = None
    """The layer of AnnData to read, in place of `X`."""
    k: int | str | Iterable[int | str] = ("10%",)
    duplicates: str = "best"
    aliases: Any = field(default=None, metadata=DATA)
    negative: Any = field(default=None, metadata=DATA)
    """Negative controls. Each set is then also compared with them, and each pair gets a verdict."""
    min_separation: float = 1.25
    """The NNMD, in the good direction, that a pass needs."""
    min_size: int = 1
    """Pairs in which fewer of the set's genes are found are left out. At 1, all are kept."""
    max_size: int | None = None
    confidence: float = 0.95
    """The level of the report's intervals."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scores is not None and (self.by is not None or self.score is not None):
            raise InputError("Give scores for a wide table, or score and by for a long one, but not both.")
        if self.by is not None and (self.genes is not None or self.layer is not None):
            raise InputError("by is for a long table, and genes and layer are for a matrix. Give one or the other.")
        separation = self.min_separation
        if isinstance(separation, bool) or not isinstance(separation, Real) or not 0 <= float(separation) < math.inf:
            raise InputError(
                f"min_separation must be a number from 0 up, not {separation!r}. It is a size: higher_is_better "
                "(--lower-is-better) gives the direction."
            )
        min_size = check_count(self.min_size, "min_size", 0, _MOST_GENES)
        self._settle(
            scores=None if self.scores is None else as_names(self.scores, "scores"),
            k=list(dict(parse_cutoffs(self.k))),
            duplicates=check_choice(self.duplicates, "duplicates", DUPLICATE_RULES),
            min_separation=float(separation),
            min_size=min_size,
            max_size=None if self.max_size is None else check_count(self.max_size, "max_size", min_size, _MOST_GENES),
            confidence=check_fraction(self.confidence, "confidence", inclusive=False),
        )

    @property
    def wanted(self) -> list[str] | None:
        """The scores that were named, either way."""
        return None if self.scores is None and self.score is None else as_names(self.scores or self.score, "scores")
