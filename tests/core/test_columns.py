from decimal import Decimal

import calibrank as cr
import duckdb
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from calibrank.sources.columns import as_texts
from samples import NUMBER_TYPES, genome, number_layouts, text_layouts, typed_values, without_provenance


@pytest.mark.parametrize("dtype", NUMBER_TYPES)
@pytest.mark.parametrize("n", [1, 70, 3001])
def test_every_type_and_layout_ranks_alike(dtype, n):
    random = np.random.default_rng(n)
    values = typed_values(random, n, dtype)
    for missing in (np.zeros(n, bool), random.random(n) < 0.2):
        want = oracle.percent_rank(values, "average", ~missing)
        for name, column in number_layouts(random, values, missing).items():
            np.testing.assert_array_equal(cr.percent_rank(column, ties="average"), want, name)
            if n > 1:
                np.testing.assert_allclose(
                    cr.percent_rank(column, ties="average", higher_is_better=False), 1 - want, atol=1e-15
                )


@pytest.mark.parametrize("label_type", ["?", "i8", "u1", "f4"])
@pytest.mark.parametrize("risk_type", ["f8", "f4"])
def test_paired_columns_may_break_at_different_rows(label_type, risk_type):
    random, n = np.random.default_rng(1), 2500
    proba = random.random(n).round(2).astype(risk_type)
    y, gaps = (random.random(n) < proba).astype(label_type), [random.random(n) < 0.05 for _ in range(2)]
    kept = ~gaps[0] & ~gaps[1]
    want = oracle.bins(y[kept].astype(float), proba[kept], (np.arange(11) / 10).astype(risk_type))[3]
    auc = oracle.placements(y[kept], proba[kept])[0].mean()
    risks = number_layouts(random, proba, gaps[1])
    for name, labels in number_layouts(random, y, gaps[0]).items():
        for other in ("chunked", "every other"):
            assert cr.expected_calibration_error(labels, risks[other], nan_policy="omit") == oracle.near(want), name
            assert cr.roc_auc(labels, risks[other], nan_policy="omit") == oracle.near(auc), name


@pytest.mark.parametrize("letters", ["ABab01-. é", "ABab01-. "])
@pytest.mark.parametrize("widths", [(1, 12), (1, 17), (1, 33), (10, 45)])
def test_every_text_layout_reads_alike(widths, letters):
    random = np.random.default_rng(2)
    pool = ["".join(random.choice(list(letters), random.integers(*widths))) for _ in range(700)]
    for gaps in (0, 0.1):
        ids = [None if random.random() < gaps else str(random.choice(pool)) for _ in range(1500)]
        want = [(gene or "").strip() or None for gene in ids]
        for name, column in text_layouts(random, ids).items():
            texts = as_texts(column, "ids")
            assert texts.to_list() == want, name
            assert texts.distinct() == tuple(dict.fromkeys(filter(None, want))), name


@pytest.mark.parametrize(("n", "n_distinct"), [(3000, 40), (140_000, 3000)])
def test_few_distinct_texts_are_numbered_as_they_first_appear(n, n_distinct):
    random = np.random.default_rng(3)
    pool = [None, *("".join(random.choice(list("Aa0 é"), random.integers(1, 20))) for _ in range(n_distinct))]
    # Some texts first appear late, in another thread's share of the rows.
    picks = random.integers(np.linspace(2, len(pool), n).astype(int))
    ids = [pool[pick] for pick in picks]
    numbers = {"integers": pa.array(picks, mask=picks == 0), "floats": np.where(picks == 0, np.nan, picks)}
    for texts, layouts in [(ids, text_layouts(random, ids)), ([str(pick or "") for pick in picks], numbers)]:
        want_codes, want = pd.factorize(np.array([(text or "").strip() or None for text in texts]))
        for name, column in layouts.items():
            codes, distinct = as_texts(column, "ids").factorize()
            assert distinct == tuple(want), name
            np.testing.assert_array_equal(codes.view(np.int32), want_codes, name)


@pytest.mark.parametrize(
    "ids", [[7157, 672, 1], np.array([7157.0, 672, np.nan]), pa.array([7157, 672, None], pa.uint64())]
)
def test_numeric_ids_match_their_digits(ids):
    assert cr.validate_ranking({"gene": ids, "score": [3, 2, 1]}, positive=["7157", 672]).positive.n_found == 2


def test_decimals_nulls_and_large_integers():
    assert list(cr.percent_rank(pa.array([Decimal("0.3"), None, Decimal("0.1")]))) == oracle.near([1, np.nan, 0])
    assert np.isnan(cr.percent_rank(pa.nulls(2))).all()
    assert list(cr.percent_rank([2**63 + 1, None, 2**63])) == oracle.near([1, np.nan, 0])
    assert list(cr.percent_rank(pl.Series([2**53 + 1, 2**53]))) == [1, 0]
    assert list(cr.percent_rank([True, 2, 0.5, None, np.float32(3)])) == oracle.near([1 / 3, 2 / 3, 0, np.nan, 1])
    assert len(cr.percent_rank([])) == 0


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["10", "9"], "row 0.*'10'"),
        ([1.0, None, "x"], "row 2.*'x'"),
        (pl.Series([None, "3"]), "row 1.*'3'"),
        (pd.Series(["a"], dtype="category"), "'a'"),
        (np.array(["2020-01-01"], "datetime64[D]"), "must hold numbers"),
        (pd.Series(pd.to_datetime(["2020-01-01"], utc=True)), "must hold numbers"),
        ([1j], "must hold numbers"),
        (np.zeros((3, 2)), r"predict_proba\(X\)\[:, 1\]"),
        ([[1, 2]], "one-dimensional"),
        (pl.DataFrame({"a": [1]}), "not a table"),
        (pa.table({"a": [1]}), "not a table"),
        (3.0, "must be a column"),
        ({1.0, 2.0}, "must be a column"),
        ([2**64, 1], "64 bits"),
        ([2**60, 2**60 + 1, 0.5], "too large for a float"),
    ],
)
def test_what_is_not_a_column_of_numbers_is_refused(column, message):
    with pytest.raises(cr.InputError, match=message):
        cr.percent_rank(column)


