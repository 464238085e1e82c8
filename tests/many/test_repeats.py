"""Repeated ids give the same genes whichever way the rows arrive."""

import pickle
from fractions import Fraction

import calibrank as cr
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from calibrank._core import PartialScores
from calibrank.analyses.many import inputs
from calibrank.analyses.ranking import ranks
from calibrank.data.direction import Direction
from calibrank.data.genes.controls import Controls
from calibrank.data.rankings import rows
from calibrank.data.rankings.spec import RankingSpec
from calibrank.data.rankings.table import read_genes
from calibrank.sources.columns import as_numbers
from calibrank.sources.open import open_source
from calibrank.sources.source import Source

CONTROLS = [f"G{number}" for number in range(0, 400, 7)]


class InBatches(Source):
    """A table in batches of these sizes, whose results are merged as a random tree and pickled on the way."""

    streamed = True

    def __init__(self, frame, size, *, distributed=False, key=None):
        self.frame, self.size, self.distributed, self.key, self.names = frame, size, distributed, key, list(frame)
        self.largest_result = 0

    def kind(self, name):
        return open_source(self.frame).kind(name)

    def collect(self, roles):
        raise AssertionError("the table was loaded")

    def head(self, roles, n):
        return open_source(self.frame[:n]).collect(roles)

    def partitioned_by(self, column, names):
        return InBatches(self.frame, self.size, distributed=True, key=column) if self.distributed else None

    def _reduce_batches(self, roles, job, merge):
        places = np.arange(len(self.frame)) if self.key is None else self.frame[self.key].factorize()[0]
        batches = [self.frame[:0], *(batch for _, batch in self.frame.groupby(places // self.size))]
        results, random = [job(open_source(batch).collect(roles)) for batch in batches], np.random.default_rng(0)
        while len(results) > 1:
            at = random.integers(len(results) - 1)
            sent = pickle.dumps(merge(*results[at : at + 2]))
            results[at : at + 2], self.largest_result = [pickle.loads(sent)], max(self.largest_result, len(sent))
        return results[0]


@pytest.fixture
def condense_early(monkeypatch):
    monkeypatch.setattr(rows, "_FEW_IN_A_BATCH", 8)
    monkeypatch.setattr(rows, "_FEW_MERGED", 8)
    monkeypatch.setattr(rows, "_SCORES_THAT_MAY_WAIT", 100)


def table(n, n_genes, kind="float"):
    random = np.random.default_rng(n)
    ids = np.array([f"G{number}" for number in range(n_genes)] + [" G7 ", "x" * 20, "y" * 40, "y" * 41, None], object)
    scores = {
        "float": np.where(random.random(n) < 0.2, np.nan, random.normal(size=n).round(1)),
        "integer": pd.array(random.integers(-5, 5, n), "Int16"),
        "huge": 2**60 + random.integers(-5, 5, n),
        "unsigned": np.uint64(2**63) + random.integers(9, size=n, dtype=np.uint64),
    }
    return pd.DataFrame({"gene": random.choice(ids, n), "score": scores[kind]})


def naive_genes(frame, rule, direction):
    """Each gene's exact score, turned the right way up, and its number of rows."""
    by_gene = {}
    for row, (gene, score) in enumerate(zip(frame.gene, frame.score.tolist(), strict=True)):
        if not pd.isna(score):
            value = Fraction(abs(score) if direction.absolute else score) * (1 if direction.higher_is_better else -1)
            by_gene.setdefault(row if pd.isna(gene) else gene.strip(), []).append(value)
    collapse = max if rule == "best" else lambda values: sum(values) / len(values)
    exact = frame.score.dtype.kind != "f"
    return {gene: (collapse(v) if exact else float(collapse(v)), len(v)) for gene, v in by_gene.items()}


def assert_genes(source, frame, rule, direction):
    genes = read_genes(source, RankingSpec("gene", rule, Controls([cr.GeneSet(CONTROLS)])), {"score": direction})
    scores, want = genes.scores("score"), naive_genes(frame, rule, direction)
    places = dict(zip(want, np.unique([score for score, _ in want.values()], return_inverse=True)[1], strict=True))
    scored = np.flatnonzero(~np.isnan(scores.scores.to_numpy()))
    got_places = np.unique(scores.scores.present_keys(), return_inverse=True)[1]
    got = zip([gene or "" for gene in genes.ids(scored)], got_places, scores.n_rows[scored], strict=True)
    assert sorted(got) == sorted(
        (gene if isinstance(gene, str) else "", places[gene], n) for gene, (_, n) in want.items()
    )
    assert (genes.n_rows, scores.n_repeats) == (len(frame), sum(n - 1 for _, n in want.values()))


@pytest.mark.usefixtures("condense_early")
@pytest.mark.parametrize("kind", ["float", "integer", "huge", "unsigned"])
@pytest.mark.parametrize("rule", ["best", "mean"])
@pytest.mark.parametrize(("n_genes", "direction"), [(30, Direction(False, True)), (900, Direction())])
def test_batches_merge_to_the_exact_genes(kind, rule, n_genes, direction):
    frame = table(3000, n_genes, kind)
    for source in (open_source(frame), InBatches(frame, 130), InBatches(frame, 1100)):
        assert_genes(source, frame, rule, direction)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.astype({"gene": object}),
        lambda frame: frame.astype({"gene": "category"}),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).cast({"gene": pl.Categorical}),
        lambda frame: pa.concat_tables(
            pa.table({"gene": pa.array(part.gene).dictionary_encode(), "score": part.score.to_numpy()})
            for part in (frame[:70_001], frame[70_001:70_004], frame[70_004:])
        ),
    ],
    ids=["pandas", "objects", "categories", "polars", "polars categories", "dictionaries"],
)
def test_many_rows_of_few_genes_in_every_layout(convert):
    frame = table(280_000, 3000)
    genes = frame.gene.str.strip().fillna(pd.Series(frame.index.astype(str)))
    best = frame.groupby(genes).score.max().dropna()
    want = ((best.rank() - 1) / (len(best) - 1))[CONTROLS]
    result = cr.validate_ranking(convert(frame), positive=CONTROLS)
    assert {gene.gene: gene.percentile for gene in result.positive.genes} == pytest.approx(want.to_dict())
    assert (result.n_ranked, result.n_unscored) == (len(best), frame.score.isna().sum())


