"""How to read the ids of a ranking."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from calibrank._core import Duplicates, IdRules

if TYPE_CHECKING:
    from calibrank.data.genes.controls import Controls

_RULES = {"best": Duplicates.BEST, "mean": Duplicates.MEAN, "error": Duplicates.ERROR, "keep": Duplicates.KEEP}
DUPLICATE_RULES = tuple(_RULES)


def duplicates_rule(name: str) -> Duplicates:
    return _RULES[name]


@dataclass(frozen=True)
class RankingSpec:
    """The column of ids, what to do where one repeats, and the controls to find. It can be pickled."""

    gene: str
    duplicates: str
    controls: Controls

    def id_rules(self, from_file: bool) -> IdRules:
        """In a file, a repeated `NA` means "no id"."""
        return IdRules(self.controls.matcher, _RULES[self.duplicates], from_file)