def _tables(columns):
    arrow = pa.table(columns)
    frame = pl.DataFrame(arrow)
    return [
        arrow,
        arrow.to_batches()[0],
        arrow.to_reader(),
        frame,
        frame.lazy(),
        arrow.to_pandas(),
        duckdb.from_arrow(arrow),
    ]


def test_every_kind_of_table_gives_the_same_result():
    table, controls = genome()
    want = without_provenance(cr.validate_ranking(table, positive=controls))
    awkward = {'the "gene"; --': table["gene"], "^.*$": table["score"], "unused": [[1]] * len(table["gene"])}
    indexed = [pd.DataFrame(table).set_index("gene"), pd.DataFrame({"x": table["score"]}, index=table["gene"])]
    for source in [*_tables(awkward), *indexed]:
        assert without_provenance(cr.validate_ranking(source, positive=controls)) == want, type(source)


def test_a_table_comes_back_as_the_kind_that_was_given():
    columns = {"expected_direction": [1, -1], "observed_direction": [1, 1]}
    kinds = [type(cr.biological_coherence_summary(table)) for table in [columns, *_tables(columns)]]
    assert kinds == [*[pa.Table] * 4, pl.DataFrame, pl.LazyFrame, pd.DataFrame, duckdb.DuckDBPyRelation]


def test_column_names_are_forgiving_but_never_guessed():
    table = {" Gene ": ["A", "B"], "a": [1, 2], "A ": [2, 1]}
    assert cr.validate_ranking(table, score="a", positive=["B"]).positive.median_percentile == 1
    with pytest.raises(ValueError, match="More than one column"):
        cr.validate_ranking(table, score="A", positive=["B"])
    with pytest.raises(ValueError, match="candidates are 'a', 'A '"):
        cr.validate_ranking(table, positive=["B"])
    with pytest.raises(KeyError, match="Did you mean ' Gene '"):
        cr.validate_ranking(table, gene="Genes", score="a", positive=["B"])
    assert cr.validate_ranking({"Gene Symbol": ["A"], "note": ["x"], "n": [1]}, positive=["A"]).positive.n_found == 1
    with pytest.raises(ValueError, match="same number of rows"):
        cr.validate_ranking({"gene": ["A"], "score": [1, 2]}, positive=["A"])


@pytest.mark.parametrize("by", [["a", "b", "a", "b"], ["a", "a ", "a", "a "], ["", "a", "", "a"]])
def test_numpy_strings_are_groups_as_they_are_written(by):
    assert cr.rank(np.arange(4.0), by=np.array(by)).tolist() == [1, 1, 2, 2]


def test_a_cutoff_is_not_mistaken_for_an_equal_value_of_another_type():
    assert cr.recall_at_k([1, 0], [2, 1], 1) == cr.recall_at_k([1, 0], [2, 1], np.int64(1)) == 1
    for k in (True, 1.0):
        with pytest.raises(cr.InputError, match="whole number of genes"):
            cr.recall_at_k([1, 0], [2, 1], k)


def test_lists_may_mix_integers_with_floats_and_numpy_scalars():
    for scores in ([3, 0.5, None, np.float64(2.5), np.int64(1), True], [3, 0, None, np.int64(2), 1, np.True_]):
        np.testing.assert_array_equal(cr.rank(scores), [5, 1, np.nan, 4, 2.5, 2.5])
    with pytest.raises(ValueError, match="too large for a float"):
        cr.percent_rank([2**53 + 1, 0.5])


@pytest.mark.parametrize("spread", [1, 3, 10**12])
def test_integers_are_numbered_as_they_first_appear(spread):
    random = np.random.default_rng(spread)
    values = spread * random.integers(-2000, 2000, 5000)
    column = pa.array(values, mask=random.random(5000) < 0.1)
    in_order = {value: code for code, value in enumerate(dict.fromkeys(column.drop_null().to_pylist()))}
    codes, distinct = as_texts(pa.chunked_array([column[:999], column[999:]]), "by").encode()
    assert codes.tolist() == [in_order.get(value, 2**32 - 1) for value in column.to_pylist()]
    assert distinct.to_list() == list(map(str, in_order))


@pytest.mark.parametrize("n_distinct", [50, 70_000])
def test_long_polars_categories_read_as_their_texts(n_distinct):
    ids = [f"long{number % n_distinct}" if number % 97 else None for number in range(70_000)]
    assert as_texts(pl.Series(ids, dtype=pl.Categorical), "ids").to_list() == ids


def test_short_string_views_are_read_inside_pandas_too():
    views = pa.array(["TP53", None, "MYC"]).cast(pa.string_view())
    assert as_texts(pd.Series(pd.arrays.ArrowExtensionArray(views)), "ids").to_list() == ["TP53", None, "MYC"]