@pytest.mark.usefixtures("condense_early")
@pytest.mark.parametrize("rule", ["best", "mean"])
@pytest.mark.parametrize("unused", [[], ["g0", "unused"]])
def test_a_category_that_no_row_has_is_no_gene(rule, unused):
    frame = table(3000, 60).dropna(subset="gene")
    coded = frame.assign(gene=pd.Categorical(frame.gene, [*unused, *frame.gene.unique()]))
    assert_genes(open_source(coded), frame, rule, Direction())
    assert cr.validate_ranking(coded, positive=["g0"], duplicates=rule).positive.genes[0].matched_as == "G0"


def summary(source, **options):
    result = cr.validate_ranking(source, positive=CONTROLS, negative=["G1", "g2"], **options).to_dict()
    return {key: value for key, value in result.items() if key != "provenance"}


@pytest.mark.usefixtures("condense_early")
def test_memory_grows_with_the_genes_and_not_the_rows():
    short, long = (InBatches(table(n, 400).dropna(subset="gene"), 2000) for n in (8000, 80_000))
    assert summary(long) == summary(long.frame)
    summary(short)
    assert long.largest_result < 5 * short.largest_result < 2 * len(long.frame)


@pytest.mark.parametrize("n_genes", [500, None])
@pytest.mark.parametrize("rule", ["best", "mean", "keep"])
def test_a_cluster_with_too_many_genes_to_fetch(monkeypatch, rule, n_genes):
    monkeypatch.setattr(ranks, "GATHER_LIMIT", 100)
    frame = table(6000, n_genes or 1)
    frame = (
        frame.dropna(subset="gene").query("gene != ' G7 '")
        if n_genes
        else frame.assign(gene="G" + frame.index.astype(str))
    )
    assert summary(InBatches(frame, 200, distributed=True), duplicates=rule) == summary(frame, duplicates=rule)


