"""From the figures of the pairs to q-values, the pairs at both ends, findings and a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.analyses.many.pairs import FALSE_DISCOVERY_RATE, strongest
from calibrank.analyses.many.result import ManyValidation, Pair
from calibrank.base import wording
from calibrank.base.results import Finding, overall
from calibrank.metrics.intervals import NO_INTERVAL
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.many.pairs import PairJob, Pairs
    from calibrank.base.provenance import Provenance
    from calibrank.base.results import Verdict


def conclude(job: PairJob, pairs: Pairs, sets: list[str], provenance: Provenance) -> ManyValidation:
    figures = job.figures_of(pairs)
    numbers, kept, findings = list(range(len(sets))), None, list[Finding]()
    if job.options.min_size > 1 or job.options.max_size is not None:
        kept = job.within_sizes(figures["n_found"])
        findings += _left_out(kept, job)
        numbers = np.flatnonzero(kept.any(axis=0)).tolist()
        kept = kept[:, numbers]
        figures = {
            name: values[:, numbers] if values.dtype.kind == "i" else np.where(kept, values[:, numbers], np.nan)
            for name, values in figures.items()
        }
    columns, sets = _columns(figures), [sets[number] for number in numbers]

    def at_one_end(high: bool) -> list[Pair]:
        auc, q_value = columns["auc"], columns["q_value"]
        places = strongest(columns["p_value"], auc, (q_value < FALSE_DISCOVERY_RATE) & ((auc > 0.5) == high))
        return [
            Pair(
                pairs.rankings[row],
                sets[column],
                columns["n_found"].item(row, column),
                auc.item(row, column),
                pairs.intervals[row].get(numbers[column], NO_INTERVAL),
                q_value.item(row, column),
            )
            for row, column in (divmod(place, len(sets)) for place in places.tolist())
        ]

    directions = np.array(pairs.higher_is_better, dtype=np.bool_)
    if not job.with_intervals:
        return ManyValidation(None, pairs.rankings, sets, [], [], [], provenance, columns, kept, directions)
    findings += _findings(columns, np.ones_like(columns["n_found"], np.bool_) if kept is None else kept)
    ends = at_one_end(high=True), at_one_end(high=False)
    return ManyValidation(
        _verdict(columns), pairs.rankings, sets, *ends, findings, provenance, columns, kept, directions
    )


def _columns(figures: Mapping[str, NDArray[np.float64]]) -> dict[str, NDArray[Any]]:
    columns: dict[str, NDArray[Any]] = {}
    for name, values in figures.items():
        columns[name] = values
        if name == "p_value":
            q_values = _core.benjamini_hochberg(as_numbers(values.ravel(), "the p-values"))
            columns["q_value"] = q_values.reshape(values.shape)
        elif name == "verdict":
            columns[name] = np.nan_to_num(values, nan=-1).astype(np.int8)
    return columns


def _verdict(columns: Mapping[str, NDArray[Any]]) -> Verdict | None:
    if "verdict" not in columns:
        return None if columns["n_found"].any() else "inconclusive"
    verdicts: list[Any] = [
        name for code, name in enumerate(_core.SCREEN_VERDICTS) if (columns["verdict"] == code).any()
    ]
    return overall(verdicts)


def _left_out(kept: NDArray[np.bool_], job: PairJob) -> Iterator[Finding]:
    if n_left_out := int(kept.size - np.count_nonzero(kept)):
        least, most = job.options.min_size, job.options.max_size
        limits = [f"fewer than {least:,}"] * (least > 1) + ([] if most is None else [f"more than {most:,}"])
        yield Finding(
            "outside_sizes",
            f"{n_left_out:,} of {wording.count(kept.size, 'pair')} were left out, because {' or '.join(limits)} of the "
            "set's genes were found.",
        )


def _findings(columns: Mapping[str, NDArray[Any]], kept: NDArray[np.bool_]) -> Iterator[Finding]:
    def count(flags: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(flags & kept))

    of_all = f"of {wording.count(count(kept), 'pair')}"
    if thin := count(2 * columns["n_found"] < columns["n_listed"]):
        message = f"In {thin:,} {of_all}, fewer than half of the set's genes were found."
        yield Finding("missing_controls", f"{message} If the ids are of different kinds, pass aliases.")
    if "verdict" not in columns:
        return
    fewest = _core.SCREEN_FEWEST_GENES
    if few := count(np.minimum(columns["n_found"], columns["n_negative"]) < fewest):
        side = "the set's genes" if count(columns["n_found"] < fewest) == few else "the negatives"
        yield Finding(
            "few_controls", f"In {few:,} {of_all}, fewer than {fewest} of {side} were found: too few to judge."
        )
    wrong_way = count(
        (columns["auc_vs_negative"] < 0.5) & (columns["auc"] < 0.5) & (columns["q_value"] < FALSE_DISCOVERY_RATE)
    )
    if 2 * wrong_way > count(kept):
        yield Finding(
            "below_chance",
            f"In {wrong_way:,} {of_all}, the set ranks below the negatives. Check which way the scores run: for fold "
            "changes and gene effects, set higher_is_better=False (--lower-is-better).",
        )
