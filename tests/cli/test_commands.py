import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import calibrank as cr
import pandas as pd
import pytest
from calibrank.cli import main
from click.testing import CliRunner
from samples import cohort, genome


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (table, controls), (y, proba) = genome(), cohort()
    pd.DataFrame(table | {"other": proba}).to_csv("scores.csv", index=False)
    pd.DataFrame({"y": y, "a": proba, "b": proba**2, "site": ["x", "z"] * 1000}).to_csv("risks.csv", index=False)
    for name, text in {
        "known.txt": "\n".join(controls),
        "sets.gmt": "=SUM(A1)\tna\tG1\tG2\nplain\tna\tG100\tG200\n",
        "tests.csv": "intervention,expected_direction,observed_direction\nup,1,1\ndown,-1,1\n",
        "importance.csv": "feature,drop\nf1,0.3\nf2,0.1\n",
        "map.csv": "feature,pathway\nf1,repair\n",
        "events.csv": "key_event,conservation,human_activation,rodent_activation,chemical\nKE1,conserved,1,1,x\n",
        "expected.csv": "group,feature,direction\n1,a,1\n",
    }.items():
        Path(name).write_text(text)


def run(command, **options):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False, **options)


@pytest.mark.parametrize(
    ("command", "status", "text"),
    [
        ("rank scores.csv --positive known.txt", 0, "PASS: Gene ranking: scores.csv"),
        ("rank scores.csv --positive known.txt --lower-is-better", 1, "FAIL"),
        ("rank scores.csv --positive known.txt --min-positive-recall 0.99 -k 5", 1, "more than 99%"),
        ("rank scores.csv --negative housekeeping", 3, "INCONCLUSIVE"),
        ("rank scores.csv --positive sets.gmt::plain --positive known.txt", 0, "· plain"),
        ("rank scores.csv --positive known.txt --score score --score other", 1, "Paired comparison"),
        (
            "rank scores.csv --positive known.txt --layer score=9 --layer other --match-on other --draws 99",
            0,
            "Matched null",
        ),
        ("many scores.csv --sets sets.gmt --sets known.txt", 0, "2 rankings against 3 gene sets"),
        (
            "model risks.csv --outcome y --prediction a --prediction b --by site --bootstrap 50 --bins 5",
            0,
            "side by side",
        ),
        ("coherence tests.csv", 0, "1 of 2 tested"),
        ("coherence tests.csv --min-score 0.6", 1, "FAIL"),
        ("pathways importance.csv --map map.csv --importance drop", 0, "75%"),
        ("hrti events.csv", 0, "KE1: conserved and active"),
        ("hrti events.csv --by chemical --threshold 2", 0, "x, KE1"),
        ("expectations risks.csv --group y --control 0 --expectations expected.csv", 0, "1 of 1"),
        ("sets", 0, "PMID 29112224"),
        ("sets sets.gmt", 0, "G100 and G200"),
        ("demo", 0, "synthetic"),
    ],
)
def test_every_command_prints_a_summary_and_writes_reports(command, status, text):
    done = run(f"{command} --html r.html --markdown r.md --multiqc r_mqc.json")
    assert (done.exit_code, done.stderr) == (status, "")
    assert text in " ".join(done.stdout.split())
    assert all(Path(name).stat().st_size for name in ("r.html", "r.md", "r_mqc.json"))
    assert json.loads(run(f"{command} --json -").stdout)["schema_version"] == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("rank scores.csv", "--positive"),
        ("rank absent.csv --positive known.txt", "No such file"),
        ("rank scores.csv --positive omim", "omim_usher"),
        ("rank scores.csv --positive known.txt --score scor", "Did you mean 'score'"),
        ("rank scores.csv --positive known.txt --layer score=high", "not a number"),
        ("rank scores.csv --positive known.txt --html r.html --json known.txt", "is an input"),
        ("rank scores.csv --positive known.txt --json r.html --html r.html", "same destination"),
        ("rank scores.csv --positive known.txt --html nowhere/r.html", "folder does not exist"),
        ("many scores.csv --sets sets.gmt -o pairs.xlsx", ".parquet, .tsv or .csv"),
        ("model risks.csv --outcome site --prediction a", "--event"),
        ("coherence tests.csv --severity absent", "no column 'absent'"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(command, cause):
    done = run(command)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert not Path("r.html").exists()


def test_an_unexpected_error_does_not_look_like_a_failed_check(monkeypatch):
    monkeypatch.setattr("calibrank.analyses.demo.run_demo", lambda seed: 1 / 0)
    assert run("demo").exit_code == 2


def test_standard_input():
    piped, named = (
        json.loads(run(f"rank {name} --positive known.txt --json -", input=Path("scores.csv").read_bytes()).stdout)
        for name in ("-", "scores.csv")
    )
    assert (piped["positive"], piped["provenance"]["inputs"][0]["sha256"]) == (
        named["positive"],
        named["provenance"]["inputs"][0]["sha256"],
    )


def test_many_writes_tables_in_which_formulas_stay_text():
    for name in ("pairs.parquet", "pairs.tsv"):
        assert run(f"many scores.csv --sets sets.gmt -o {name}").exit_code == 0
    want, text = cr.validate_many("scores.csv", "sets.gmt").to_pandas(), pd.read_csv("pairs.tsv", sep="\t")
    pd.testing.assert_frame_equal(pd.read_parquet("pairs.parquet"), want)
    assert (text.gene_set[0], list(text.auc)) == ("'=SUM(A1)", pytest.approx(list(want.auc)))


def test_help_and_version():
    assert cr.__version__ in run("--version").stdout
    assert all(f"calibrank {name} " in run(f"{name} --help").stdout for name in main.list_commands(None))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_run_shows_progress_and_stops_on_ctrl_c():
    pd.DataFrame(dict(zip("yp", cohort(n=200_000), strict=True))).to_parquet("long.parquet")
    terminal, screen = os.openpty()
    command = [sys.executable, "-m", "calibrank", "model", "long.parquet", "--outcome", "y", "--prediction", "p"]
    # A shell ignores Ctrl-C in the jobs that it starts in the background, and children inherit that.
    hear = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen([*command, "--bootstrap", "1000000"], stderr=screen, preexec_fn=hear) as process:
        os.close(screen)
        shown = os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
        sent = time.monotonic()
        assert process.wait(30) == 130
    os.close(terminal)
    assert b"Bootstrap" in shown
    # The run would take many minutes. The bound is loose, since a test must not depend on the machine's speed.
    assert time.monotonic() - sent < 10
