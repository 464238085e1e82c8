"""Where the header is, and what the cells mean. All files are synthetic."""

import calibrank as cr
import numpy as np
import openpyxl
import pytest
from calibrank.sources.columns import numbers_in, texts_in
from calibrank.sources.source import Outcome

BODY = "AAA1,0.5,0.25\nBBB2,1.5,0.5\nCCC3,2.5,0.75\n"


@pytest.fixture
def opened(tmp_path):
    def opened(text, name="table.txt"):
        (tmp_path / name).write_text(text)
        return cr.open_file(tmp_path / name)

    return opened


def texts(table, name, role="text"):
    return texts_in(table.collect({name: role}), name).to_list()


def numbers(table, name):
    return numbers_in(table.collect({name: "number"}), name).to_numpy().tolist()


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("", "column_1 column_2 column_3"),
        ("0,1,2\n", "0 1 2"),
        (",0,1\n", "column_1 0 1"),
        ("gene,0,7\n", "gene 0 7"),
        ("Knockout,7,14\n", "Knockout 7 14"),
        ("gene,2020,total\n", "gene 2020 total"),
        ("gene,X,Y\n", "gene X Y"),
        ("WHAT,A,B\n", "WHAT A B"),
        ("My screen\nRun on the second day\n\nwhat,a,b\n", "what a b"),
        ("My screen,,\nGenes were ranked by effect,,\nwhat,a,b\n", "what a b"),
        ("Screen,second run,by hand\ngene,a,b\n", "gene a b"),
        ("Replicates,3,\nThreshold,0.05,\ngene,a,b\n", "gene a b"),
        (",Discovery,\nwhat,a,b\n", "what a b"),
        (",2019,2020\ngene,a,b\n", "gene a b"),
        ("Details,Discovery,Discovery\nwhat,a,b\n", "what a b"),
        (",Discovery,Replication\ngene,p,p\n", "gene Discovery_p Replication_p"),
        (",Discovery,Replication\nwhat,p,p\n", "what Discovery_p Replication_p"),
        (",Europe,\n,Men,Women\ngene,p,p\n", "gene Men_p Women_p"),
        (",Men,Women\n,Adult,\ngene,p,p\n", "gene Men_Adult_p Women_Adult_p"),
        (",a,a\n,x,y\ngene,,\n", "gene x y"),
        ("gene,a,b\n,(mg/L),(h)\n", "gene a b"),
        ("gene,a,b\n,-,-\n", "gene a b"),
        ("gene,a,b\ngene,a,b\n", "gene a b"),
        ("# made by a tool\n#what,a,b\n", "what a b"),
        ("#1.2\n3,2\nName,a,b\n", "Name a b"),
        ("#1.3\n3,2,0,2\nid,a,b\ndose,10,20\ncell,MCF7,PC3\n", "id a b"),
    ],
)
def test_what_stands_above_the_data(opened, top, names):
    table = opened(top + BODY)
    assert table.names == [name if name.startswith("column") else name.replace("_", " ") for name in names.split()]
    assert (texts(table, table.names[0]), numbers(table, table.names[1])) == (["AAA1", "BBB2", "CCC3"], [0.5, 1.5, 2.5])


@pytest.mark.parametrize("first", ["Trp53,1,2", "C9orf72,0,1", "IDS,3.5,1", "ZZZ9,NA,NA", "ZZZ9,X,0.5", "ZZZ9,,"])
def test_a_first_row_of_data_is_kept(opened, first):
    assert texts(opened(f"{first}\n{BODY}"), "column_1") == [first.split(",")[0], "AAA1", "BBB2", "CCC3"]


def test_a_known_heading_in_another_column_makes_no_header(opened):
    assert texts(opened("AAA1,1,protein\nBBB2,2,lncRNA\n"), "column_1") == ["AAA1", "BBB2"]


def test_what_was_skipped_is_noted(opened):
    table = opened("Table S1\nMy screen\n\ngene,a,b\n" + BODY + "\ufeffgene,a,b\n" + BODY)
    assert len(texts(table, "gene")) == 6
    assert table.inputs[0].notes == ["lines 1 and 2 skipped", "line 4 is the header", "1 repeat of the header skipped"]


def test_a_header_in_the_middle_costs_no_row_above_it(opened):
    with pytest.raises(cr.InputError, match="line 2"):
        numbers(opened("ZZZ9,1,2\ngene,a,b\n" + BODY), "column_2")


def test_zero_and_one_above_integers_may_be_data(opened):
    assert numbers(opened("0,1\n1,1\n0,1\n1,0\n"), "column_2") == [1, 1, 1, 0]
    with pytest.raises(cr.InputError, match="ambiguous: line 1"):
        opened("0,1\n1,1\n0,0\n")