def test_small_batches_of_unique_ids_send_few_scores_and_find_a_tie_that_each_has_once():
    n = 60_000
    scores = np.where(np.arange(n) % 500 == 499, 0.5, np.random.default_rng(0).normal(size=n))
    source = InBatches(pd.DataFrame({"gene": [f"G{number}" for number in range(n)], "score": scores}), 500)
    assert summary(source, duplicates="keep") == summary(source.frame, duplicates="keep")
    assert source.largest_result < 2 * n


@pytest.mark.usefixtures("condense_early")
def test_a_repeat_in_another_batch_is_refused_on_request():
    frame = pd.DataFrame({"gene": [f"G{number}" for number in [*range(50), 3]], "score": 1.0})
    with pytest.raises(ValueError, match="'G3' has a score in rows 3 and 50"):
        summary(InBatches(frame, 10), duplicates="error")


def test_batches_whose_scores_do_not_compare_are_refused():
    def column(*parts):
        scores = [PartialScores(as_numbers(part, "the scores")) for part in parts]
        return PartialScores.joined(scores).scores.to_numpy()

    np.testing.assert_array_equal(column([np.nan], np.array([2], np.int8), [3]), [np.nan, 2, 3])
    with pytest.raises(ValueError, match="Cast it to float64"):
        column([1.5], [2])


def test_a_repeated_mark_in_a_large_file_is_no_gene(tmp_path):
    ids = np.tile(["A", "B", "NA", "C"], 40_000)
    pq.write_table(pa.table({"gene": ids, "score": np.arange(len(ids))}), tmp_path / "t.parquet")
    result = cr.validate_ranking(tmp_path / "t.parquet", positive=["A", "NA"])
    assert (result.n_ranked, result.positive.missing) == (40_003, ["NA"])


@pytest.mark.parametrize("n_tied", [3, 50, 5000])
def test_the_top_genes_do_not_depend_on_the_order_of_the_rows(n_tied):
    scores = np.r_[9, 8, np.full(n_tied, 7), -np.arange(100)]
    frame = pd.DataFrame({"gene": [f"G{number}" for number in range(len(scores))], "score": scores})
    want = list(frame.sort_values(["score", "gene"], ascending=[False, True])[:10].itertuples(index=False, name=None))
    spec = RankingSpec("gene", "keep", Controls([cr.GeneSet(CONTROLS)]))
    for seed in range(3):
        shuffled = frame.sample(frac=1, random_state=seed)
        for source in (open_source(shuffled), InBatches(shuffled, 700)):
            assert ranks.rank_table(source, spec, "score", Direction()).scan.top_genes == want


def test_a_slice_of_the_controls_is_that_of_their_list():
    genes = cr.validate_ranking(table(900, 400), positive=CONTROLS).positive.genes
    records = sorted(genes, key=lambda gene: (-gene.percentile, gene.gene))
    assert list(genes) == records
    for part in (slice(5), slice(-5, None), slice(3, 20), slice(7, 7), slice(None, None, -2)):
        assert genes[part] == records[part]
    np.testing.assert_allclose(genes.percentiles("min") + genes.percentiles("max"), 2 * genes.percentiles())
    with pytest.raises(ValueError, match="ties"):
        genes.percentiles("mean")


@pytest.mark.usefixtures("condense_early")
@pytest.mark.parametrize("rule", ["best", "mean"])
def test_long_rankings_of_a_long_table_stream(monkeypatch, rule):
    monkeypatch.setattr(inputs, "_ROWS_OF_A_LONG_RANKING", 100)
    frame = table(6000, 400).assign(trait=np.r_[np.tile(["b", "a"], 2500), ["c"] * 1000])
    options = {"by": "trait", "duplicates": rule, "higher_is_better": {"a": False}, "negative": ["G1", "G2"]}
    streamed = cr.validate_many(InBatches(frame, 700), CONTROLS, **options).to_pandas()
    pd.testing.assert_frame_equal(streamed, cr.validate_many(frame, CONTROLS, **options))
