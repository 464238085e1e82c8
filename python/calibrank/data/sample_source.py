"""Where a metric's `Sample` comes from: bare columns, or named columns of a table of any size."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from calibrank._core import Numbers
from calibrank.base.arguments import check_choice
from calibrank.base.errors import InputError
from calibrank.data.outcomes import check_labels, one_event, outcome_role, read_outcomes
from calibrank.data.sample import Sample, check_total, read_clusters
from calibrank.sources.columns import as_numbers, library_of, refuse_misaligned
from calibrank.sources.open import open_source
from calibrank.sources.source import Role, Source

_WEIGHT, _CLUSTER = "sample_weight", "cluster"


class Sums(Protocol):
    @property
    def n(self) -> int:
        """The rows that had an outcome and every score."""

    @property
    def total(self) -> float:
        """Their weight."""


S = TypeVar("S", bound=Sums)


class _Part(NamedTuple, Generic[S]):
    sums: S
    labels: frozenset[str]


class _Reader(NamedTuple):
    """Makes a sample of a batch. It holds no data, so that it can be sent to a worker."""

    names: Mapping[str, str] | None
    """For each argument the column of a table; None if the columns were given themselves."""
    scores: tuple[str, ...]
    event: Any
    omit: bool

    def title(self, argument: str) -> str:
        return argument if self.names is None else f"column {self.names[argument]!r}"

    def run(self, job: Callable[..., S], columns: Mapping[str, Any]) -> _Part[S]:
        if self.names is not None:
            columns = {argument: columns[name] for argument, name in self.names.items()}
        outcome, labels = read_outcomes(columns["y"], self.title("y"), self.event)
        score, *others = [as_numbers(columns[name], self.title(name)) for name in self.scores]
        weight = as_numbers(columns[_WEIGHT], self.title(_WEIGHT)) if _WEIGHT in columns else None
        cluster = None
        if _CLUSTER in columns:
            cluster = read_clusters(columns[_CLUSTER], self.title(_CLUSTER))
            if (rows := len(columns[_CLUSTER])) != len(outcome):
                raise InputError(f"y has {len(outcome)} rows and cluster has {rows}. They must have the same length.")
        sums = job(Sample(outcome, score, weight, cluster), *others)
        if sums.n < len(score) and not self.omit:
            _refuse_missing(outcome, score, *others)
        return _Part(sums, labels)


class SampleSource:
    """The arguments that the metrics share, checked as their rows are read.

    A job gets a `Sample` with the first of `scores`, and then any others.
    """

    def __init__(
        self,
        y: Any,
        scores: Mapping[str, Any],
        data: Any,
        event: Any,
        pos_label: Any,
        sample_weight: Any,
        nan_policy: str,
        cluster: Any = None,
    ) -> None:
        omit = check_choice(nan_policy, "nan_policy", ("raise", "omit")) == "omit"
        event = event if pos_label is None else one_event(event, pos_label)
        self._columns = given = {"y": y, **scores}
        if sample_weight is not None:
            given[_WEIGHT] = sample_weight
        if cluster is not None:
            given[_CLUSTER] = cluster
        self._table: Source | None = None
        names = None
        if data is None and type(y) is not np.ndarray and {*map(library_of, given.values())} == {"dask"}:
            data, given = given, {argument: argument for argument in given}
        if data is not None:
            self._table = open_source(data)
            if wrong := [argument for argument, name in given.items() if not isinstance(name, str)]:
                raise InputError(f"With data=, {' and '.join(wrong)} must be given as the names of its columns.")
            names = {argument: self._table.find(name) for argument, name in given.items()}
            roles: dict[str, Role] = {"y": outcome_role(event), _CLUSTER: "text"}
            self._roles = {name: roles.get(argument, "number") for argument, name in reversed(names.items())}
        elif type(y) is not np.ndarray or len(given) > 2:
            refuse_misaligned(given)
        self._reader = _Reader(names, tuple(scores), event, omit)

    @property
    def streamed(self) -> bool:
        """Whether `reduce` takes the rows in several batches. If not, `whole` costs no more."""
        return self._table is not None and self._table.streamed

    def use_batches_of(self, rows: int) -> None:
        self._table = self._table and self._table.in_batches_of(rows)

    def whole(self, job: Callable[..., S]) -> S:
        """`job` on all rows at once."""
        if self._table is not None:
            self._columns, self._table = self._table.collect(self._roles), None
        return self._checked(self._reader.run(job, self._columns))

    def reduce(self, job: Callable[..., S], merge: Callable[[S, S], S]) -> S:
        """`job` on each batch, merged."""
        if self._table is None or not self._table.streamed:
            return self.whole(job)
        merged: _Part[S] = self._table.reduce(self._roles, partial(self._reader.run, job), partial(_merge, merge))
        return self._checked(merged)

    def _checked(self, part: _Part[S]) -> S:
        reader = self._reader
        if part.labels:
            check_labels(part.labels, reader.title("y"), reader.event)
        if not part.sums.n:
            scores = " and ".join(map(reader.title, reader.scores))
            raise InputError(f"No row has both {reader.title('y')} and {scores}. Give at least one.")
        if part.sums.total < 1:
            check_total(part.sums.total, reader.title(_WEIGHT))
        return part.sums


def _refuse_missing(*columns: Numbers) -> None:
    firsts = [(row, column.name) for column in columns if (row := column.missing()[0]) is not None]
    if firsts:
        row, name = min(firsts)
        raise InputError(
            f'{name} is missing in row {row} (counting from 0). Fill it in, or pass nan_policy="omit" to leave '
            "such rows out."
        )


def _merge(merge: Callable[[S, S], S], first: _Part[S], second: _Part[S]) -> _Part[S]:
    return _Part(merge(first.sums, second.sums), first.labels | second.labels)
