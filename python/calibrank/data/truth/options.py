"""The options that say which rows are true."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from calibrank.base.arguments import as_names, check_count
from calibrank.base.errors import InputError
from calibrank.base.options import DATA
from calibrank.data.direction import DirectionOptions


@dataclass(frozen=True, kw_only=True)
class TruthOptions(DirectionOptions):
    """The options of every analysis of scores against a truth."""

    label: str | None = None
    """The column that says whether a row is true: of `truth` if that is given, else of the table."""
    truth: Any = field(default=None, metadata=DATA)
    """A gene set, or a second table: of labels, or of the true items alone."""
    id: str | Sequence[str] | None = None
    """The column or columns that name an item. An item with several rows takes its best score."""
    event: Any = None
    """The label that means true, if the labels are not bool, or 0 and 1."""
    min_stars: int = 1
    """The least review status of a ClinVar record that counts."""
    aliases: Any = field(default=None, metadata=DATA)
    """An HGNC table, to link symbols and ids."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.label is None and self.truth is None:
            raise InputError("Say which rows are true: name a column with label= (--label), or give truth= (--truth).")
        if self.event is not None and self.label is None:
            raise InputError("event= (--event) names a value of the label column. Name that with label= (--label).")
        self._settle(id=as_names(self.id, "id") or None, min_stars=check_count(self.min_stars, "min_stars", 0, 4))
