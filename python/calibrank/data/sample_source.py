"""Where a metric's `Sample` comes from: bare columns, or named columns of a table of any size."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Protocol, TypeVar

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
_Batch = tuple[Sample, list[Numbers], frozenset[str]]
"""The sample, any further scores, and the labels that were seen."""


class _Reader:
    """Makes a sample of a batch. It holds no data, so that it can be sent to a worker."""

    __slots__ = ("event", "names", "omit", "scores", "titles")

    def __init__(self, names: Mapping[str, str] | None, scores: tuple[str, ...], event: Any, omit: bool) -> None:
        """`names` has the column of a table for each argument; it is None if the columns were given themselves."""
        self.names, self.scores, self.event, self.omit = names, scores, event, omit
        self.titles = {argument: f"column {name!r}" for argument, name in names.items()} if names else {}

    def title(self, argument: str) -> str:
        return self.titles.get(argument, argument)

    def read(self, columns: Mapping[str, Any]) -> _Batch:
        if self.names is not None:
            columns = {argument: columns[name] for argument, name in self.names.items()}
        title = self.titles.get
        outcome, labels = read_outcomes(columns["y"], title("y", "y"), self.event)
        score, *others = [as_numbers(columns[name], title(name, name)) for name in self.scores]
        weight = as_numbers(columns[_WEIGHT], self.title(_WEIGHT)) if _WEIGHT in columns else None
        cluster = read_clusters(columns[_CLUSTER], self.title(_CLUSTER), len(outcome)) if _CLUSTER in columns else None
        return Sample(outcome, score, weight, cluster), others, labels

    def apply(self, job: Callable[..., S], sample: Sample, others: list[Numbers]) -> S:
        sums = job(sample, *others)
        if not self.omit and sums.n < len(sample.score):
            _refuse_missing(sample.outcome, sample.score, *others)
        return sums

    def run(self, job: Callable[..., S], columns: Mapping[str, Any]) -> tuple[S, frozenset[str]]:
        sample, others, labels = self.read(columns)
        return self.apply(job, sample, others), labels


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
        self._whole: _Batch | None = None
        names = None
        if data is None and type(y) is not np.ndarray and {*map(library_of, given.values())} == {"dask"}:
            data, given = given, {argument: argument for argument in given}
        if data is not None:
            self._table = open_source(data)
            if wrong := [argument for argument, name in given.items() if not isinstance(name, str)]:
                raise InputError(f"With data=, give the names of its columns for {' and '.join(wrong)}.")
            names = {argument: self._table.find(name) for argument, name in given.items()}
            roles: dict[str, Role] = {"y": outcome_role(event), _CLUSTER: "text"}
            self._roles = {name: roles.get(argument, "number") for argument, name in reversed(names.items())}
        elif len(given) > 2 or type(y) is not np.ndarray:
            refuse_misaligned(given)
        self._reader = _Reader(names, tuple(scores), event, omit)

    @property
    def streamed(self) -> bool:
        """Whether `reduce` takes the rows in several batches. If not, `whole` costs no more."""
        return self._table is not None and self._table.streamed and _CLUSTER not in self._reader.titles

    def use_batches_of(self, rows: int) -> None:
        self._table = self._table and self._table.in_batches_of(rows)

    def whole(self, job: Callable[..., S]) -> S:
        """`job` on all rows at once."""
        if self._whole is None:
            columns = self._columns if self._table is None else self._table.collect(self._roles)
            self._whole, self._table = self._reader.read(columns), None
        sample, others, labels = self._whole
        return self._checked(self._reader.apply(job, sample, others), labels)

    def reduce(self, job: Callable[..., S], merge: Callable[[S, S], S]) -> S:
        """`job` on each batch, merged. A cluster may have rows anywhere, so with clusters there is one batch."""
        if self._table is None or not self.streamed:
            return self.whole(job)
        run: Callable[[dict[str, Any]], tuple[S, frozenset[str]]] = partial(self._reader.run, job)
        merged: tuple[S, frozenset[str]] = self._table.reduce(self._roles, run, partial(_merge, merge))
        sums: S = merged[0]
        return self._checked(sums, merged[1])

    def _checked(self, sums: S, labels: frozenset[str]) -> S:
        reader = self._reader
        if labels:
            check_labels(labels, reader.title("y"), reader.event)
        if not sums.n:
            *firsts, last = map(reader.title, ("y", *reader.scores))
            every = "both" if len(firsts) == 1 else "all of"
            raise InputError(f"No row has {every} {', '.join(firsts)} and {last}. Give at least one.")
        if sums.total < 1:
            check_total(sums.total, reader.title(_WEIGHT))
        return sums


def _refuse_missing(*columns: Numbers) -> None:
    firsts = [(row, column.name) for column in columns if (row := column.missing()[0]) is not None]
    if firsts:
        row, name = min(firsts)
        raise InputError(
            f'{name} is missing in row {row} (counting from 0). Fill it in, or pass nan_policy="omit" to leave '
            "such rows out."
        )


def _merge(
    merge: Callable[[S, S], S], first: tuple[S, frozenset[str]], second: tuple[S, frozenset[str]]
) -> tuple[S, frozenset[str]]:
    return merge(first[0], second[0]), first[1] | second[1]
