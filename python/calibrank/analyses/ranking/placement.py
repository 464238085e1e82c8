"""Where the controls stand in a ranking.

It takes two passes over the rows: a survey that finds the controls and their scores, then a count of the rows below
each of those scores. The results of both add across batches, so a table in memory, a stream and a cluster all run
this same code.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank._core import Numbers, Standings, Texts
from calibrank.base.errors import InputError
from calibrank.data.score_keys import merge_key_types
from calibrank.sources.columns import as_numbers, numbers_in, texts_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.genes.controls import Controls
    from calibrank.sources.source import Role, Source

TOP = 100
"""The size of the list that people read: the findings on ties and layers, and the sensitivity, look at it."""

DUPLICATE_RULES = ("best", "mean", "error", "keep")
_EXAMPLES = 20


@dataclass(frozen=True)
class Reading:
    """How to read a table as a ranking."""

    gene: str
    higher_is_better: bool
    duplicates: str
    from_file: bool
    controls: Controls


@dataclass(frozen=True)
class Survey:
    """What the first pass learns. Candidates are the genes that could be a control under some spelling."""

    n_rows: int
    n_unscored: int
    n_ranked: int
    candidates: list[str | None]
    scores: NDArray[np.float64]
    """Of each candidate; NaN if it has none."""
    keys: NDArray[np.int64]
    """Of each candidate that has a score."""
    key_type: str | None
    best_keys: NDArray[np.int64]
    tie_keys: NDArray[np.int64]
    n_date_like: int
    date_like: list[str]
    examples: list[str]

    def merge(self, other: Survey) -> Survey:
        return Survey(
            self.n_rows + other.n_rows,
            self.n_unscored + other.n_unscored,
            self.n_ranked + other.n_ranked,
            self.candidates + other.candidates,
            np.concatenate([self.scores, other.scores]),
            np.concatenate([self.keys, other.keys]),
            merge_key_types(self.key_type, other.key_type),
            np.sort(np.concatenate([self.best_keys, other.best_keys]))[::-1][:TOP],
            np.union1d(self.tie_keys, other.tie_keys),
            self.n_date_like + other.n_date_like,
            sorted({*self.date_like, *other.date_like})[:_EXAMPLES],
            self.examples or other.examples,
        )


class Batch:
    """Rows in memory whose ids have been scanned. Any of their numeric columns can then be ranked."""

    def __init__(self, ids: Texts, reading: Reading) -> None:
        self.ids, self.reading = ids, reading
        find_repeats = reading.duplicates != "keep"
        rows, self._date_like, self.groups = reading.controls.matcher.scan(ids, find_repeats, reading.from_file)
        self.candidates = ids.take(rows)
        self.candidate_genes = rows if self.groups is None else self.groups.genes_of(rows)

    def checked(self, column: Numbers) -> Numbers:
        """A column of scores, turned the right way up. Under `duplicates="error"`, no gene may have two."""
        if len(column) != len(self.ids):
            raise InputError(f"{column.name} has {len(column):,} rows, but there are {len(self.ids):,} gene ids.")
        if self.groups is not None and self.reading.duplicates == "error":
            rows = np.flatnonzero(~np.isnan(column.to_numpy())).astype(np.uint32)
            refuse_repeated_genes(self.ids, rows, self.groups.genes_of(rows))
        return column.oriented(self.reading.higher_is_better)

    def per_gene(self, column: Numbers) -> Numbers:
        """A column of scores with one value a gene."""
        column = self.checked(column)
        return column if self.groups is None else self.groups.collapse(column, self.reading.duplicates == "mean")

    def mean_per_gene(self, column: Numbers) -> Numbers:
        return column if self.groups is None else self.groups.collapse(column, True)

    def survey(self, column: Numbers, genes: Numbers, *, whole_table: bool) -> Survey:
        """The first pass. `genes` is `column` with one value a gene."""
        n_ranked, best_keys, tie_keys = _core.survey_scores(genes, TOP, whole_table)
        n_rows, found = len(self.ids), genes.take(self.candidate_genes)
        return Survey(
            n_rows,
            n_rows - n_ranked if self.groups is None else column.missing()[1],
            n_ranked,
            self.candidates.to_list(),
            found.to_numpy(),
            found.present_keys(),
            genes.key_type if n_ranked else None,
            best_keys,
            tie_keys,
            len(self._date_like),
            sorted(self.ids.take(self._date_like).distinct())[:_EXAMPLES] if len(self._date_like) else [],
            list(filter(None, self.ids.take(np.arange(min(n_rows, _EXAMPLES), dtype=np.uint32)).to_list())),
        )

    def place(self, column: Numbers) -> Placement:
        """Both passes, when this batch is the whole table."""
        genes = self.per_gene(column)
        return Placement(self.survey(column, genes, whole_table=True), partial(_count, genes), self.reading)


def refuse_repeated_genes(ids: Texts, rows: NDArray[np.uint32], genes: NDArray[np.uint32]) -> None:
    """Raise if two of these rows have the same gene."""
    repeats = np.ones(len(rows), dtype=np.bool_)
    repeats[np.unique(genes, return_index=True)[1]] = False
    if repeats.any():
        second = int(repeats.argmax())
        pair = rows[[int((genes == genes[second]).argmax()), second]]
        raise InputError(
            f"Gene {ids.take(pair).to_list()[0]!r} has a score in rows {pair[0]} and {pair[1]} (counting from 0). "
            'Remove the repeats, or set duplicates to "best" or "mean".'
        )


@dataclass(frozen=True)
class Counts:
    """What the second pass learns."""

    slots: NDArray[np.uint64]
    all_scores: Any
    """For a small ranking, whose tie correction is exact: its column, or the keys of some batches. Else None."""

    def merge(self, other: Counts) -> Counts:
        both = None if self.all_scores is None else np.concatenate([self.all_scores, other.all_scores])
        return Counts(self.slots + other.slots, both)


def _count(genes: Numbers, rungs: NDArray[np.int64], small: bool) -> Counts:
    return Counts(_core.count_slots(genes, rungs), genes if small else None)


class Placement:
    """The standing of every control. Arrays are indexed by control, and hold -1 or NaN for one that was not found."""

    def __init__(self, survey: Survey, count: Callable[[NDArray[np.int64], bool], Counts], reading: Reading) -> None:
        self.survey, self.controls = survey, reading.controls
        small = survey.n_ranked <= _core.EXACT_TIE_ROWS
        rungs, inverse = _core.rungs_of(survey.keys if small else np.r_[survey.keys, survey.tie_keys])
        counts = count(rungs, small)
        if counts.slots[:-1].sum() != survey.n_ranked:
            raise InputError("The table changed while it was being read. Run again when nothing is writing to it.")
        self.slots = counts.slots
        self.standings = Standings(counts.slots, as_numbers(counts.all_scores, "the scores") if small else None)

        # A last entry serves the index -1, which stands for "no candidate".
        candidate_rungs = np.full(len(survey.candidates) + 1, -1)
        candidate_rungs[:-1][~np.isnan(survey.scores)] = inverse[: len(survey.keys)]
        self.candidate = self._match(reading, candidate_rungs[:-1])
        self.has_synonyms = np.bincount(self.candidate + 1)[1:].max(initial=0) > 1
        """Whether two controls are spellings of one gene."""
        self.rung = candidate_rungs[self.candidate]
        self.percentile = np.append(self.standings.percentiles("average"), np.nan)[self.rung]

    def _match(self, reading: Reading, rungs: NDArray[np.int64]) -> NDArray[np.int64]:
        ids = Texts.from_objects(self.survey.candidates, "the gene ids")
        if reading.duplicates != "keep":
            return reading.controls.matcher.resolve(ids, reading.from_file)
        # If the caller was wrong that ids are unique, a control takes its best row rather than its first.
        order = np.argsort(-rungs).astype(np.uint32)
        return np.append(order.astype(np.int64), -1)[
            reading.controls.matcher.resolve(ids.take(order), reading.from_file)
        ]


def place_in_batches(table: Source, score: str, reading: Reading) -> Placement:
    """Both passes over a table that is not held in memory. Unless repeats are kept, each id must be in one batch."""
    roles: dict[str, Role] = {reading.gene: "text", score: "number"}
    survey = table.reduce(roles, partial(_survey_batch, score, reading), Survey.merge)
    if reading.duplicates == "keep":
        del roles[reading.gene]

    def count(rungs: NDArray[np.int64], small: bool) -> Counts:
        return table.reduce(roles, partial(_count_batch, score, reading, rungs, small), Counts.merge)

    return Placement(survey, count, reading)


def _survey_batch(score: str, reading: Reading, columns: Mapping[str, Any]) -> Survey:
    batch, column = Batch(texts_in(columns, reading.gene), reading), numbers_in(columns, score)
    return batch.survey(column, batch.per_gene(column), whole_table=False)


def _count_batch(
    score: str, reading: Reading, rungs: NDArray[np.int64], small: bool, columns: Mapping[str, Any]
) -> Counts:
    column = numbers_in(columns, score).oriented(reading.higher_is_better)
    genes = Batch(texts_in(columns, reading.gene), reading).per_gene(column) if reading.gene in columns else column
    return Counts(_core.count_slots(genes, rungs), genes.present_keys() if small else None)
