"""`rank` against pandas."""

import calibrank as cr
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from calibrank import _core
from calibrank.cli import main
from calibrank.sources.columns import as_texts
from click.testing import CliRunner
from pandas.testing import assert_frame_equal, assert_series_equal

METHODS = ["average", "min", "max", "dense", "first"]
SHAPES = {
    "normal": lambda random, n: random.normal(size=n),
    "ties": lambda random, n: random.normal(size=n).round(1),
    "mostly zero": lambda random, n: random.exponential(size=n) * (random.random(n) < 0.1),
    "p-values": lambda random, n: random.random(n) ** 200,
    "outliers": lambda random, n: np.where(
        random.random(n) < 0.02, random.choice([np.inf, -np.inf, 1e300], n), 1 + random.random(n) * 1e-12
    ),
    "missing": lambda random, n: np.where(random.random(n) < 0.3, np.nan, random.normal(size=n).round(2)),
    "extreme integers": lambda random, n: random.choice([-(2**63), 2**63 - 1, 2**53, 2**53 + 1, 0], n),
    "float32": lambda random, n: random.normal(size=n).astype(np.float32),
}


def random_options(random):
    return {"method": str(random.choice(METHODS)), "ascending": random.random() < 0.5, "pct": random.random() < 0.5}


@pytest.mark.parametrize("shape", SHAPES)
def test_groups_of_every_size(shape):
    random = np.random.default_rng(0)
    sizes = [*range(1, 140), 255, 256, 257, 700, 5000, 20_000]
    groups = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = pd.Series(SHAPES[shape](random, len(groups)), name="x")
    for method in METHODS:
        options = random_options(random) | {"method": method}
        assert_series_equal(
            cr.rank(values, by=groups, **options), values.groupby(groups).rank(**options), check_exact=True
        )


@pytest.mark.parametrize("method", METHODS)
def test_a_column_or_group_too_large_for_the_cache(method):
    random = np.random.default_rng(1)
    values, groups = pd.Series(SHAPES["missing"](random, 220_000)), random.random(220_000) < 0.95
    assert_series_equal(cr.rank(values, method=method, pct=True), values.rank(method=method, pct=True))
    assert_series_equal(cr.rank(values, by=groups, method=method), values.groupby(groups).rank(method=method))


@pytest.mark.parametrize("size", [(0, 3), (3, 0), (1, 1), (700, 3), (3, 700), (530, 210)])
def test_arrays_and_frames_in_any_layout(size):
    random = np.random.default_rng(2)
    array = SHAPES["missing"](random, size[0] * size[1]).reshape(size)
    for axis in (0, 1):
        options = random_options(random) | {"axis": axis}
        expected = pd.DataFrame(array).rank(**options)
        for layout in (array, np.asfortranarray(array), np.repeat(array, 2, 1)[:, ::2], np.ma.masked_invalid(array)):
            np.testing.assert_array_equal(cr.rank(layout, **options), expected)
        apart = pd.DataFrame({at: array[:, at].copy() for at in range(size[1])}, range(size[0]), copy=False)
        for frame in (pd.DataFrame(array), apart):
            assert_frame_equal(cr.rank(frame, **options), frame.rank(**options))


COLUMNS = {
    "text": ["b", "a ", "a", None, "", "b"],
    "dates": pd.to_datetime(["2020-01-02", None, "2019-01-01", "2020-01-02", "2021-01-01", "1960-01-01"]),
    "ordered": pd.Categorical(["low", "high", None, "low", "mid", "high"], ["low", "mid", "high"], ordered=True),
    "bool": [True, False, True, True, False, False],
    "nullable": pd.array([3, None, 1, 3, 2, 0], "Int64"),
    "arrow": pd.array([0.5, None, 1, 0.5, 0, 0], "float64[pyarrow]"),
    "floats": [0.5, np.nan, 1, 0.5, -0.0, 0],
}


