import calibrank as cr
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from samples import SHAPES
from scipy import stats

CUTOFFS = [0, 7, "10%", "55%", 10**6]


def wide(n=600, repeats=False):
    random = np.random.default_rng(n)
    ids = [f"G{number}" for number in (random.integers(n // 2, size=n) if repeats else range(n))]
    columns = {
        f"{shape} {gaps}": np.where(random.random(n) < gaps, np.nan, make(random, n))
        for shape, make in SHAPES.items()
        for gaps in (0, 0.4)
    }
    del columns["extremes 0"], columns["extremes 0.4"]
    return pd.DataFrame({"gene": [None, None, *ids[2:]], "unscored": np.nan, **columns})


def sets_of(sizes):
    random = np.random.default_rng(1)
    sets = {f"set {size}": [f"G{number}" for number in random.choice(620, size, replace=False)] for size in sizes}
    return sets | {"absent": ["X"], "two spellings": ["G5", "g5", "G6"]}


def assert_rows_match(result, tables, sets, **options):
    assert len(result) == len(tables) * len(sets)
    rows = result.set_index(["ranking", "gene_set"])
    for name, table in tables.items():
        for source, want in cr.validate_ranking(table, positive=sets, k=CUTOFFS, **options).positive.sources.items():
            figures = [want.n_listed, want.n_found, want.median_percentile, want.auc, want.p_value]
            figures += [recall.value for recall in want.recall.values()]
            np.testing.assert_array_equal(rows.loc[name, source].drop("q_value"), figures, f"{name}, {source}")


@pytest.mark.parametrize("sizes", [(1, 2, 15), (33, 300, 620)])
@pytest.mark.parametrize(("repeats", "rule"), [(False, "keep"), (True, "best"), (True, "mean")])
def test_each_row_is_what_validate_ranking_gives(sizes, repeats, rule):
    table, sets, options = (
        wide(repeats=repeats),
        sets_of(sizes),
        {"duplicates": rule, "higher_is_better": rule != "mean"},
    )
    tables = {name: {"gene": table.gene, "score": table[name]} for name in table.columns[1:]}
    result = cr.validate_many(table, sets, k=CUTOFFS, **options)
    assert_rows_match(result, tables, sets, **options)
    long = table.melt("gene").sample(frac=1, random_state=0)
    assert_rows_match(
        cr.validate_many(long, sets, score="value", by="variable", k=CUTOFFS, **options), tables, sets, **options
    )
    tested = result.dropna(subset="p_value")
    assert list(tested.q_value) == oracle.near(list(stats.false_discovery_control(tested.p_value)))
    assert result.q_value.isna().equals(result.p_value.isna())


def test_in_a_long_file_each_ranking_is_matched_as_if_alone(tmp_path):
    ids = {
        "human": ["TP53", "KRAS", "NA", "X"],
        "mouse": ["Tp53", "Kras", "NA", "NA"],
        "both": ["Tp53", "tp53", "X", "Y"],
    }
    sets, paths = {"a": ["TP53", "KRAS", "NA"], "b": ["X", "x"]}, {}
    frames = {name: pd.DataFrame({"gene": genes, "score": [4, 3, 2, 1]}) for name, genes in ids.items()}
    for name, frame in frames.items():
        frame.to_csv(paths.setdefault(name, tmp_path / f"{name}.csv"), index=False)
    pd.concat(frame.assign(study=name) for name, frame in frames.items()).to_csv(tmp_path / "long.csv", index=False)
    assert_rows_match(cr.validate_many(tmp_path / "long.csv", sets, by="study", k=CUTOFFS).to_pandas(), paths, sets)
    several = cr.validate_many(list(paths.values()), sets, k=CUTOFFS).to_pandas()
    assert_rows_match(several, {path.name: path for path in paths.values()}, sets)


def test_a_very_long_ranking_gets_the_same_tie_correction():
    table = {"gene": np.arange(1_100_000), "score": SHAPES["two decimals"](np.random.default_rng(0), 1_100_000)}
    sets = {"a": list(range(50))}
    assert_rows_match(cr.validate_many(table, sets, k=CUTOFFS).to_pandas(), {"score": table}, sets)


def test_the_result_has_plain_text_columns():
    result = cr.validate_many(pl.DataFrame({"gene": ["A", "B"], "x": [1, 2], "y": [2, 1]}), {"s": ["A"], "t": ["B"]})
    assert result.select("ranking", "gene_set", "auc").rows() == [
        ("x", "s", 0),
        ("x", "t", 1),
        ("y", "s", 1),
        ("y", "t", 0),
    ]
    assert result.schema["ranking"] == pl.String


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"duplicates": "error"}, "'A' has a score in rows 0 and 1"),
        ({"duplicates": "keep"}, "'A' has a score in rows 0 and 1"),
        ({"by": "study", "duplicates": "error"}, "'A' has a score in rows 0 and 1"),
        ({"by": "gaps"}, "empty in row 1"),
        ({"by": "study", "scores": ["score"]}, "not both"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cr.validate_many(
            {"gene": ["A", "A"], "score": [1, 2], "study": ["s", "s"], "gaps": ["s", ""]}, ["A"], **options
        )


def test_too_many_pairs_are_refused():
    table = {"gene": ["A"], **dict.fromkeys(map(str, range(10_001)), np.ones(1))}
    with pytest.raises(ValueError, match="limit"):
        cr.validate_many(table, {str(number): ["A"] for number in range(10_000)})


def test_the_limit_counts_the_pairs_of_all_tables():
    sets, long = (
        {str(number): ["A"] for number in range(10_000)},
        {"gene": ["A"] * 6000, "score": range(6000), "by": range(6000)},
    )
    with pytest.raises(ValueError, match="120,000,000 pairs"):
        cr.validate_many([long, long], sets, score="score", by="by")


def test_groups_that_hold_or_spell_different_genes_are_each_matched_as_if_alone():
    random, tables = np.random.default_rng(0), {}
    for group in range(40):
        genes = [f"ENSG{number:011}.{random.integers(3)}" for number in random.integers(12, size=group)]
        tables[f"{group:02}"] = {"gene": [*genes, f"own {group}", None], "score": random.integers(5, size=group + 2)}
    sets = {"bare": [f"ENSG{number:011}" for number in range(8)], "versions": [f"ENSG{1:011}.{v}" for v in range(3)]}
    long = pd.concat(pd.DataFrame(table).assign(group=name) for name, table in tables.items())
    for rule in ("best", "mean"):
        result = cr.validate_many(long.sample(frac=1, random_state=0), sets, by="group", k=CUTOFFS, duplicates=rule)
        assert_rows_match(result, tables, sets, duplicates=rule)


def test_scores_by_gene_are_one_ranking():
    scores = {"A": 3.0, "B": 2.0, "C": 1.0}
    for ranking in (scores, pd.Series(scores)):
        assert np.asarray(cr.validate_many(ranking, {"top": ["A"], "last": ["C"]})["auc"]).tolist() == [1, 0]
