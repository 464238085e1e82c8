import bz2
import gzip
import os
import threading

import calibrank as cr
import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from calibrank.sources.columns import numbers_in, texts_in

GENES, SCORES = ["nan", "NA", "AAMP", "w", "y"], [3.5, -2.25, 1e-7, 1200.0, None]
CLEAN = "gene,score\nnan,3.5\nNA,-2.25\nAAMP,1e-07\nw,1200\ny,NA\n"
TABS, BODY = CLEAN.replace(",", "\t"), CLEAN.partition("\n")[2]
ROWS = [["gene", "score"], *map(list, zip(GENES, SCORES, strict=True))]


def each_line(text, change):
    return "".join(change(number, line.split(",")) + "\n" for number, line in enumerate(text.splitlines()))


FORMS = {
    "clean": CLEAN,
    "tabs": TABS,
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": TABS.replace(".", ","),
    "quoted decimal commas": each_line(CLEAN, lambda _, c: f'{c[0]},"{c[1].replace(".", ",")}"'),
    "single spaces": CLEAN.replace(",", " "),
    "aligned": each_line(CLEAN, lambda _, cells: f"  {cells[0]:<8}{cells[1]:>9} "),
    "quoted and spaced": each_line(CLEAN, lambda _, cells: f'"{cells[0]}"  {cells[1]}'),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": each_line(CLEAN, lambda _, cells: ",".join(f'"{cell}"' for cell in cells)),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": TABS.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + TABS).encode("utf-16-be"),
    "latin-1 in another column": each_line(CLEAN, lambda n, c: ",".join([*c, "é" * (n + 1)])).encode("latin-1"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "comments": '# made by a tool, with "options\n#\n' + CLEAN.replace("w,", "# x,9\n#a note\nw,"),
    "header with a hash": "## version 2\n#" + TABS,
    "spaced header with a hash": "# " + CLEAN.replace(",", " "),
    "title": "Table S1. Scores,\n,\n" + CLEAN,
    "bare title": "Table 1\n" + TABS,
    "title with a comma": "Table S1, all scores\n\n" + CLEAN,
    "title over spaces": "Table 1\n" + CLEAN.replace(",", "  "),
    "group headings": "Details,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n\n" + CLEAN.replace("\nw", "\n,\n  \n\nw") + ",\n,\n",
    "no header": BODY,
    "no header, unscored first": "y,NA\n" + BODY.removesuffix("y,NA\n"),
    "R's unnamed header": CLEAN.replace("gene", '""'),
    "R's missing header": TABS.replace("gene\t", ""),
    "row numbers": each_line(CLEAN, lambda n, cells: ",".join([str(n or ""), *cells])),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the body": "gene,score\n" + BODY.replace("\n", ",\n"),
    "a cell of two lines": each_line(CLEAN, lambda n, c: ",".join([*c, '"one\ntwo"' if n else "note"])),
    "typographic minus": CLEAN.replace("-2", "\N{MINUS SIGN}2"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    **{f"missing as {mark!r}": CLEAN.replace("y,NA", f"y,{mark}") for mark in ["", "NaN", ".", "#N/A", " NA "]},
}


def saved(tmp_path, content, name="scores.txt"):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_reads_clean(source):
    result = cr.validate_ranking(source, positive=GENES)
    assert (result.n_rows, result.n_unscored) == (5, 1)
    assert {gene.gene: gene.score for gene in result.positive.genes} == dict(zip(GENES[:4], SCORES, strict=False))


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it(form, tmp_path):
    assert_reads_clean(saved(tmp_path, FORMS[form]))


def workbook(path, sheets):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(number, column, cell)
    else:
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
    book.save(str(path))
    return path


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls"])
def test_workbooks(name, tmp_path):
    titled = [["Table S1. Scores"], [], *ROWS]
    assert_reads_clean(workbook(tmp_path / name, {"Empty": [], "Data": titled}))
    path = workbook(tmp_path / name, {"Notes": [["about"]], "Data": titled})
    assert_reads_clean(cr.open_file(path, sheet="data"))
    with pytest.raises(ValueError, match="several sheets: 'Notes', 'Data'"):
        cr.open_file(path)
    with pytest.raises(ValueError, match="no sheet 'x'"):
        cr.open_file(path, sheet="x")


def test_a_header_of_two_rows_is_joined(tmp_path):
    rows = [["gene", "case", None, "control", None], [None, "beta", "p", "beta", "p"], *[["A", 1, 2, 3, 4]] * 3]
    names = cr.open_file(workbook(tmp_path / "book.xlsx", {"Data": rows})).names
    assert names == ["gene", "case beta", "case p", "control beta", "control p"]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Details,,Values,\na,b,c,d\nx,y,1,2\n", ["a", "b", "c", "d"]),
        ("Values,\nfeature,pathway\nx,y\n", ["feature", "pathway"]),
        ("sep=,\nfeature,pathway\nx,y\n", ["feature", "pathway"]),
        ("a,b,c\n1,x\ty,2\n", ["a", "b", "c"]),
    ],
)
def test_the_header_is_found(content, names, tmp_path):
    assert cr.open_file(saved(tmp_path, content)).names == names


