"""The options of `score_sets`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from calibrank.base.arguments import check_choice, check_count, check_flag
from calibrank.base.errors import InputError
from calibrank.base.options import DATA, Options

Method = Literal["aucell", "ucell", "auc"]
METHODS = ("aucell", "ucell", "auc")


@dataclass(frozen=True, kw_only=True)
class SetOptions(Options):
    method: Method = "aucell"
    max_rank: int | None = None
    """The rank from which a gene adds nothing. By default 5% of the genes for AUCell, and 1,500 for UCell."""
    genes: Any = field(default=None, metadata=DATA)
    """The name of each column of an array, or the column of AnnData's `var` that has them."""
    gene: str | None = None
    """The column of a table, or of `var`, that names the genes."""
    layer: str | None = None
    """A layer of the AnnData to use in place of X, or "raw"."""
    by: str | None = None
    """A column of `obs`, or of the table, by which the report compares the samples."""
    higher_is_better: bool = True
    duplicates: Literal["best", "mean", "error", "keep"] = "best"
    aliases: Any = field(default=None, metadata=DATA)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self.method, "method", METHODS)
        check_choice(self.duplicates, "duplicates", ("best", "mean", "error", "keep"))
        self._settle(higher_is_better=check_flag(self.higher_is_better, "higher_is_better"))
        if self.max_rank is not None:
            if self.method == "auc":
                raise InputError('The method "auc" uses every rank. Leave out max_rank, or use "aucell" or "ucell".')
            self._settle(max_rank=check_count(self.max_rank, "max_rank", 2, 2**29))
        if self.by is not None and not isinstance(self.by, str):
            raise InputError("by must be the name of a column. For labels of your own, call .by(labels) on the result.")
