"""The options of a benchmark, and the metrics that they ask for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from calibrank.base.arguments import as_names, check_choice, check_fraction, check_resamples, check_seed
from calibrank.base.errors import InputError
from calibrank.data.cutoffs import Cutoff, parse_cutoffs
from calibrank.data.truth.options import TruthOptions

MAX_SCORES = 500
MAX_CUTOFFS = 20
_COLUMNS = ("by", "cluster", "weight")


@dataclass(frozen=True, kw_only=True)
class BenchmarkOptions(TruthOptions):
    scores: str | Sequence[str]
    """The columns of scores, on any scale."""
    label: str | Sequence[str] | None = None  # type: ignore[assignment]
    """The column that says whether a row is true. Several are a truth set each."""
    by: str | None = None
    """The column of groups, such as patients, loci or genes. Each is ranked by itself."""
    cluster: str | None = None
    """The column that says which rows, or with `by` which groups, are not independent."""
    weight: str | None = None
    """The column of sampling weights, for the AUC, the average precision and the coverage."""
    k: int | str | Iterable[int | str] = (1, 5, 10)
    """The sizes of the top: numbers of rows, or shares such as "10%"."""
    metric: str | None = None
    """The metric that decides the headline. By default `reciprocal_rank` if groups have about one true item each, and
    else `roc_auc`."""
    confidence: float = 0.95
    n_resamples: int = 1000
    """0 skips all intervals and tests."""
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        scores, labels = as_names(self.scores, "scores"), as_names(self.label, "label")
        if not 0 < len(scores) <= MAX_SCORES:
            raise InputError(f"scores (--score) must name from 1 to {MAX_SCORES} columns, not {len(scores):,}.")
        cutoffs = dict(parse_cutoffs(self.k))
        if len(cutoffs) > MAX_CUTOFFS or any(size == 0 for size, _ in cutoffs.values()):
            raise InputError(f"k must be at most {MAX_CUTOFFS} sizes of the top, each above 0, not {list(cutoffs)}.")
        for name in _COLUMNS:
            if not isinstance(getattr(self, name), str | int | None):
                raise InputError(f"{name} must be the name of one column. Put its values into the table first.")
        self._settle(
            **{name: str(column) for name in _COLUMNS if (column := getattr(self, name)) is not None},
            scores=scores,
            label=labels[0] if len(labels) == 1 else labels or None,
            k=[label if share else size for label, (size, share) in cutoffs.items()],
            confidence=check_fraction(self.confidence, "confidence", inclusive=False),
            n_resamples=0 if self.n_resamples in (0,) else check_resamples(self.n_resamples),
            seed=check_seed(self.seed),
        )
        if self.metric is not None:
            check_choice(self.metric, "metric", self.metrics[:-1])

    @cached_property
    def cutoffs(self) -> dict[str, Cutoff]:
        return dict(parse_cutoffs(self.k))

    @cached_property
    def metrics(self) -> list[str]:
        """In the order of the kernels. The last, coverage, is not compared."""
        of_top = [f"{name}_at_{k}" for name in ("hit", "recall", "ndcg") for k in self.cutoffs]
        return ["roc_auc", "average_precision", "reciprocal_rank", *of_top, "coverage"]
