"""Each main function against its fastest peers: on ten million rows, and on one genome."""

from functools import partial

import calibrank as cr
import numpy as np
import peers
import polars as pl
import rapidstats
import synthetic
import tuned
from calibrank import _core
from harness import ROWS, race, race_heading

SECTIONS = ["large", "small", "replaced", "resampling", "many"]
_TUNED = "tuned by hand"


def _median(table: object, controls: list[str]) -> float:
    result = cr.validate_ranking(table, positive=controls[:38], negative=controls[38:])
    return float(np.median(np.concatenate([side.genes.percentiles() for side in result.sides.values()])))


def _directions(n: int) -> pl.DataFrame:
    random = np.random.default_rng(5)
    return pl.DataFrame({name: random.integers(-1, 2, n) for name in ("expected_direction", "observed_direction")})


def _percent_rank(n: int, target: float, budget: float) -> None:
    scores = synthetic.scores(n)
    ours = partial(cr.percent_rank, scores)
    race("`percent_rank`", ours, peers.percent_rank(scores), target, [scores], budget)
    if n == ROWS:
        race("`percent_rank`, against tuned code", ours, {_TUNED: partial(tuned.percent_rank, scores)}, None)


def _validate_ranking(n: int, target: float, budget: float) -> None:
    frame, controls = synthetic.genome(n)
    ours = partial(cr.validate_ranking, frame, positive=controls[:38], negative=controls[38:])
    assert _median(frame, controls) == peers.ranking_with_polars(frame, controls) == tuned.ranking(frame, controls)
    inputs = [frame["composite_score"].to_numpy(), np.ones(16 * n, dtype=np.uint8)]
    packaged = {"polars + np.sort": partial(peers.ranking_with_polars, frame, controls)}
    race("`validate_ranking`, 51 controls", ours, packaged, target, inputs, budget, None)
    if n == ROWS:
        by_hand = {_TUNED: partial(tuned.ranking, frame, controls)}
        race("`validate_ranking`, against tuned code", ours, by_hand, None, tolerance=None)


def _recall(n: int, n_controls: int, labels: str, target: float, budget: float) -> None:
    y, scores = synthetic.marks(n, n_controls).astype(labels), synthetic.scores(n)
    race(
        f"`recall_at_k`, {n_controls:,} controls as {labels}, 7 cutoffs",
        partial(cr.recall_at_k, y, scores, peers.CUTOFFS),
        {"nested np.partition": partial(peers.recall_by_partition, y, scores)},
        target,
        [scores, y],
        budget,
    )


def _auc(n: int, prevalence: float, kind: str, target: float | None, budget: float) -> None:
    y, proba = synthetic.risks(n, prevalence)
    proba = proba.astype(kind)
    rivals = peers.roc_auc(y, proba, slow_ones=(prevalence, kind) == (0.2, "float64"))
    rivals[_TUNED] = partial(tuned.roc_auc, y, proba)
    work = f"`roc_auc`, {kind}, {prevalence:.1%} events"
    race(work, partial(cr.roc_auc, y, proba), rivals, target, [y, proba], budget, 1e-9 if kind == "float64" else 1e-6)


def _models(n: int, targets: tuple[float | None, ...], budget: float) -> None:
    (y, proba), table = synthetic.risks(n), _directions(n)
    race(
        "`expected_calibration_error`",
        partial(cr.expected_calibration_error, y, proba),
        peers.calibration_error(y, proba) | {_TUNED: partial(tuned.calibration_error, y, proba)},
        targets[0],
        [y, proba],
        budget,
    )
    race(
        "`predictive_metrics`",
        lambda: list(cr.predictive_metrics(y, proba).values())[:3],
        {"scikit-learn": lambda: peers.predictive_metrics(y, proba)},
        targets[1],
        [y, proba],
        budget,
    )
    lazy, columns = {"lazy polars": lambda: peers.coherence_with_polars(table)}, [column.to_numpy() for column in table]
    race(
        "`biological_coherence_score`", lambda: cr.biological_coherence_score(table), lazy, targets[2], columns, budget
    )


