"""Every way to hold a matrix gives the same scores, and a malformed one is refused."""

import calibrank as cr
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from calibrank.sources.matrix import matrix, stored
from matrix_samples import counts, naive_scores, names, random_sets, write_frame, write_h5ad, write_matrix
from scipy import sparse

DENSE, GENES, CELLS = counts(150, 333), names(333), names(150, "cell")
DENSE[3] = DENSE[:, 7] = 0
MEMBERS, SETS = random_sets(333, [4, 60])
WANT = naive_scores(DENSE, MEMBERS, "auc")
FRAME = pd.DataFrame(DENSE, CELLS, GENES)


def check(given, want=WANT, **options):
    result = cr.score_sets(given, SETS, method="auc", **options)
    np.testing.assert_allclose(result.values, want, rtol=2e-7)
    return result


@pytest.fixture(params=["whole", "small blocks"])
def _block_size(request, monkeypatch):
    if request.param == "small blocks":
        monkeypatch.setattr(matrix, "WORK_PER_BLOCK", 1000)
        monkeypatch.setattr(stored, "VALUES_PER_READ", 1500)
        monkeypatch.setattr(stored, "VALUES_PER_BAND", 4000)


def scrambled(compressed, split=False):
    """With unsorted indices and stored zeros. With `split`, each value is also stored as two entries."""
    random, result = np.random.default_rng(0), compressed.copy()
    lines = np.repeat(np.arange(len(result.indptr) - 1), np.diff(result.indptr))
    if split:
        result.indptr, lines, result.indices = 2 * result.indptr, lines.repeat(2), result.indices.repeat(2)
        result.data = np.column_stack([result.data - 1, np.ones_like(result.data)]).ravel()
    order = np.lexsort((random.random(len(lines)), lines))
    result.indices, result.data = result.indices[order], result.data[order]
    return result


def wide_indices(compressed):
    compressed.indices, compressed.indptr = compressed.indices.astype(np.int64), compressed.indptr.astype(np.int64)
    return compressed


def in_records(dense):
    records = np.zeros(dense.shape, dtype=[("flag", "u1"), ("value", "f4")])
    records["value"] = dense
    return records["value"]


ARRAYS = {
    "C": DENSE,
    "Fortran": np.asfortranarray(DENSE),
    "part of Fortran": np.asfortranarray(np.vstack([DENSE, DENSE]))[:150],
    "strided": DENSE.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": DENSE[::-1, ::-1].copy()[::-1, ::-1],
    "records": in_records(DENSE),
    "objects": DENSE.astype(object),
    "coo": sparse.coo_matrix(DENSE),
    "lil": sparse.lil_matrix(DENSE),
    "dask": da.from_array(DENSE, chunks=(40, 100)),
    "sparse dask": da.from_array(DENSE, chunks=(40, 100)).map_blocks(sparse.csr_matrix),
}
for form in (sparse.csr_matrix, sparse.csc_array):
    ARRAYS |= {
        form.__name__: form(DENSE),
        f"64-bit {form.__name__}": wide_indices(form(DENSE)),
        f"unsorted {form.__name__}": scrambled(form(DENSE)),
        f"repeated entries {form.__name__}": scrambled(form(DENSE), split=True),
    }


@pytest.mark.usefixtures("_block_size")
@pytest.mark.parametrize("form", ARRAYS)
def test_arrays(form):
    given = ARRAYS[form]
    before = [getattr(given, part).copy() for part in ("data", "indices")] if "csr" in form or "csc" in form else []
    assert check(given, genes=GENES).samples == list(range(150))
    for part, was in zip(("data", "indices"), before, strict=False):
        np.testing.assert_array_equal(getattr(given, part), was)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", ">f4", "f8", "g"])
