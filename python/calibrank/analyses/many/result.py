"""What `many_report` returns. Field names are the keys of the JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import SCREEN_VERDICTS
from calibrank.base.results import Finding, Interval, Result, Verdict
from calibrank.sources.build import arrow_array, arrow_table, decoded

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.base.provenance import Provenance


@dataclass(frozen=True)
class Pair:
    """A set that ranks high or low beyond chance."""

    ranking: str
    gene_set: str
    n_found: int
    auc: float
    auc_interval: Interval
    q_value: float


@dataclass(frozen=True, repr=False)
class ManyValidation(Result):
    """The result of `validate_many`, ready to be reported. Each of `columns` has a row a ranking and a column a set."""

    verdict: Verdict | None
    """With negatives, the worst of the pairs'. Without, there is none, unless no set has a gene in any ranking."""
    rankings: list[str]
    gene_sets: list[str]
    highest: list[Pair]
    lowest: list[Pair]
    findings: list[Finding]
    provenance: Provenance
    _figures: Mapping[str, NDArray[Any]] = field(compare=False)
    """As `columns`, with each verdict as its place in `SCREEN_VERDICTS`."""
    _kept: NDArray[np.bool_] | None = field(compare=False)
    _higher_is_better: NDArray[np.bool_] = field(compare=False)

    @cached_property
    def columns(self) -> Mapping[str, NDArray[Any]]:
        """A pair that is outside the sizes asked for has no figures but its counts, and no verdict."""
        if "verdict" not in self._figures:
            return self._figures
        return {**self._figures, "verdict": np.array([*SCREEN_VERDICTS, None], dtype=object)[self._figures["verdict"]]}

    @cached_property
    def separation(self) -> NDArray[np.float64]:
        """With negatives: each pair's NNMD in the good direction."""
        return np.where(self._higher_is_better[:, None], self._figures["nnmd"], -self._figures["nnmd"])

    @cached_property
    def worst_first(self) -> NDArray[np.intp]:
        """With negatives: the flat places of the pairs, by verdict and then by separation."""
        verdicts = self._figures["verdict"].ravel()
        order = np.lexsort((np.nan_to_num(self.separation.ravel(), nan=-np.inf), verdicts))
        return order[verdicts[order] >= 0]

    @property
    def table(self) -> pa.Table:
        """A row for each pair."""
        return decoded(self.coded_table())

    def coded_table(self) -> pa.Table:
        """As `table`, with its text as dictionaries."""
        import pyarrow as pa

        ranking, gene_set = np.indices((len(self.rankings), len(self.gene_sets)), dtype=np.uint32)
        words = {"ranking": self.rankings, "gene_set": self.gene_sets, "verdict": SCREEN_VERDICTS}

        def column(name: str, values: NDArray[Any]) -> pa.Array:
            flat = arrow_array(values.ravel() if self._kept is None else values[self._kept])
            return pa.DictionaryArray.from_arrays(flat, arrow_array(words[name]), safe=False) if name in words else flat

        columns = {"ranking": ranking, "gene_set": gene_set, **self._figures}
        return arrow_table({name: column(name, values) for name, values in columns.items()})

    def contents(self) -> dict[str, Any]:
        return super().contents() | {"pairs": self.table}