def large() -> None:
    race_heading("Ten million rows")
    _percent_rank(ROWS, 15, 1)
    _validate_ranking(ROWS, 8, 1)
    for n_controls, labels in [(1000, "bool"), (1000, "int64"), (100_000, "bool"), (1_000_000, "int64")]:
        _recall(ROWS, n_controls, labels, 5, 0.5)
    _auc(ROWS, 0.2, "float64", 4, 1)
    _auc(ROWS, 0.2, "float32", 3, 1)
    for prevalence in (0.001, 0.05, 0.5):
        _auc(ROWS, prevalence, "float64", None, 0.5)
    _models(ROWS, (None, 100, None), 1)


def small() -> None:
    race_heading("One genome: 20,000 rows")
    _percent_rank(20_000, 1.5, 0.3)
    _validate_ranking(20_000, 1.5, 0.3)
    _recall(20_000, 1000, "bool", 1.5, 0.3)
    for prevalence in (0.01, 0.2, 0.5):
        _auc(20_000, prevalence, "float64", 1.5, 0.3)
    _models(20_000, (1.5, 1.5, 1.5), 0.3)


def replaced() -> None:
    race_heading("The pandas code that calibrank replaces, on ten million rows")
    (frame, controls), (y, proba) = synthetic.genome(ROWS), synthetic.risks(ROWS)
    genes, directions = frame.to_pandas(), _directions(ROWS).to_pandas()
    race(
        "`validate_ranking`",
        lambda: cr.validate_ranking(genes, positive=controls).positive.median_percentile,
        {"rank + isin": lambda: peers.ranking_with_pandas(genes, controls)},
        30,
    )
    by_masks = {"a mask per bin": lambda: peers.calibration_error_by_masks(y, proba)}
    race("`expected_calibration_error`", lambda: cr.expected_calibration_error(y, proba), by_masks, 30, [y, proba])
    filtered, columns = {"a filtered copy": lambda: peers.coherence_with_pandas(directions)}, directions.to_numpy().T
    race(
        "`biological_coherence_score`",
        lambda: cr.biological_coherence_score(directions),
        filtered,
        10,
        [np.ascontiguousarray(c) for c in columns],
    )


def resampling() -> None:
    race_heading("Resampling, on 20,000 rows")
    y, proba = synthetic.risks(20_000)
    theirs = {"rapidstats, AUC alone": lambda: rapidstats.Bootstrap(1000, seed=0).roc_auc(y, proba)}
    race("`bootstrap_metrics`, 1,000 resamples", lambda: cr.bootstrap_metrics(y, proba), theirs, 40, tolerance=None)
    random = np.random.default_rng(6)
    ranks, per_stratum = 2 * random.permutation(20_000).astype(np.uint32), np.bincount(random.integers(800, size=200))
    strata = [(25 * number, 25, count) for number, count in enumerate(per_stratum.tolist()) if count]
    controls = np.concatenate([start + np.arange(count) for start, _, count in strata]).astype(np.uint32)
    sets = _core.MatchedSets(np.arange(20_000, dtype=np.uint32) // 25, ranks, controls)
    race(
        "Matched null, 200 controls: 10,000 draws from given strata",
        lambda: sets.middle_sums(0, 0, 10_000).mean(),
        {"vectorised NumPy": lambda: peers.matched_medians(ranks, strata, 10_000).mean()},
        20,
        tolerance=200,
    )


def many() -> None:
    race_heading("Many rankings of 20,000 genes")
    ids, matrix = [f"GENE{number}" for number in range(20_000)], synthetic.scores(20_000_000).reshape(1000, -1)
    wide = pl.DataFrame({"gene": ids} | {f"screen {number}": scores for number, scores in enumerate(matrix)})
    rows = np.flatnonzero(synthetic.marks(20_000, 700))
    one_set, sets = [ids[row] for row in rows], synthetic.gene_sets(ids, 2500)
    race(
        "1,000 rankings, one set of 700",
        lambda: cr.validate_many(wide, one_set)["median_percentile"].to_numpy(),
        {"np.sort + searchsorted": lambda: peers.many_by_sorting(matrix, rows)},
        6,
        [matrix.ravel()],
    )
    narrow, members = wide[:, :201], [np.array([int(gene[4:]) for gene in genes]) for genes in sets.values()]
    race(
        "200 rankings, 2,500 sets",
        lambda: cr.validate_many(narrow, sets)["median_percentile"].to_numpy(),
        {"bottleneck + NumPy": lambda: peers.many_by_ranking(matrix[:200], members)},
        8,
    )