def test_types(dtype):
    values = DENSE.astype(dtype)
    forms = [np.asarray, np.asfortranarray] + [sparse.csr_array, sparse.csc_array] * (dtype not in ("f2", ">f4"))
    for form in forms:
        check(form(values), naive_scores(values.astype(float), MEMBERS, "auc") if dtype == "?" else WANT, genes=GENES)


def test_integers_beyond_floats_keep_their_order():
    check(DENSE.astype(np.int64) + 2**60, genes=GENES)


def test_a_masked_value_is_not_measured():
    masked = np.ma.masked_equal(DENSE, 1)
    check(masked, naive_scores(masked.filled(np.nan), MEMBERS, "auc"), genes=GENES)


def test_a_large_csc_matrix_is_read_in_several_tiles():
    dense = np.tile(DENSE, (40, 1))
    check(sparse.csc_array(dense), np.tile(WANT, (40, 1)), genes=GENES)


TABLES = {
    "headings": FRAME,
    "index": FRAME.T,
    "column": FRAME.T.rename_axis("id").reset_index(),
    "names in a column": FRAME.rename_axis("ModelID").reset_index().assign(lineage="lung"),
    "nullable": FRAME.astype("Float32"),
    "sparse": FRAME.astype(pd.SparseDtype("float32", 0)),
    "polars": pl.from_pandas(FRAME.reset_index()),
    "arrow": pa.Table.from_pandas(FRAME),
    "arrow by gene": pa.Table.from_pandas(FRAME.T),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_lie_either_way(form):
    assert check(TABLES[form]).samples == CELLS


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.T, FRAME.add_suffix(" (1)", axis=1)], ids=["headings", "index", "DepMap"]
)
def test_files_lie_either_way(tmp_path, frame, suffix):
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"table.{suffix}")
    assert check(path).samples == CELLS


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("heading", ["sample_id", None])
def test_numbered_samples_are_not_a_gene(tmp_path, suffix, heading):
    frame = FRAME.set_axis([100, 101, *range(200, 348)]).rename_axis(heading)
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"table.{suffix}")
    assert check(path).samples[:2] == ["100", "101"]


def test_a_heading_may_repeat(tmp_path):
    frame = pd.concat([FRAME.iloc[:, :50] - 1, FRAME, FRAME.iloc[:, :99] - 2], axis=1)
    frame.to_csv(path := tmp_path / "table.csv")
    for given in (frame, path):
        assert check(given).samples == CELLS


def test_a_table_that_matches_both_ways_needs_a_word():
    square = pd.DataFrame(DENSE.repeat(3, axis=0)[:333], GENES, GENES)
    by_row, by_column = (naive_scores(values, MEMBERS, "auc") for values in (square.to_numpy(), square.to_numpy().T))
    with pytest.raises(cr.InputError, match=r"both the table's headings.*gene="):
        check(square)
    check(square, by_column, gene="index")
    check(square.rename_axis("Symbol"), by_column)
    check(square, by_row, genes=square.columns)


@pytest.mark.usefixtures("_block_size")
@pytest.mark.parametrize(
    "storage", [{}, {"compression": "gzip"}, {"compression": "gzip", "shuffle": True}, {"compression": "lzf"}], ids=str
)
@pytest.mark.parametrize("form", ["C", "csr_matrix", "csc_array", "64-bit csc_array", "repeated entries csc_array"])
def test_h5ad_files(tmp_path, form, storage):
    assert check(write_h5ad(tmp_path / "cells.h5ad", ARRAYS[form], GENES, **storage)).samples == CELLS


def test_layers_and_names_in_var(tmp_path):
    path = write_h5ad(
        tmp_path / "cells.h5ad", -DENSE, names(333, "ENSG"), var={"name": GENES}, layers={"counts": DENSE}
    )
    with h5py.File(path, "a") as file:
        write_matrix(file.create_group("raw"), "X", sparse.csr_matrix(DENSE[:, ::-1]))
        write_frame(file["raw"], "var", GENES[::-1], {})
    check(path, genes="name", layer="counts")
    check(path, 1 - WANT, gene="name")
    result = check(path, layer="raw")
    with pytest.raises(cr.InputError, match="The column 'name' of var has them"):
        check(path)
    with pytest.raises(cr.InputError, match=r"no layer 'count'.*'counts'"):
        check(path, layer="count")
    with h5py.File(path, "a"):
        assert result.samples == CELLS, "a result must not hold its file open"