def test_arrow_is_given_no_memory_that_python_owns(tmp_path, monkeypatch):
    # Its threads may let go of a buffer after the interpreter has begun to exit, which aborts the process.
    monkeypatch.delattr(pa, "py_buffer")
    table = cr.open_file(saved(tmp_path, gzip.compress(parquet_bytes())))
    assert table.collect({"gene": "text"})["gene"].to_pylist() == GENES


def test_binary_formats(tmp_path):
    table = pa.table({"gene": GENES, "score": SCORES})
    pq.write_table(table, tmp_path / "a.parquet")
    for name, writer in {"a.feather": pa.ipc.new_file, "a.arrows": pa.ipc.new_stream}.items():
        with writer(str(tmp_path / name), table.schema) as file:
            file.write_table(table)
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.from_arrow(table).create("scores")
    for name in ["a.parquet", "a.feather", "a.arrows", "a.duckdb"]:
        assert_reads_clean(tmp_path / name)
    assert_reads_clean(saved(tmp_path, gzip.compress((tmp_path / "a.parquet").read_bytes())))
    pq.write_to_dataset(table.append_column("part", [[1, 1, 2, 2, 2]]), tmp_path / "folder", ["part"])
    assert_reads_clean(tmp_path / "folder")


def test_a_database_is_not_changed_and_cannot_reach_other_files(tmp_path):
    path, other = tmp_path / "a.duckdb", saved(tmp_path, CLEAN, "other.csv")
    with duckdb.connect(path) as connection:
        connection.from_arrow(pa.table({"gene": GENES, "score": SCORES})).create("plain")
        connection.execute('alter table plain rename to "a ""b"; create view outside as from ' + f"'{other}'")
    before = path.read_bytes()
    assert_reads_clean(cr.open_file(path, table='a "b'))
    with pytest.raises(ValueError, match="several tables"):
        cr.open_file(path)
    with pytest.raises(ValueError, match="disabled"):
        cr.validate_ranking(cr.open_file(path, table="outside"), positive=GENES)
    assert path.read_bytes() == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[CLEAN]).start()
    assert_reads_clean(pipe)


LONG = "gene,score\n" + "".join(f"G{number},{number}\n" for number in range(300))


