"""Text is read in blocks and on several threads. Wherever it is cut, it reads as Python's csv module reads it."""

import bz2
import csv
import gzip
import io
import lzma
import operator
import os
import struct
import sys
import zipfile

import calibrank as cr
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from calibrank.sources import batches
from calibrank.sources.files import content, lines
from variant_files import bgzip

ROLES = {"gene": "text", "score": "number", "note": "text"}
NOTES = ["", "a b", 'the 5" end', "one, two; three\tfour", "first line\nand a second", "é", "x" * 300]


def synthetic(n, separator=",", ending="\n", seed=0):
    random = np.random.default_rng(seed)
    columns = {
        "gene": [f"G{number}" for number in random.integers(0, 10**7, n)],
        "score": (random.normal(size=n) * 10.0 ** random.integers(-30, 30, n)).tolist(),
        "note": [NOTES[at] for at in random.choice(len(NOTES), n, p=[0.5, 0.4, 0.02, 0.02, 0.02, 0.02, 0.02])],
    }
    text = io.StringIO()
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(text, delimiter=separator, lineterminator="\r\n").writerows(rows)
    return text.getvalue().replace("\r\n", ending).encode(), columns


def as_lists(columns):
    return {name: column.to_pylist() for name, column in columns.items()}


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", text)
    return packed.getvalue()


def halves(compress):
    return lambda text: compress(text[:1000]) + compress(text[1000:])


def zstd(text):
    return struct.pack("<II", 0x184D2A50, 4) + b"skip" + pa.compress(text, "zstd", asbytes=True)


PACKINGS = {
    "gzip": halves(gzip.compress),
    "bgzip": bgzip,
    "bzip2": halves(lambda text: bz2.compress(text, 1)),
    "zstd": halves(zstd),
    "xz": lzma.compress,
    "zip": zipped,
    "utf-16 in gzip": lambda text: gzip.compress(text.decode().encode("utf-16")),
}


@pytest.mark.parametrize(("separator", "ending"), [(",", "\n"), ("\t", "\r\n"), (";", "\r")])
@pytest.mark.parametrize("block", [97, 4096, lines.BLOCK_BYTES])
def test_any_cut_gives_the_same_columns(tmp_path, monkeypatch, separator, ending, block):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    text, columns = synthetic(min(30_000, 10 * block), separator, ending)
    (tmp_path / "table").write_bytes(text)
    assert as_lists(cr.open_file(tmp_path / "table").collect(ROLES)) == columns
    (tmp_path / "table").write_bytes(text + f"X{separator}high{separator}".encode())
    with pytest.raises(cr.InputError, match=f"line {len(text.splitlines()) + 1} of column 'score'"):
        cr.open_file(tmp_path / "table").collect(ROLES)


@pytest.mark.parametrize("packing", PACKINGS)
def test_compressed_text_streams_and_is_refused_when_cut(tmp_path, monkeypatch, packing):
    for module, name, value in [(lines, "BLOCK_BYTES", 5000), (batches, "BATCH_ROWS", 500), (batches, "STREAM_ABOVE_ROWS", 100), (content, "_HELD_BYTES", 2000)]:  # fmt: skip
        monkeypatch.setattr(module, name, value)
    text, columns = synthetic(4000)
    (tmp_path / "table").write_bytes(packed := PACKINGS[packing](text))
    parts = cr.open_file(tmp_path / "table").reduce(ROLES, lambda batch: [as_lists(batch)], operator.iadd)
    assert len(parts) > 5
    assert {name: [cell for part in parts for cell in part[name]] for name in ROLES} == columns
    (tmp_path / "table").write_bytes(packed[:-28])
    with pytest.raises(cr.InputError, match="cut short"):
        cr.open_file(tmp_path / "table").collect(ROLES)


def test_a_late_cell_changes_how_every_batch_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 100)
    monkeypatch.setattr(batches, "STREAM_ABOVE_ROWS", 100)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1000)
    rows = ["A\t1e-320\n", *(f"G{n}\t0.{n + 1}\n" for n in range(1000)), "B\t1e-400\n", "C\t1e-500\n"]
    (tmp_path / "p.tsv").write_text("gene\tp\n" + "".join(rows))
    result = cr.validate_ranking(tmp_path / "p.tsv", positive=list("ABC"), higher_is_better=False, duplicates="keep")
    assert sorted((gene.percentile, gene.gene) for gene in result.positive.genes) == [(1000 / 1002, "A"), (1001 / 1002, "B"), (1, "C")]  # fmt: skip


@pytest.mark.parametrize("start", ["", "gene,score\n" + "A,1\n" * 50_000])
def test_a_line_has_a_limit(tmp_path, monkeypatch, start):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1 << 20)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1 << 16)
    (tmp_path / "long.gz").write_bytes(gzip.compress(start.encode() + b"A" * (4 << 20)))
    with pytest.raises(cr.InputError, match="longer than the limit of 1 MiB"):
        cr.validate_ranking(tmp_path / "long.gz", positive=["A"])


def test_long_standard_input_is_read_from_a_copy_that_is_removed(tmp_path, monkeypatch):
    text, columns = synthetic(3000)
    monkeypatch.setattr(content, "_HELD_BYTES", 2000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
    table = cr.open_file("-")
    assert as_lists(table.collect(ROLES)) == columns
    assert len(list(tmp_path.iterdir())) == 1
    del table
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["csv", "gzip", "parquet", "feather", "folder"])
@pytest.mark.parametrize("change", ["replaced", "truncated"])
def test_a_file_that_changes_is_refused(tmp_path, monkeypatch, form, change):
    monkeypatch.setattr(content, "_HELD_BYTES", 100)

    def write(path, seed):
        text, columns = synthetic(500, seed=seed)
        if form in ("csv", "gzip"):
            path.write_bytes(gzip.compress(text) if form == "gzip" else text)
        elif form == "feather":
            with pa.ipc.new_file(str(path), pa.table(columns).schema) as file:
                file.write_table(pa.table(columns))
        else:
            pq.write_table(pa.table(columns), path)

    write(path := tmp_path / "table", 0)
    table = cr.open_file(tmp_path if form == "folder" else path)
    write(tmp_path / "other", 1)
    (tmp_path / "other").replace(path) if change == "replaced" else os.truncate(path, 200)
    with pytest.raises(cr.InputError, match="changed after it was opened"):
        table.collect(ROLES)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("held", [0, 1 << 20])
def test_a_name_that_is_not_utf8(tmp_path, monkeypatch, held):
    monkeypatch.setattr(content, "_HELD_BYTES", held)
    (path := tmp_path / os.fsdecode(b"g\xe8nes.csv")).write_text("gene,score\nA,2\nB,1\n")
    result = cr.validate_ranking(path, positive=["A"])
    assert "g\ufffdnes.csv" in repr(result)
    assert result.to_json().encode()


def test_an_input_is_known_by_any_name(tmp_path):
    (folder := tmp_path / "table").mkdir()
    pq.write_table(pa.table({"a": [1]}), folder / "part.parquet")
    (tmp_path / "link").hardlink_to(folder / "part.parquet")
    file, part = (cr.open_file(path).inputs[0] for path in (folder / "part.parquet", folder))
    paths = [tmp_path / "link", folder / "new.json", tmp_path / "new.json"]
    assert [[each.covers(path) for path in paths] for each in (file, part)] == [
        [True, False, False],
        [True, True, False],
    ]
