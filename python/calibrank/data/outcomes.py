"""Outcomes paired with scores: as two columns, or as two named columns of a table of any size."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from calibrank._core import NO_ID, Numbers
from calibrank.base.arguments import check_choice
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_numbers, as_texts, column_kind, library_of
from calibrank.sources.open import open_source
from calibrank.sources.source import Role, Source, show_names


class Sums(Protocol):
    @property
    def n(self) -> int:
        """The rows that had both an outcome and a score."""


S = TypeVar("S", bound=Sums)


def _label_text(label: Any) -> str:
    """A label as a column of labels would spell it: True, 1 and 1.0 are all "1"."""
    return as_texts([label], "event").to_list()[0] or ""


def read_outcomes(column: Any, name: str, event: Any) -> tuple[Numbers, frozenset[str]]:
    """The outcomes as 0 and 1, and the labels that were seen if `event` names the positive one."""
    if event is None:
        try:
            return as_numbers(column, name), frozenset()
        except InputError as error:
            if "must hold numbers" not in str(error) or column_kind(column) != "text":
                raise
            labels = show_names(as_texts(column, name).distinct()[:3])
            raise InputError(f"{name} holds labels ({labels}). Name the positive one with event= (--event).") from error
    codes, labels_seen = as_texts(column, name).factorize()
    if len(labels_seen) > 2:
        row = int((codes == 2).argmax())
        raise InputError(
            f"{name} must have two labels, but row {row} (counting from 0) has a third: {labels_seen[2]!r}, after "
            f"{show_names(labels_seen[:2])}. Recode it, or leave those rows out."
        )
    wanted = _event_among(labels_seen, event)
    is_event = codes == (NO_ID - 1 if wanted is None else labels_seen.index(wanted))
    return Numbers.from_numpy(is_event, codes == NO_ID, name), frozenset(labels_seen)


def _event_among(labels: tuple[str, ...] | frozenset[str], event: Any) -> str | None:
    text = _label_text(event)
    # A file's TRUE and FALSE are read as bool, and a command line can only name them as text.
    spellings = text, {"true": "1", "false": "0"}.get(text.lower()), text.removesuffix(".0")
    return next((spelling for spelling in spellings if spelling in labels), None)


def check_labels(labels: frozenset[str], name: str, event: Any) -> None:
    if event is not None and len(labels) > 2:
        raise InputError(f"{name} must have two labels, but has {show_names(sorted(labels))}. Recode it.")
    if event is not None and labels and _event_among(labels, event) is None:
        raise InputError(f"The event {event!r} is not among the labels of {name}: {show_names(sorted(labels))}.")


@dataclass(slots=True)
class _Part(Generic[S]):
    sums: S
    labels: frozenset[str]


class Outcomes:
    """`y` and the scores, checked as they are read."""

    def __init__(self, y: Any, scores: Any, name: str, data: Any, event: Any, nan_policy: str) -> None:
        self._event, self._omit = event, check_choice(nan_policy, "nan_policy", ("raise", "omit")) == "omit"
        self._titles = ("y", name)
        self._table: Source | None = None
        if data is None and not isinstance(y, np.ndarray) and library_of(y) == library_of(scores) == "dask":
            data, y, scores = y.to_frame("y").assign(**{name: scores}), "y", name
        if data is not None:
            table = open_source(data)
            if not isinstance(y, str) or not isinstance(scores, str):
                raise InputError(f"With data=, y and {name} must be the names of its columns.")
            self._roles: dict[str, Role] = {table.find(y): "any", table.find(scores): "number"}
            self._names = table.find(y), table.find(scores)
            self._titles = (f"column {self._names[0]!r}", f"column {self._names[1]!r}")
            self._table = table
        else:
            self._columns = y, scores

    @property
    def streamed(self) -> bool:
        return self._table is not None and self._table.streamed

    def use_batches_of(self, rows: int) -> None:
        self._table = self._table and self._table.in_batches_of(rows)

    def whole(self, job: Callable[[Numbers, Numbers], S]) -> S:
        """`job` on all rows at once."""
        if self._table is not None:
            columns = self._table.collect(self._roles)
            self._columns, self._table = (columns[self._names[0]], columns[self._names[1]]), None
        return self._checked(_run(job, self._titles, self._event, self._omit, *self._columns))

    def total(self, job: Callable[[Numbers, Numbers], S], merge: Callable[[S, S], S]) -> S:
        """`job` on each batch, merged."""
        if self._table is None or not self.streamed:
            return self.whole(job)
        on_batch = partial(_run_batch, partial(_run, job, self._titles, self._event, self._omit), self._names)
        merged: _Part[S] = self._table.reduce(self._roles, on_batch, partial(_merge, merge))
        return self._checked(merged)

    def _checked(self, part: _Part[S]) -> S:
        check_labels(part.labels, self._titles[0], self._event)
        if not part.sums.n:
            raise InputError(f"No row has both {self._titles[0]} and {self._titles[1]}. Give at least one.")
        return part.sums


def _run(
    job: Callable[[Numbers, Numbers], S], titles: tuple[str, str], event: Any, omit: bool, y: Any, scores: Any
) -> _Part[S]:
    (outcomes, labels), values = read_outcomes(y, titles[0], event), as_numbers(scores, titles[1])
    sums = job(outcomes, values)
    if sums.n < len(values) and not omit:
        refuse_missing(outcomes, values)
    return _Part(sums, labels)


def refuse_missing(*columns: Numbers) -> None:
    firsts = [(row, column.name) for column in columns if (row := column.missing()[0]) is not None]
    if firsts:
        row, name = min(firsts)
        raise InputError(
            f'{name} is missing in row {row} (counting from 0). Fill it in, or pass nan_policy="omit" to leave '
            "such rows out."
        )


def _run_batch(run: Callable[[Any, Any], _Part[S]], names: tuple[str, str], columns: Mapping[str, Any]) -> _Part[S]:
    return run(columns[names[0]], columns[names[1]])


def _merge(merge: Callable[[S, S], S], first: _Part[S], second: _Part[S]) -> _Part[S]:
    return _Part(merge(first.sums, second.sums), first.labels | second.labels)
