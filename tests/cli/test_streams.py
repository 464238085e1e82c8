"""What the command does to its output files, its standard streams and its terminal."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from calibrank.cli import main
from click.testing import CliRunner
from samples import genome

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs /dev and descriptors")

COMMAND = [sys.executable, "-m", "calibrank"]
RANK = ["rank", "scores.csv", "--positive", "known.txt"]
STEERING = "\x1b]0;x\x07\x9b2J\u202e"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, controls = genome()
    pd.DataFrame(table).to_csv("scores.csv", index=False)
    Path("known.txt").write_text("\n".join(controls))


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize("destination", ["/dev/stdout", "/dev/stderr", "/dev/fd/{}", "link", "job.log"])
def test_a_log_that_is_open_is_added_to(destination):
    Path("link").symlink_to("/dev/stdout")
    (path := Path("job.log")).write_text("earlier\n")
    with path.open("a") as log:
        streams = {"stderr": log} if "stderr" in destination else {} if "fd" in destination else {"stdout": log}
        arguments = [*COMMAND, *RANK, "--json", destination.format(log.fileno())]
        subprocess.run(arguments, check=True, pass_fds=[log.fileno()], **{"stdout": subprocess.DEVNULL} | streams)
    assert json.loads(path.read_text().removeprefix("earlier\n"))["verdict"] == "pass"
    assert path.read_text().startswith("earlier\n")


def test_the_file_on_standard_input_is_not_replaced():
    before = Path("scores.csv").read_text()
    with Path("scores.csv").open() as table:
        done = subprocess.run(
            [*COMMAND, "rank", "-", *RANK[2:], "--json", "scores.csv"], stdin=table, capture_output=True, check=False
        )
    assert (done.returncode, Path("scores.csv").read_text()) == (2, before)


def test_a_read_only_file_and_an_input_folder_are_left_alone():
    (kept := Path("kept.json")).write_text("old")
    kept.chmod(0o444)
    assert "read-only" in run(*RANK, "--json", "kept.json").stderr
    Path("table/deep").mkdir(parents=True)
    pd.read_csv("scores.csv").to_parquet("table/part.parquet")
    assert "folder" in run("many", "table", "--sets", "known.txt", "-o", "table/deep/pairs.parquet").stderr
    assert (kept.read_text(), list(Path("table/deep").iterdir())) == ("old", [])


@pytest.mark.parametrize(
    ("arguments", "stream", "status"),
    [
        (["rank", "absent.csv", *RANK[2:]], "stderr", 2),
        (["rank", "--nonsense"], "stderr", 2),
        (RANK, "stdout", 0),
        ([*RANK, "--lower-is-better"], "stdout", 1),
    ],
)
def test_a_closed_pipe_does_not_change_the_exit_status(arguments, stream, status):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, *arguments], check=False, **{stream: writer}).returncode == status
    os.close(writer)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error_and_no_verdict():
    with Path("/dev/full").open("w") as full:
        assert subprocess.run([*COMMAND, *RANK], stdout=full, stderr=full, check=False).returncode == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["rank", "odd.parquet", "--positive", "known.txt", "--name", STEERING, "--html", f"{STEERING}.html"],
        ["rank", "odd.parquet", "--positive", "known.txt", "--markdown", "-"],
        ["rank", "odd.parquet", "--positive", "known.txt", "--json", "-"],
        ["rank", "odd.parquet", "--positive", "known.txt", "--multiqc", "-"],
        ["many", "odd.parquet", "--sets", "known.txt", "-o", "-"],
        ["rank", STEERING, "--positive", "known.txt"],
        ["rank", "odd.parquet", STEERING],
        ["rank", f"--{STEERING}"],
        [STEERING],
    ],
)
def test_control_characters_reach_no_terminal(arguments):
    pd.read_csv("scores.csv").rename(columns={"score": STEERING}).to_parquet("odd.parquet")
    shown = CliRunner().invoke(main, arguments, color=True).output
    assert shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_exit_zero_hides_a_verdict_but_no_error():
    assert [run(*RANK, *more, "--exit-zero").exit_code for more in (["--lower-is-better"], ["--score", "absent"])] == [
        0,
        2,
    ]
