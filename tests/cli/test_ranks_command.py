"""`calibrank ranks` adds columns, and changes nothing else."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from calibrank.cli import main
from click.testing import CliRunner

LINES = [
    "gene\tid\tstrand\tchange\teach\tp\tn\tsite",
    "A\t007\t+\t-0.50\t-1;.;-2\t1e-400\t1\tnorth",
    "B\t008\t-\t+1.5\t.\t1e-500\tNA\tnorth",
    "C\t010\t-\t-2e-3\t3\t0.10\t3\tNA",
    "D\t011\t+\tNA\t4\t0.2\t4\t",
]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.tsv").write_text("\n".join(LINES))


def ranks(line):
    return CliRunner().invoke(main, ["ranks", *line.split()])


def test_cells_stay_as_written_and_a_missing_group_has_no_rank():
    added = ["p_rank", "2", "1", "", ""]
    assert ranks("in.tsv --score p --by site").output.splitlines() == list(
        map("\t".join, zip(LINES, added, strict=True))
    )


def test_parquet_has_numbers_only_where_they_lose_nothing():
    assert ranks("in.tsv --score p -o out.parquet").exit_code == 0
    assert pq.read_table("out.parquet", columns=["id", "change", "p", "n", "p_rank"]).to_pydict() == {
        "id": ["007", "008", "010", "011"],
        "change": [-0.5, 1.5, -0.002, None],
        "p": ["1e-400", "1e-500", "0.10", "0.2"],
        "n": [1, None, 3, 4],
        "p_rank": [2, 1, 3, 4],
    }
    assert pq.read_schema("out.parquet").field("n").type == pa.int64()


def test_formulas_are_defused_and_separators_quoted(tmp_path):
    pq.write_table(pa.table({"name": ["-1+A1", "a\tb"], "x": [2, 1]}), "in.parquet")
    assert ranks("in.parquet -o out.tsv").exit_code == 0
    assert (tmp_path / "out.tsv").read_text() == '"name"\t"x"\t"x_rank"\n"\'-1+A1"\t2\t2\n"a\tb"\t1\t1\n'


def test_lists_are_refused_as_text():
    pq.write_table(pa.table({"names": [["a"], []], "x": [2, 1]}), "in.parquet")
    assert "Write a .parquet file" in ranks("in.parquet").output