FAULTS = {
    "index too large": ("indices", lambda indices: np.r_[indices[:-1], 333]),
    "negative index": ("indices", lambda indices: np.r_[-1, indices[1:]]),
    "index past 32 bits": ("indices", lambda indices: indices.astype(np.int64) + 2**32),
    "fractional indices": ("indices", lambda indices: indices.astype(float)),
    "too few indices": ("indices", lambda indices: indices[:-1]),
    "too few values": ("data", lambda data: data[:-5]),
    "too few offsets": ("indptr", lambda offsets: offsets[:-1]),
    "falling offsets": ("indptr", lambda offsets: np.r_[0, offsets[-1], offsets[2:]]),
    "negative offset": ("indptr", lambda offsets: np.r_[0, -4, offsets[2:]]),
    "offsets from 1": ("indptr", lambda offsets: np.r_[1, offsets[1:]]),
    "offsets past the end": ("indptr", lambda offsets: np.append(offsets[:-1], 2**40)),
}


@pytest.mark.usefixtures("_block_size")
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_malformed_matrix_is_refused(tmp_path, form, fault):
    broken, (part, spoil) = form(DENSE), FAULTS[fault]
    setattr(broken, part, spoil(getattr(broken, part)))
    for given in (broken, write_h5ad(tmp_path / "cells.h5ad", broken, GENES)):
        with pytest.raises(cr.InputError, match="sparse matrix is malformed"):
            check(given, genes=GENES)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (DENSE[0], "has shape"),
        (DENSE[:0], "no samples"),
        (sparse.csc_array(DENSE[:0]), "no samples"),
        (DENSE.astype(complex), "real numbers"),
        (DENSE.astype(str), "real numbers"),
    ],
)
def test_what_is_no_matrix_is_refused(given, message):
    with pytest.raises(cr.InputError, match=message):
        check(given, genes=GENES)


def test_a_damaged_or_foreign_file_is_named(tmp_path):
    path = write_h5ad(tmp_path / "cells.h5ad", sparse.csr_matrix(DENSE), GENES, compression="gzip")
    content = path.read_bytes()
    with h5py.File(path) as file:
        chunk = file["X/data"].id.get_chunk_info(1).byte_offset
    for damaged in (content[: len(content) // 2], content[:chunk] + bytes(40) + content[chunk + 40 :]):
        path.write_bytes(damaged)
        with pytest.raises(cr.InputError, match=r"Cannot read cells\.h5ad: it is damaged"):
            check(path)
    with h5py.File(path, "w") as file:
        file["matrix"] = DENSE
    with pytest.raises(cr.InputError, match="not an AnnData one"):
        check(path)


def test_a_file_cannot_bring_in_another(tmp_path):
    other, path = (write_h5ad(tmp_path / name, DENSE, GENES) for name in ("other.h5ad", "cells.h5ad"))
    with h5py.File(path, "a") as file:
        del file["X"]
        file["X"] = h5py.ExternalLink(str(other), "X")
    with pytest.raises(cr.InputError, match="takes X from another file"):
        check(path)


def test_the_report_says_which_way_a_file_lies(tmp_path):
    table = pd.DataFrame({"G1": [3, 1], "G2": [2, 2], "G3": [1, 3]}, ["liver", "lung"])
    for lying, note in [(table, "3 columns read as genes"), (table.T, "liver and lung read as samples")]:
        lying.to_csv(tmp_path / "matrix.csv")
        assert note in cr.score_sets(tmp_path / "matrix.csv", ["G1"]).provenance.notes["matrix.csv"]
