"""What a benchmark returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from calibrank.base.results import Estimate, Finding, Result
from calibrank.sources.build import decoded

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank.analyses.benchmark.curves import Curves
    from calibrank.base.provenance import Provenance


@dataclass(frozen=True, repr=False, eq=False)
class Benchmark(Result):
    """Several scores against one truth. The three tables are of the kind that was given."""

    metric: str
    """The metric that decides `best` and `contenders`."""
    best: str | None
    """The score that is ahead of each other one beyond chance, if there is one."""
    contenders: tuple[str, ...]
    """The scores that could be the best. Empty if nothing was tested."""
    summary: Any
    """A row for each score and metric."""
    comparisons: Any
    """A row for each pair of scores and metric, on the rows that both score."""
    groups: Any
    """A row for each score and group."""
    scores: tuple[str, ...]
    """By their value of `metric`, highest first."""
    n_groups: int
    counts: Mapping[str, int]
    """What matched the truth and what did not."""
    notes: tuple[str, ...]
    curves: Curves
    truth_sets: Mapping[str, Benchmark]
    """If there are several, the benchmark against each."""
    findings: tuple[Finding, ...]
    provenance: Provenance
    _tables: Mapping[str, pa.Table]

    @property
    def table(self) -> pa.Table:
        """`groups`, as an Arrow table."""
        return self._tables["groups"]

    def rows(self, table: str, metric: str | None = None) -> list[dict[str, Any]]:
        """The rows of "summary" or "comparisons" as dicts: all, or those of one metric."""
        rows: list[dict[str, Any]] = decoded(self._tables[table]).to_pylist()
        return [row for row in rows if metric in (None, row["metric"])]

    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """`summary`, by metric and score."""
        found: dict[str, dict[str, Estimate]] = {}
        for row in self.rows("summary"):
            found.setdefault(row["metric"], {})[row["score"]] = Estimate(row["value"], row["low"], row["high"])
        return found

    def contents(self) -> dict[str, Any]:
        return super().contents() | dict(self._tables)
