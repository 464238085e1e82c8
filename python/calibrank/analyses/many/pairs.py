"""The figures of every pair of a ranking and a set."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.data.cutoffs import parse_cutoffs
from calibrank.metrics.auc import auc_interval

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.many.options import ManyOptions
    from calibrank.base.results import Interval
    from calibrank.data.genes.controls import Controls
    from calibrank.data.rankings.rankings import Rankings

MAX_PAIRS = 100_000_000
N_SHOWN = 10
FALSE_DISCOVERY_RATE = 0.05
# Between pieces, progress is shown and Ctrl-C is heard. The first is sized by its work, counted in scores.
_SECONDS_PER_PIECE, _WORK_PER_PIECE, _PAIRS_OF_A_FIRST_PIECE = 0.2, 50_000_000, 80_000


@dataclass
class Pairs:
    """Some rankings against all the sets. Parts are only joined at the end, so that merging stays linear."""

    rankings: list[str]
    higher_is_better: list[bool]
    figures: list[NDArray[np.float64]]
    """Each part by figure, ranking and set."""
    intervals: list[dict[int, Interval]]
    """For each ranking, the interval of the AUC of those sets that the report may show."""

    def merge(self, *others: Pairs) -> Pairs:
        by_field = zip(*(vars(part).values() for part in (self, *others)), strict=True)
        return Pairs(*(list(chain.from_iterable(lists)) for lists in by_field))

    def joined(self) -> NDArray[np.float64]:
        self.figures = self.figures if len(self.figures) == 1 else [np.concatenate(self.figures, axis=1)]
        return self.figures[0]

    def take(self, places: Sequence[int]) -> Pairs:
        return Pairs(
            [self.rankings[at] for at in places],
            [self.higher_is_better[at] for at in places],
            [self.joined()[:, places]] if places else [],
            [self.intervals[at] for at in places],
        )


def _pieces(n_rankings: int, size: int) -> Iterator[range]:
    """Runs of rankings, sized by how long the last took: a far tail costs a hundred times what another p-value does."""
    start, threads = 0, _core.thread_count()
    for percent in show_progress(range(1, 101), 100, "Rankings"):
        while 100 * start < percent * n_rankings:
            # Whole groups of sixteen for each thread keep the kernel's lanes full.
            size = size - size % (16 * threads) or max(size, threads)
            started, piece = time.monotonic(), range(start, min(start + size, n_rankings))
            yield piece
            start, size = piece.stop, int(size * min(_SECONDS_PER_PIECE / (time.monotonic() - started + 1e-6), 8))


def strongest(p_value: NDArray[np.float64], auc: NDArray[np.float64], allowed: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The flat places of the allowed pairs with the strongest evidence: a tiny set reaches an extreme AUC by chance."""
    places = np.flatnonzero(allowed)
    if len(places) > N_SHOWN:
        evidence = p_value.flat[places]
        places = places[evidence <= np.partition(evidence, N_SHOWN)[N_SHOWN]]
    return places[np.lexsort((-np.abs(auc.flat[places] - 0.5), p_value.flat[places]))[:N_SHOWN]]


@dataclass(frozen=True)
class PairJob:
    """What is asked of each ranking. The first `n_sets` sources of `controls` are the sets, and the rest negatives."""

    controls: Controls
    n_sets: int
    options: ManyOptions
    with_intervals: bool

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_criteria"}

    @property
    def has_negatives(self) -> bool:
        return self.n_sets < len(self.controls.ends)

    @property
    def figure_names(self) -> list[str]:
        recalls = [f"recall_at_{label}" for label, _ in parse_cutoffs(self.options.k)]
        return [*_core.PAIR_FIGURES, *recalls, *_core.SCREEN_FIGURES * self.has_negatives]

    @cached_property
    def _criteria(self) -> _core.PairCriteria:
        codes, offsets = self.controls.codes, [0, *self.controls.ends[: self.n_sets]]
        cutoffs = [cutoff for _, cutoff in parse_cutoffs(self.options.k)]
        negatives = codes[offsets[-1] :] if self.has_negatives else None
        return _core.PairCriteria(codes[: offsets[-1]], offsets, cutoffs, negatives, self.options.min_separation)

    @property
    def work_per_ranking(self) -> int:
        """Beside reading its scores."""
        members, n_cutoffs = self.controls.ends[self.n_sets - 1], len(parse_cutoffs(self.options.k))
        against_negatives = 4 * (members + self.n_sets * (len(self.controls.codes) - members)) * self.has_negatives
        return members + n_cutoffs * (self.controls.n_controls + self.n_sets) + 50 * self.n_sets + against_negatives

    def figures_of(self, pairs: Pairs) -> dict[str, NDArray[Any]]:
        """Each by ranking and set."""
        named = zip(self.figure_names, pairs.joined(), strict=True)
        return {name: values.view(np.int64) if name.startswith("n_") else values for name, values in named}

    def check_limit(self, n_rankings: int) -> None:
        if (n_pairs := n_rankings * self.n_sets) > MAX_PAIRS:
            raise InputError(
                f"That makes {n_pairs:,} pairs, and the limit is {MAX_PAIRS:,}. Split the rankings or sets."
            )

    def within_sizes(self, n_found: NDArray[Any]) -> NDArray[np.bool_]:
        least, most = self.options.min_size, self.options.max_size
        return (n_found >= (least if least > 1 else 0)) & (n_found <= (math.inf if most is None else most))

    def run(self, rankings: Rankings) -> Pairs:
        n_rankings, n_figures = len(rankings.names), len(self.figure_names)
        self.check_limit(n_rankings)
        work = rankings.core.n_scores // max(n_rankings, 1) + self.work_per_ranking
        first = min(_WORK_PER_PIECE // work, _PAIRS_OF_A_FIRST_PIECE // self.n_sets)
        figures = np.empty((n_figures, n_rankings, self.n_sets))
        for piece in _pieces(n_rankings, first):
            rankings.core.validate(self._criteria, piece.start, piece.stop, figures)
        pairs = Pairs(list(rankings.names), list(rankings.higher_is_better), [figures], [{}] * n_rankings)
        if self.with_intervals and n_rankings:
            self._add_intervals(rankings, pairs)
        return pairs

    def _add_intervals(self, rankings: Rankings, pairs: Pairs) -> None:
        """An interval needs the set's ranks in order, which would cost more than all else if every pair had one."""
        figures = self.figures_of(pairs)
        auc, p_value = figures["auc"], figures["p_value"]
        allowed = self.within_sizes(figures["n_found"]) & (p_value < FALSE_DISCOVERY_RATE)
        chosen = np.concatenate([strongest(p_value, auc, allowed & side) for side in (auc > 0.5, auc < 0.5)])
        for ranking in set((chosen // self.n_sets).tolist()):
            ranks, pairs.intervals[ranking] = rankings.core.ranks(ranking), {}
            for number in (chosen[chosen // self.n_sets == ranking] % self.n_sets).tolist():
                members = ranks.summarize(self.controls.source(number), [])
                sizes = len(members.found), ranks.n_ranked - len(members.found)
                interval = auc_interval(members.figures.auc, members.auc_variance, *sizes, self.options.confidence)
                pairs.intervals[ranking][number] = interval