@pytest.mark.filterwarnings("ignore:Specifying null_placement")
@pytest.mark.parametrize("name", COLUMNS)
def test_other_types_as_values_and_as_groups(name):
    column, values = (
        pd.Series(COLUMNS[name], list("uvwxyz"), name=name),
        pd.Series([4.0, 2, 6, 1, 1, 3], list("uvwxyz")),
    )
    # pandas 2 gives a rank to the missing values of a nullable column.
    plain = column.astype(float) if name == "nullable" else column
    for method in ("average", "min"):
        expected = plain.rank(method=method).astype(column.rank(method=method).dtype)
        assert_series_equal(cr.rank(column, method=method), expected)
    assert_series_equal(cr.rank(values, by=column), values.groupby(column, observed=True).rank())


def test_by_as_pandas_takes_it():
    frame = pd.DataFrame(
        {"g": list("aabba"), "h": [1, 2, 1, 1, 1], "x": [3, 1, 2, 5, 0], "y": [0.5, 1, 2, 1, 7]}, list("vwxyz")
    )
    numbers = frame[["x", "y"]].rename_axis("row")
    for by in ("g", ["g", "h"], ["g", frame.h.to_numpy()]):
        assert_frame_equal(cr.rank(frame, by=by), frame.groupby(by).rank())
    for by in (frame.g[::-1], frame.g[1:], list("aabba"), frame.g.to_dict(), "row"):
        assert_frame_equal(cr.rank(numbers, by=by), numbers.groupby(by).rank())
    assert_frame_equal(cr.rank(numbers, axis="columns"), numbers.rank(axis=1))


def test_each_kind_comes_back():
    columns, expected = {"g": list("aab"), "x": [2.0, None, 5.0]}, [1.0, None, 1.0]
    assert cr.rank(pl.DataFrame(columns), by="g").to_dict(as_series=False) == {"x": expected}
    assert cr.rank(pa.table(columns), by="g").to_pydict() == {"x": expected}
    assert cr.rank(pl.Series("x", columns["x"]), by=pl.Series(columns["g"])).equals(
        pl.Series("x", expected), check_names=True
    )
    assert cr.rank(pa.array(columns["x"])).to_pylist() == [1, None, 2]
    np.testing.assert_array_equal(cr.rank([2, None, 5]), [1, np.nan, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mean"}, "method must be one of"),
        ({"axis": 2}, "axis must be 0"),
        ({"axis": 1}, "one dimension"),
        ({"by": [1, 2]}, "same length"),
        ({"by": "g"}, "no such column"),
        ({"ascending": "no"}, "True or False"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        cr.rank(pd.Series([1, 2, 3]), **options)


def test_the_command_adds_ranks_and_keeps_the_rest(tmp_path):
    (tmp_path / "in.csv").write_text("case,id,score\na,007,0.5\na,08,0.9\nb,1,\nb,2,0.1\n")
    done = CliRunner().invoke(
        main, ["ranks", str(tmp_path / "in.csv"), "--score", "score", "--by", "case", "--descending"]
    )
    rows = [line.replace('"', "").split("\t") for line in done.output.splitlines()]
    assert [[row[1], row[3]] for row in rows] == [
        ["id", "score_rank"],
        ["007", "2"],
        ["08", "1"],
        ["1", ""],
        ["2", "1"],
    ]


@pytest.mark.parametrize(
    "names", [["a", "b", " a", None, "", "ab"], ["x" * 40 + "1", "x" * 40 + "2", "x" * 20], [3, -1, 2**60, None]]
)
@pytest.mark.parametrize("run", [1, 40, 3000])
def test_groups_in_runs_are_numbered_as_any_others(names, run):
    random = np.random.default_rng(run)
    rows = np.repeat(random.integers(len(names), size=150_000 // run), random.integers(1, 2 * run, 150_000 // run))
    column = pa.array(names).take(rows)
    for layout in (pa.chunked_array([column[:70_001], column[70_001:]]), pl.Series(column), column.dictionary_encode()):
        texts = as_texts(layout, "by")
        codes, distinct = texts.encode()
        labels = [(label and label.strip()) or None for label in texts.to_list()]
        in_order = {label: code for code, label in enumerate(filter(None, dict.fromkeys(labels)))}
        assert codes.tolist() == [in_order.get(label, _core.NO_ID) for label in labels]
        assert distinct.to_list() == list(in_order)
