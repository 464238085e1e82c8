"""Ranks and benchmarks by group."""

import calibrank as cr
import numpy as np
import pandas as pd
import polars as pl
from harness import ROWS, race, race_heading

SECTIONS = ["grouped_ranks", "frame_ranks", "benchmarks"]


def grouped_ranks() -> None:
    random = np.random.default_rng(0)
    shares = random.lognormal(size=20_000)
    frame = pl.DataFrame(
        {"x": random.normal(size=ROWS), "number": random.choice(20_000, ROWS, p=shares / shares.sum())}
    )
    frame = frame.with_columns(name=pl.format("GENE{}", "number"))
    race_heading("pandas' rank within groups")
    for by, kind in [("number", "integers"), ("name", "text")]:
        race(
            f"`rank`, 10M unsorted rows in 20,000 uneven groups, named by {kind}",
            lambda by=by: cr.rank(frame["x"], by=frame[by]),
            {"polars `rank().over()`": lambda by=by: frame.select(pl.col("x").rank().over(by)).to_series()},
            4,
        )


def frame_ranks() -> None:
    import bottleneck

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 1000)))
    race_heading("pandas' rank of a frame")
    for axis in (0, 1):
        # Each peer gets the layout that suits it, and keeps the ranks in it.
        lines = np.ascontiguousarray(frame.to_numpy().T if axis == 0 else frame.to_numpy())
        columns = pl.DataFrame(lines, orient="col")
        peers = {
            "polars": lambda columns=columns: columns.select(pl.all().rank()),
            "bottleneck": lambda lines=lines: bottleneck.nanrankdata(lines, axis=1),
            "pandas": lambda axis=axis: frame.rank(axis=axis),
        }
        ranks = cr.rank(frame, axis=axis).to_numpy()
        np.testing.assert_array_equal(peers["polars"]().to_numpy(), ranks if axis == 0 else ranks.T)
        work = f"`rank` of a 20,000 by 1,000 frame, `axis={axis}`"
        race(work, lambda axis=axis: cr.rank(frame, axis=axis), peers, 4, tolerance=None)


def benchmarks() -> None:
    race_heading("Benchmarks of scores")
    _variants_by_gene()
    _candidates_by_patient()
    _resampled_clusters()


def _variants_by_gene() -> None:
    random, n = np.random.default_rng(0), 63_000
    shares, true = random.lognormal(size=2500), random.random(n) < 0.5
    genes = np.sort(np.r_[np.arange(2500), random.choice(2500, n - 2500, p=shares / shares.sum())])
    scores = {f"s{at}": at / 20 * true + random.normal(size=n) for at in range(40)}
    complete = pl.DataFrame({"gene": [f"GENE{at:04}" for at in genes], "true": true, **scores})
    # As in published scores: each lacks some whole genes, and a few variants of others.
    lacks = (random.random((40, 2500)) < 0.05)[:, genes] | (random.random((40, n)) < 0.002)
    gaps = complete.with_columns(
        pl.when(pl.Series(~gap)).then(name).alias(name) for name, gap in zip(scores, lacks, strict=True)
    )

    def rank_sums(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.group_by("gene").agg((pl.col(*scores).rank() * pl.col("true")).sum(), pl.len(), pl.sum("true"))

    sums, found = rank_sums(complete).sort("gene"), cr.benchmark_scores(complete, label="true", scores="s9", by="gene")
    auc = (sums["s9"] - sums["true"] * (sums["true"] + 1) / 2) / sums["true"] / (sums["len"] - sums["true"])
    np.testing.assert_allclose(found.groups["roc_auc"], auc)
    for frame, kind in [(complete, "40 scores"), (gaps, "40 scores with gaps")]:
        race(
            f"63,000 variants, 2,500 genes, {kind}: every metric, interval and comparison",
            lambda frame=frame: cr.benchmark_scores(frame, label="true", scores=list(scores), by="gene"),
            {"polars, the rank sums alone": lambda frame=frame: rank_sums(frame)},
            4,
            tolerance=None,
        )


def _candidates_by_patient() -> None:
    random, rows = np.random.default_rng(0), np.arange(3_000_000)
    true = rows % 1000 == random.integers(1000, size=3000).repeat(1000)
    frame = pl.DataFrame({"number": rows // 1000, "true": true, "score": 3 * true + random.normal(size=len(rows))})
    frame = frame.with_columns(name=pl.format("P{}", "number"))
    above = (pl.col("score") > pl.col("score").filter("true").first()).sum()
    for by, kind in [("number", "integers"), ("name", "text")]:
        race(
            f"3,000 patients named by {kind}, 1,000 candidates each: every metric and interval",
            lambda by=by: (
                cr.benchmark_scores(frame, label="true", scores="score", by=by).groups["reciprocal_rank"].mean()
            ),
            {
                "polars, counting the rows above the true one": lambda by=by: (
                    1 / (1 + frame.group_by(by).agg(above)["score"])
                ).mean()
            },
            2,
        )


def _resampled_clusters() -> None:
    from sklearn.metrics import average_precision_score

    random, rows = np.random.default_rng(0), np.arange(11_400)
    true = rows % 10 == 0
    score = true + random.normal(size=len(rows))
    frame, members = pd.DataFrame({"cluster": rows // 10, "true": true, "score": score}), rows.reshape(1140, 10)

    def loop() -> np.ndarray:
        draws = (members[random.integers(1140, size=1140)].ravel() for _ in range(1000))
        return np.quantile([average_precision_score(true[drawn], score[drawn]) for drawn in draws], [0.025, 0.975])

    def product() -> list[float]:
        found = cr.benchmark_scores(frame, label="true", scores="score", cluster="cluster").estimates()[
            "average_precision"
        ]
        return [found["score"].low, found["score"].high]

    race(
        "1,000 resamples of 1,140 clusters, average precision",
        product,
        {"a scikit-learn loop": loop},
        100,
        tolerance=0.005,
    )
