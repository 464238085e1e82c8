"""What people use instead of calibrank. Each function gives the same answer as the call that it races."""

from collections.abc import Sequence

import bottleneck
import duckdb
import fast_histogram
import kernels
import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pyarrow as pa
import rapidstats
import scors
from harness import Call
from sklearn import calibration, metrics

CUTOFFS = (100, 500, 1000, 2000, "5%", "10%", "20%")


def percent_rank(scores: np.ndarray) -> dict[str, Call]:
    n, series, database = len(scores), pl.Series(scores), duckdb.connect()
    database.from_arrow(pa.table({"row": np.arange(n), "score": scores})).create("scored")

    def sql() -> np.ndarray:
        found = database.sql("select row, percent_rank() over (order by score) p from scored").fetchnumpy()
        ranks = np.empty(n)
        ranks[found["row"]] = found["p"]
        return ranks

    def argsort() -> np.ndarray:
        order, ranks = np.argsort(scores), np.empty(n)
        ordered = scores[order]
        ranks[order] = np.maximum.accumulate(np.arange(n) * np.r_[True, ordered[1:] != ordered[:-1]]) / (n - 1)
        return ranks

    return {
        "DuckDB": sql,
        "polars": lambda: ((series.rank("min") - 1) / (n - 1)).to_numpy(),
        "bottleneck": lambda: (bottleneck.rankdata(scores) - 1) / (n - 1),
        "np.argsort": argsort,
        "pandas": lambda: ((pd.Series(scores).rank(method="min") - 1) / (n - 1)).to_numpy(),
    }


def median_percentile(ordered: np.ndarray, chosen: np.ndarray) -> float:
    doubled = np.searchsorted(ordered, chosen) + np.searchsorted(ordered, chosen, "right") - 1
    return float(np.median(doubled)) / 2 / (len(ordered) - 1)


def ranking_with_polars(frame: pl.DataFrame, controls: list[str]) -> float:
    ids, scores = frame["gene_symbol"], frame["composite_score"]
    hashes = np.sort(ids.hash().to_numpy())
    assert not (hashes[1:] == hashes[:-1]).any()
    return median_percentile(np.sort(scores.to_numpy()), scores.filter(ids.is_in(controls)).to_numpy())


def ranking_with_pandas(frame: pd.DataFrame, controls: list[str]) -> float:
    percentiles = (frame["composite_score"].rank() - 1) / (len(frame) - 1)
    return percentiles[frame["gene_symbol"].isin(controls)].median()


def recall_by_partition(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    sizes = [len(scores) * int(k[:-1]) // 100 if isinstance(k, str) else k for k in CUTOFFS]
    controls, top, least = scores[y.astype(bool, copy=False)], scores, {}
    for size in sorted(set(sizes), reverse=True):
        top = np.partition(top, len(top) - size)[len(top) - size :]
        least[size] = top[0]
    return np.array([np.mean(controls >= least[size]) for size in sizes])


def auc_by_sorting(y: np.ndarray, scores: np.ndarray) -> float:
    is_event = y == 1
    events, others = np.sort(scores[is_event]), np.sort(scores[~is_event])
    doubled = np.searchsorted(others, events).sum() + np.searchsorted(others, events, "right").sum()
    return doubled / 2 / len(events) / len(others)


def roc_auc(y: np.ndarray, scores: np.ndarray, *, slow_ones: bool = True) -> dict[str, Call]:
    frame, small = pl.DataFrame({"y": y.astype(np.uint32), "score": scores}), y.astype(np.uint8)
    fast = {
        "np.sort + searchsorted": lambda: auc_by_sorting(y, scores),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(y, scores),
        "scors": lambda: scors.roc_auc(small, scores),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("y", "score")).item(),
    }
    return fast | {"scikit-learn": lambda: metrics.roc_auc_score(y, scores)} if slow_ones else fast


def predictive_metrics(y: np.ndarray, proba: np.ndarray) -> list[float]:
    return [
        score(y, proba) for score in (metrics.roc_auc_score, metrics.average_precision_score, metrics.brier_score_loss)
    ]


def calibration_error(y: np.ndarray, proba: np.ndarray) -> dict[str, Call]:
    frame, bins = pl.LazyFrame({"y": y, "p": proba}), (10, (0, 1))
    by_bin = frame.group_by((pl.col("p") * 10).cast(pl.UInt8).clip(0, 9)).agg(gap=(pl.col("y") - pl.col("p")).sum())

    def with_sklearn() -> float:
        observed, predicted = calibration.calibration_curve(y, proba, n_bins=10)
        counts = np.histogram(proba, *bins)[0]
        return float(np.abs(observed - predicted) @ counts[counts > 0]) / len(y)

    return {
        "numba loop": lambda: kernels.calibration_error(y, proba, 10),
        "fast-histogram": lambda: np.abs(fast_histogram.histogram1d(proba, *bins, weights=y - proba)).sum() / len(y),
        "polars": lambda: by_bin.select(pl.col("gap").abs().sum()).collect().item() / len(y),
        "scikit-learn": with_sklearn,
    }


def calibration_error_by_masks(y: np.ndarray, proba: np.ndarray) -> float:
    which = np.minimum(np.digitize(proba, np.arange(11) / 10) - 1, 9)
    masks = (which == number for number in range(10))
    return sum(mask.mean() * abs(y[mask].mean() - proba[mask].mean()) for mask in masks if mask.any())


def coherence_with_polars(frame: pl.DataFrame) -> float:
    expected, observed = pl.col("expected_direction"), pl.col("observed_direction")
    return (
        frame.lazy().select(((expected == observed) & (expected != 0)).sum() / (expected != 0).sum()).collect().item()
    )


def coherence_with_pandas(frame: pd.DataFrame) -> float:
    tested = frame[frame["expected_direction"] != 0].copy()
    return float((tested["expected_direction"] == tested["observed_direction"]).mean())


def matched_medians(ranks: np.ndarray, strata: Sequence[tuple[int, int, int]], n_draws: int) -> np.ndarray:
    """Floyd's sampling without replacement, for all draws at once."""
    random, drawn = np.random.default_rng(0), []
    for start, size, count in strata:
        picks: list[np.ndarray] = []
        for choices in range(size - count + 1, size + 1):
            pick = random.integers(choices, size=n_draws, dtype=np.int32)
            picks.append(np.where(np.any([pick == earlier for earlier in picks], axis=0), choices - 1, pick))
        drawn += [ranks[start + pick] for pick in picks]
    return 2 * np.median(np.stack(drawn, axis=1), axis=1)


def many_by_sorting(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.array([median_percentile(np.sort(scores), scores[rows]) for scores in matrix])


def many_by_ranking(matrix: np.ndarray, sets: list[np.ndarray]) -> np.ndarray:
    n = matrix.shape[1]
    ranks = np.ascontiguousarray(bottleneck.rankdata(matrix, axis=1).T) - 1
    figures = []
    for rows in sets:
        members, m = ranks[rows], len(rows)
        auc = (members.sum(axis=0) - m * (m - 1) / 2) / (m * (n - m))
        figures.append((np.median(members, axis=0) / (n - 1), auc, (members >= n - n // 10).sum(axis=0) / m))
    return np.array(figures)[:, 0].T.ravel()