def parquet_bytes():
    pq.write_table(pa.table({"gene": GENES, "score": SCORES}), sink := pa.BufferOutputStream())
    return bytes(sink.getvalue())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n# nothing\n,\n", "is empty"),
        ("gene,score\n", "header but no rows"),
        ("gene,score,score\nA,1,2\n", "More than one column answers to 'score'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
        (gzip.compress(LONG.encode())[:-30], "cut short"),
        (parquet_bytes()[:-30], "cut short"),
        (b"PK\x03\x04" + bytes(40), "not a workbook"),
        (LONG + "G300", "line 302 has 1 cell where others have 2"),
        (LONG + "a,b,3\n", "line 302 has 3 cells"),
        (LONG + "X,high\n", "line 302 of column 'score' is 'high'"),
        (LONG + "X,1_0\n", "line 302"),
        (LONG + "#X,1\n", "line 302 starts with # like a comment"),
        ("colour,gene,score\n#FF0000,A,2\ngrey,B,1\n", "line 2 starts with # like a comment"),
        ("score\tp\tnote\nA\t3\t0.1\t\nB\t2\t0.5\t\n", "one name short"),
        (LONG + "Total,44850\n,\n", "ends with a row of totals"),
        (CLEAN.replace("3.5", "high"), "line 2 of column 'score' is 'high'"),
        (CLEAN.replace("3.5", "<0.001"), "line 2"),
        ("gene\tscore\nA\t1,200\nB\t950\n", "ambiguous"),
        ("gene;score\nA;1,5\nB;2.5\n", "other decimal marks"),
        ('gene,score,note\nA,1,"open\nB,2,x\nC,3,y\n', "line 2 opens a quote"),
        (LONG.replace("\n", ",x\n") + 'A,1,"open\nB,2,x\nC,3,y"\n', "line 302 opens a quote"),
        (CLEAN.replace("AAMP", "é").encode("latin-1"), "line 4 of column 'gene' is not valid UTF-8"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_cause(content, cause, tmp_path):
    with pytest.raises(cr.InputError, match=cause):
        cr.validate_ranking(saved(tmp_path, content), positive=["A"])


def test_a_missing_file_and_a_misplaced_option(tmp_path):
    with pytest.raises(cr.InputError, match="No such file"):
        cr.open_file(tmp_path / "absent.csv")
    with pytest.raises(cr.InputError, match="not a workbook"):
        cr.open_file(saved(tmp_path, CLEAN), sheet="Data")


@pytest.mark.parametrize(
    ("content", "genes", "scores"),
    [
        (f"gene,score\nA,{2**53 + 1}\nB,{2**53}\n", ["A", "B"], [1, 0]),
        ("gene,0,7\nA,1,0\nB,2,0\n", ["A", "B"], [0, 1]),
        (",0\nA,1.5\nB,2.5\n", ["A", "B"], [0, 1]),
        ("gene,score\n007,1\n7,2\n", ["007", "7"], [0, 1]),
        ("gene,score\n#N/A,1\nAAMP (14),2\n", ["#N/A", "AAMP (14)"], [0, 1]),
        ("gene;score\nA;1,200\nB;950\n", ["A", "B"], [0, 1]),
        ("gene,score\nA,-Inf\nB,inf\n", ["A", "B"], [0, 1]),
    ],
)
def test_cells_keep_their_meaning(content, genes, scores, tmp_path):
    table = cr.open_file(saved(tmp_path, content))
    gene, score = table.names[:2]
    columns = table.collect({gene: "text", score: "number"})
    assert (texts_in(columns, gene).to_list(), list(cr.percent_rank(numbers_in(columns, score)))) == (genes, scores)


@pytest.mark.parametrize("name", ["saved.csv", "saved.parquet"])
def test_a_frame_that_pandas_saved_reads_as_it_did_in_memory(name, tmp_path):
    frame = pd.DataFrame({"gene": [7157, 672, None, 3845], "lfc": [4.0, 3, 2, 1]}).iloc[[2, 0, 3, 1]]
    getattr(frame, f"to_{name[6:]}")(tmp_path / name)
    pd.testing.assert_frame_equal(
        cr.validate_many(tmp_path / name, [7157, 672]).to_pandas(), cr.validate_many(frame, [7157, 672])
    )


def test_decimal_commas_may_first_appear_late(tmp_path):
    result = cr.validate_ranking(saved(tmp_path, LONG.replace(",", ";") + "X;298,5\n"), positive=["X"])
    assert result.positive.genes[0].score == 298.5


def test_a_repeated_mark_is_no_id_in_a_file_only(tmp_path):
    path = saved(tmp_path, "gene,score\nTP53,4\nNA,3\nNA,2\nnan,1\n")
    result = cr.validate_ranking(path, positive=["NA", "nan"])
    assert (result.n_ranked, result.positive.missing) == (4, ["NA"])
    assert cr.validate_ranking({"gene": ["NA", "NA"], "score": [1, 2]}, positive=["NA"]).n_ranked == 1


@pytest.mark.parametrize(
    ("labels", "event"), [("TRUE FALSE", None), ("TRUE FALSE", "TRUE"), ("1.0 0.0", "1"), ("yes no", "yes")]
)
def test_outcomes_in_a_file(labels, event, tmp_path):
    yes, no = labels.split()
    path = saved(tmp_path, f"y,p\n{yes},0.9\n{no},0.2\nNA,0.5\n{no},0.1\n")
    model = cr.validate_model(path, outcome="y", prediction="p", event=event).models["p"]
    assert (model.n, model.n_events, model.n_missing, model.roc_auc) == (3, 1, 1, 1)
