"""The figures of every pair of a ranking and a set, for a wide or a long table in memory. Ids are matched once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank._core import NO_ID, Groups, Matcher, Numbers, Texts
from calibrank.analyses.ranking.placement import Batch, refuse_repeated_genes
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.sources.columns import numbers_in, rows_by_code, texts_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.ranking.placement import Reading
    from calibrank.data.cutoffs import Cutoff
    from calibrank.data.genes.controls import Controls

MAX_PAIRS = 100_000_000
# Between pieces of about this many scores, progress is shown and Ctrl-C is heard.
_SCORES_PER_PIECE = 30_000_000


@dataclass(frozen=True)
class Pairs:
    rankings: list[str]
    n_listed: NDArray[np.int64]
    """By ranking and set."""
    figures: NDArray[np.float64]
    """Found, median percentile, AUC, p-value and the hits at each cutoff, each by ranking and set."""

    def merge(self, *others: Pairs) -> Pairs:
        parts = [self, *others]
        return (
            self
            if not others
            else Pairs(
                [name for part in parts for name in part.rankings],
                np.concatenate([part.n_listed for part in parts]),
                np.concatenate([part.figures for part in parts], axis=1),
            )
        )

    def named(self, rankings: list[str]) -> Pairs:
        return replace(self, rankings=rankings)

    def by_name(self) -> Pairs:
        order = sorted(range(len(self.rankings)), key=self.rankings.__getitem__)
        return Pairs([self.rankings[at] for at in order], self.n_listed[order], self.figures[:, order])


class _Sets:
    """The gene sets as lists of genes, given the gene (or -1) that each control matched."""

    def __init__(self, controls: Controls, matched: NDArray[np.int64]) -> None:
        genes, positions = np.unique(matched, return_inverse=True)
        unmatched = int(genes[0] < 0)
        members, sizes = positions[controls.codes] - unmatched, np.diff(controls.ends, prepend=0)
        sets = np.repeat(np.arange(len(sizes)), sizes)
        members, sets = members[members >= 0], sets[members >= 0]
        n_missing = sizes - np.bincount(sets, minlength=len(sizes))
        if len(genes) - unmatched < np.count_nonzero(matched >= 0):
            # Two spellings of one gene in a set count once.
            pairs = np.sort(sets << 32 | members)
            pairs = pairs[np.diff(pairs, prepend=-1) != 0]
            members, sets = pairs & 0xFFFFFFFF, pairs >> 32
        n_matched = np.bincount(sets, minlength=len(sizes))
        self.n_listed = n_matched + n_missing
        self._layout = genes[unmatched:].astype(np.uint32), members.astype(np.uint32), np.cumsum(n_matched).tolist()

    def validate(
        self, rankings: Mapping[str, Numbers], groups: Groups | None, mean: bool, cutoffs: Sequence[Cutoff]
    ) -> Pairs:
        figures = _core.validate_many(list(rankings.values()), groups, mean, self._layout, cutoffs)
        shape = len(rankings), len(self.n_listed)
        return Pairs(list(rankings), np.broadcast_to(self.n_listed, shape), figures.reshape(4 + len(cutoffs), *shape))


def _pieces(items: list[Any], n_genes: int, controls: Controls) -> Iterator[list[Any]]:
    if (n_pairs := len(items) * len(controls.ends)) > MAX_PAIRS:
        raise InputError(f"That makes {n_pairs:,} pairs, and the limit is {MAX_PAIRS:,}. Split the rankings or sets.")
    size = max(_SCORES_PER_PIECE // (n_genes + len(controls.codes)), 2)
    pieces = [items[at : at + size] for at in range(0, len(items), size)]
    return show_progress(pieces, len(pieces), "Rankings")


def _rows_of_marks(ids: Texts) -> list[int]:
    """The rows that hold NA or another mark for "no id"."""
    marks = Texts.from_objects(_core.NO_ID_MARKS, "the marks")
    rows = Matcher(marks, Texts.from_objects([], "none"), []).scan(ids, False, False)[0]
    return [row for row, text in zip(rows.tolist(), ids.take(rows).to_list(), strict=True) if text in _core.NO_ID_MARKS]


def wide_pairs(reading: Reading, cutoffs: Sequence[Cutoff], columns: Mapping[str, Any]) -> Pairs:
    """Every column but the ids is a ranking."""
    batch, controls = Batch(texts_in(columns, reading.gene), reading), reading.controls
    if not len(batch.ids):
        raise InputError("The table has no rows, so there is no ranking to validate.")
    if reading.duplicates == "keep":
        rows = np.delete(np.arange(len(batch.candidates)), _rows_of_marks(batch.candidates))
        refuse_repeated_genes(batch.ids, batch.candidate_genes[rows], batch.candidates.encode()[0][rows])
    matched = controls.matcher.resolve(batch.candidates, reading.from_file)
    sets = _Sets(controls, np.append(batch.candidate_genes.astype(np.int64), -1)[matched])
    parts = []
    for names_here in _pieces([name for name in columns if name != reading.gene], len(batch.ids), controls):
        rankings = {name: batch.checked(numbers_in(columns, name)) for name in names_here}
        parts.append(sets.validate(rankings, batch.groups, reading.duplicates == "mean", cutoffs))
    return Pairs.merge(*parts)


def long_pairs(reading: Reading, score: str, by: str, cutoffs: Sequence[Cutoff], columns: Mapping[str, Any]) -> Pairs:
    """Each value of `by` is a ranking. Its scores are spread over the genes of the whole table."""
    table = _LongTable(reading, texts_in(columns, reading.gene), numbers_in(columns, score))
    ranking_codes, names = texts_in(columns, by).factorize()
    if len(ranking_codes) and ranking_codes.max() == NO_ID:
        row = int(ranking_codes.argmax())
        raise InputError(f"Column {by!r} is empty in row {row} (counting from 0). Every row needs a ranking's name.")
    parts = [table.sets_for(b"").validate({}, None, False, cutoffs)]
    rankings = list(zip(names, rows_by_code(ranking_codes, len(names)), strict=True))
    for piece in _pieces(rankings, len(table.genes), reading.controls):
        alike: dict[bytes, dict[str, Numbers]] = {}
        for name, rows in piece:
            absent, scores = table.ranking(rows)
            alike.setdefault(absent, {})[name] = scores
        parts += [table.sets_for(absent).validate(same, None, False, cutoffs) for absent, same in alike.items()]
    return Pairs.merge(*parts)


class _LongTable:
    def __init__(self, reading: Reading, ids: Texts, scores: Numbers) -> None:
        self._reading, self._ids, self._scores = reading, ids, scores.oriented(reading.higher_is_better)
        self._codes, self.genes = ids.encode()
        matcher, genes = reading.controls.matcher, self.genes
        self._candidates = matcher.scan(genes, False, False)[0]
        candidates = genes.take(self._candidates)
        matched = matcher.resolve(candidates, False)
        # Whether a ranking holds one of these genes can change what a control matches, or how many controls there are.
        synonyms = np.flatnonzero(np.bincount(matched[matched >= 0]) > 1)
        self._decisive = self._candidates[np.union1d(matcher.contested(candidates), synonyms).astype(np.int64)]
        self._marks = _rows_of_marks(genes) if reading.from_file else []
        self._sets: dict[bytes, _Sets] = {}

    def ranking(self, rows: NDArray[np.uint32]) -> tuple[bytes, Numbers]:
        """The decisive genes that these rows lack, and their scores by gene."""
        codes, scores, rule = self._codes[rows], self._scores.take(rows), self._reading.duplicates
        for mark in self._marks:
            if np.count_nonzero(codes == mark) > 1:
                codes[codes == mark] = NO_ID
        nameless = np.flatnonzero(codes == NO_ID)
        codes[nameless] = len(self.genes) + np.arange(len(nameless))
        n_genes = len(self.genes) + len(nameless)
        by_gene = Groups(codes, n_genes).collapse(scores, rule == "mean")
        if rule in ("error", "keep") and n_genes - by_gene.missing()[1] < len(rows) - scores.missing()[1]:
            scored = ~np.isnan(scores.to_numpy())
            refuse_repeated_genes(self._ids, rows[scored], codes[scored])
        absent = self._decisive[~np.isin(self._decisive, codes)] if len(self._decisive) else self._decisive
        return absent.tobytes(), by_gene

    def sets_for(self, absent: bytes) -> _Sets:
        if absent not in self._sets:
            present = np.setdiff1d(self._candidates, np.frombuffer(absent, dtype=np.uint32)).astype(np.int64)
            names = self.genes.take(present.astype(np.uint32))
            controls = self._reading.controls
            self._sets[absent] = _Sets(controls, np.append(present, -1)[controls.matcher.resolve(names, False)])
        return self._sets[absent]