def test_the_annotations_of_a_gct_file_are_no_scores(opened):
    table = opened("#1.3\n2\t1\t2\t1\nid\tlength\tnote\ts1\ndose\tna\tna\t10\nA1\t300\tna\t0.5\nB1\t200\tna\t0.7\n")
    assert cr.validate_ranking(table, positive=["B1"]).positive.genes[0].score == 0.7


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,303.157", "345.5"], [1303.157, 345.5]),
        (["1,200", "3.5"], [1200, 3.5]),
        (["1.200", "3,5"], [1200, 3.5]),
        (["1,200", "3,5"], [1.2, 3.5]),
        (["1.200", "950"], [1.2, 950]),
        (["1,200", "1,200,300"], [1200, 1200300]),
        (["1.303,157", "2"], [1303.157, 2]),
        (["1 200,5", "1\u00a0200", "1'200"], [1200.5, 1200, 1200]),
        (["\u22121e\u22123", "\u20132", "+3"], [-0.001, -2, 3]),
        (["1,200", *["7"] * 400, "0.5"], [1200, *[7] * 400, 0.5]),
        (["1,200", *["7"] * 400, "0,5"], [1.2, *[7] * 400, 0.5]),
        (["#DIV/0!", "#N/A", "2"], [np.nan, np.nan, 2]),
        (["5e-324", "0", "0.000000", "1e308"], [5e-324, 0, 0, 1e308]),
    ],
    ids=lambda value: str(value[:2]),
)
def test_numbers(opened, cells, values):
    table = opened("gene\tscore\n" + "".join(f"G{n}\t{cell}\n" for n, cell in enumerate(cells)))
    np.testing.assert_array_equal(numbers(table, "score"), values)


@pytest.mark.parametrize("cell", ["1,20,000.5", "12,34.5", "1.2.3", "0x10", "1e", "5%", "--1"])
def test_what_is_no_number_is_refused_by_line(opened, cell):
    with pytest.raises(cr.InputError, match="line 3 of column 'score'"):
        numbers(opened(f"gene\tscore\nA\t0.5\nB\t{cell}\nC\t1.5\n"), "score")


def test_numbers_beyond_a_float_keep_their_order(opened):
    sizes = [
        "1e-99999",
        "9.99e-901",
        "0.01e-898",
        "1.01e-900",
        "2e-324",
        "5e-324",
        "1e-315",
        "1e-309",
        "1",
        "1e305",
        "1e400",
    ]
    cells = ["-inf", *(f"-{size}" for size in reversed(sizes)), "0", *sizes, "inf"]
    table = opened("gene,p\n" + "".join(f"G{n},{cell}\n" for n, cell in enumerate([*cells, "1e-900"])))
    *values, again = numbers(table, "p")
    assert (np.diff(values) > 0).all()
    assert again == values[cells.index("0.01e-898")]
    assert "keep their order" in table.inputs[0].notes[-1]


@pytest.mark.parametrize("start", [2**53, 2**63, -(2**62)])
def test_large_integers_keep_their_order(opened, start):
    table = opened(f"gene,score\nA,{start + 1}\nB,NA\nC,{start + 2}\nD,{start}\n")
    assert table.collect({"score": "number"})["score"].to_pylist() == [start + 1, None, start + 2, start]


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (["7157.0", "", "672.0"], ["7157", None, "672"]),
        (["7157", "1e+05", "7.157000e+03", "007"], ["7157", "100000", "7157", "007"]),
        (["250.0", "250.1", "250"], ["250.0", "250.1", "250"]),
        (["'TP53'", '"""KRAS"""', '="MARCH1"', "5'UTR"], ["TP53", "KRAS", "MARCH1", "5'UTR"]),
        (
            ['"a \\"b\\" c"', '"C:\\dir\\"', '"one\nand two, or three"'],
            ['a "b" c', "C:\\dir\\", "one\nand two, or three"],
        ),
    ],
)
def test_ids(opened, cells, ids):
    assert texts(opened("gene,score\n" + "".join(f"{cell},0.5\n" for cell in cells)), "gene") == ids


@pytest.mark.parametrize(
    ("cells", "event", "labels"),
    [
        ("+ - - +", "+", "+ - - +"),
        ("+ - NA +", "+", "+ - ? +"),
        ("+ - NA +", "-", "+ - ? +"),
        ("Major None NA Major", "Major", "Major None ? Major"),
        ("yes no - None", "yes", "yes no ? ?"),
        ("1 . 1 .", "1", "1 . 1 ."),
        ("+ " * 300 + "- NA", "+", "+ " * 300 + "- ?"),
        ("+ - " * 150 + "no", "+", "+ ? " * 150 + "no"),
    ],
    ids=lambda value: value[:16],
)
def test_the_other_label_is_the_non_event(opened, cells, event, labels):
    table = opened("y,risk\n" + "".join(f"{cell},0.5\n" for cell in cells.split()))
    assert [label or "?" for label in texts(table, "y", Outcome(event))] == labels.split()


def test_a_journal_workbook(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["Supplementary results"],
        ["Gene", "Discovery", None, "Replication"],
        [None, "beta", "P\nvalue", "beta", "n"],
    ]
    for row in [*rows, ["A1", 1, "#NUM!", 3, 10], [None, 2, 0.5, "#N/A", 20], ["B1", 3, 0.25, 5, 30]]:
        book.active.append(row)
    for cells in ["A1:E1", "A2:A3", "B2:C2", "D2:E2", "A4:A5"]:
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    table = cr.open_file(tmp_path / "book.xlsx")
    assert table.names == ["Gene", "Discovery beta", "Discovery P value", "Replication beta", "Replication n"]
    assert texts(table, "Gene") == ["A1", "A1", "B1"]
    np.testing.assert_array_equal(numbers(table, table.find("P value")), [np.nan, 0.5, 0.25])
    assert table.inputs[0].notes[:2] == ["row 1 skipped", "rows 2 and 3 are the header"]
