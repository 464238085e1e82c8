"""What `score_sets` returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.sets.groups import GroupFigures, compare_groups, in_order_of, transposed
from calibrank.base.errors import require
from calibrank.base.provenance import Provenance
from calibrank.base.results import Finding, Result
from calibrank.sources.build import arrow_array, arrow_table, decoded
from calibrank.sources.columns import library_of
from calibrank.sources.matrix.matrix import as_pandas, find_annotation

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.sources.source import Source

_SCORES_PER_BATCH = 1 << 23


@dataclass(frozen=True)
class SetCoverage:
    gene_set: str
    n_listed: int
    n_found: int
    mean: float
    """Over the samples that have a score."""
    n_unscored: int
    """The samples whose score is NaN."""


@dataclass(frozen=True, repr=False, eq=False)
class SetScores(Result):
    """A score for each sample and gene set. Reports summarise the scores; `values` has them all."""

    method: str
    sets: list[str]
    n_samples: int
    n_genes: int
    findings: list[Finding]
    provenance: Provenance
    _values: NDArray[np.float32]
    _samples: Sequence[Any]
    _n_listed: NDArray[np.int64]
    _n_found: NDArray[np.int64]
    _annotations: Source | None = None
    _like: Callable[[pa.Table], Any] = decoded
    _groups: GroupFigures | None = None

    @property
    def values(self) -> NDArray[np.float32]:
        """A row for each of `samples` and a column for each of `sets`."""
        return self._values

    @cached_property
    def samples(self) -> list[Any]:
        """The names of the rows, or their numbers if they have none."""
        return self._samples if isinstance(self._samples, list) else list(self._samples)

    @property
    def annotations(self) -> Source | None:
        """What else the input says of each sample."""
        return self._annotations

    @property
    def groups(self) -> GroupFigures | None:
        """The figures of the groups that the option `by` named."""
        return self._groups

    @cached_property
    def coverage(self) -> list[SetCoverage]:
        """How much of each set the matrix has."""
        sums, unscored = np.zeros(len(self.sets)), np.zeros(len(self.sets), np.int64)
        for rows in self._runs():
            missing = np.isnan(self._values[rows])
            sums += np.where(missing, 0, self._values[rows]).sum(axis=0, dtype=np.float64)
            unscored += np.count_nonzero(missing, axis=0)
        with np.errstate(invalid="ignore"):
            columns = self._n_listed, self._n_found, sums / (self.n_samples - unscored), unscored
        return [SetCoverage(*row) for row in zip(self.sets, *(column.tolist() for column in columns), strict=True)]

    def to_pandas(self) -> Any:
        """The scores with the samples as the index, as AnnData's `obsm` takes them."""
        pandas = require("pandas", "to_pandas")
        return pandas.DataFrame(self._values, index=self._samples, columns=self.sets)

    def by(self, labels: Any) -> Any:
        """A table with a row for each group and set: `n`, the `mean` score, and the `auc` against the other samples.

        `labels` has one for each sample, or is the name of a column of `obs`.
        """
        like = as_pandas if self._like is decoded and library_of(labels) == "pandas" else self._like
        return like(self.group_figures(labels).table(self.sets))

    def group_figures(self, labels: Any) -> GroupFigures:
        """As `by`, with each figure as an array."""
        if isinstance(labels, str):
            source, name = find_annotation(self._annotations, labels)
            return compare_groups(self._values, source.collect({name: "text"})[name])
        return compare_groups(self._values, in_order_of(self._samples, labels))

    def _runs(self) -> list[slice]:
        step = max(_SCORES_PER_BATCH // len(self.sets), 1)
        return [slice(start, start + step) for start in range(0, self.n_samples, step)]

    def batches(self) -> Iterator[pa.Table]:
        """`table`, some rows at a time."""
        key = next(name for count in range(len(self.sets) + 1) if (name := "sample" + "_" * count) not in self.sets)
        for rows in self._runs():
            samples = arrow_array(list(map(str, self._samples[rows])))
            yield arrow_table({key: samples, **dict(zip(self.sets, transposed(self._values[rows]), strict=True))})

    @property
    def table(self) -> pa.Table:
        """The column `sample`, and a column for each set."""
        import pyarrow as pa

        return pa.concat_tables(self.batches())

    def contents(self) -> dict[str, Any]:
        groups = None if self._groups is None else self._groups.table(self.sets)
        return super().contents() | {"coverage": self.coverage, "groups": groups}

    def __getstate__(self) -> dict[str, Any]:
        # These two may hold the caller's whole table.
        return vars(self) | {"_annotations": None, "_like": decoded}
