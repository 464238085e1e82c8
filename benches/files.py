"""Whole commands on files, and text and Parquet that are streamed."""

import gzip
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import calibrank as cr
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from harness import ROWS, heading, in_fresh_process, peak_memory, race, race_heading, row, seconds_of_each, shown
from pyarrow import csv

COMMAND = Path(sys.executable).with_name("calibrank")
STREAMED_ROWS = 300_000_000

SECTIONS = ["commands", "text", "streaming"]


def _run(*command: object) -> None:
    assert subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=False).returncode in (0, 1)


def _save(folder: Path, n: int) -> tuple[Path, Path, Path]:
    import synthetic

    frame, controls = synthetic.genome(n)
    frame = frame.with_columns(other=synthetic.scores(n, "two decimals"))
    paths = folder / f"{n}.parquet", folder / f"{n}.tsv", folder / f"{n}.txt"
    pq.write_table(frame.to_arrow(), paths[0])
    frame.write_csv(paths[1], separator="\t")
    paths[2].write_text("\n".join(controls))
    return paths


def read_columns(path: str) -> int:
    used = ["gene_symbol", "composite_score"]
    if path.endswith(".parquet"):
        return pq.read_table(path, columns=used).num_rows
    options = csv.ReadOptions(), csv.ParseOptions(delimiter="\t"), csv.ConvertOptions(include_columns=used)
    return csv.read_csv(path, *options).num_rows


def commands() -> None:
    heading("The whole `calibrank rank` command", "File", "Command", "Yardstick", "Times the yardstick", "Limit")

    def report(file: str, ours: float, yardstick: str, theirs: float, start_up: float = 0) -> None:
        times = (ours - start_up) / theirs
        less = ", after start-up" if start_up else ""
        row(
            file,
            shown(ours),
            f"{yardstick}, {shown(theirs)}",
            f"{times:.2f}{less}",
            "2" if times <= 2 else "2 (missed)",
        )

    with tempfile.TemporaryDirectory() as folder:
        *small, few_known = _save(Path(folder), 20_000)
        importing = partial(_run, sys.executable, "-c", "import pyarrow.parquet")
        for path in small:
            ours, theirs = seconds_of_each(
                [partial(_run, COMMAND, "rank", path, "--positive", few_known), importing], 3
            )
            report(f"20,000 genes, {path.suffix}", ours, "`import pyarrow.parquet`", theirs)
        *large, known = _save(Path(folder), ROWS)
        for path, few_rows in zip(large, small, strict=True):
            inputs = (path, known), (few_rows, few_known)
            runs = [partial(_run, COMMAND, "rank", file, "--positive", genes) for file, genes in inputs]
            runs += [partial(in_fresh_process, "files", "read_columns", str(file)) for file in (path, few_rows)]
            ours, start_up, fresh, its_start_up, warm = seconds_of_each([*runs, partial(read_columns, str(path))], 4)
            file = f"10 million rows, {path.suffix}"
            report(file, ours, "pyarrow reading two columns, in a new process", fresh - its_start_up, start_up)
            report(file, ours, "the same, in a process that has done it before", warm, start_up)


def _by_arrow(path: Path, separator: str = "\t") -> int:
    options = csv.ParseOptions(delimiter=separator), csv.ConvertOptions(include_columns=["gene", "score"])
    return csv.read_csv(path, None, *options).num_rows


def _by_polars(path: Path, separator: str = "\t") -> int:
    return pl.read_csv(path, separator=separator, columns=["gene", "score"]).height


def _by_calibrank(path: Path) -> int:
    return len(cr.open_file(path).collect({"gene": "text", "score": "number"})["gene"])


def validate_once(path: str) -> str:
    cr.validate_ranking({"gene": ["G1"], "score": [1]}, positive=["G1"])
    before = peak_memory()
    cr.validate_ranking(path, score="score", positive=["G1"])
    return f"{(peak_memory() - before) / 1e6:,.0f} MB"


def text() -> None:
    """Synthetic tables: a long one, one like dbNSFP's, and one like DepMap's."""
    import pandas as pd

    random, n = np.random.default_rng(0), ROWS // 2
    long = pl.DataFrame({"gene": random.integers(0, 20_000, n), "score": random.random(n), "other": random.random(n)})
    long = long.with_columns(gene="G" + pl.col("gene").cast(pl.String))
    unused = {f"c{at}": pl.col("other").round(3).shift(at) if at % 4 == 0 else pl.lit(".") for at in range(400)}
    race_heading("Reading two columns of text")
    with tempfile.TemporaryDirectory() as folder:
        tsv, quoted, wide, aligned, square = (
            Path(folder, name) for name in ("a.tsv", "b.csv", "c.gz", "d.txt", "e.csv")
        )
        long.write_csv(tsv, separator="\t")
        long.write_csv(quoted, quote_style="non_numeric")
        wide.write_bytes(gzip.compress(long[:200_000].with_columns(**unused).write_csv(separator="\t").encode(), 1))
        files = {"5 million rows, TSV": (tsv, "\t"), "The same, quoted as R does": (quoted, ",")}
        for title, (path, separator) in (files | {"200,000 rows of 403 columns, gzip": (wide, "\t")}).items():
            peers = {"pyarrow": partial(_by_arrow, path, separator), "polars": partial(_by_polars, path, separator)}
            race(title, partial(_by_calibrank, path), peers, None)
        aligned.write_text("gene score\n" + "".join(f"{g:<10} {s:9.5f}\n" for g, s, _ in long[: n // 5].iter_rows()))
        by_pandas = {"pandas": lambda: len(pd.read_csv(aligned, sep=r"\s+"))}
        race("A million rows, aligned", partial(_by_calibrank, aligned), by_pandas, None)
        pl.DataFrame(random.normal(size=(300, 18_000))).write_csv(square)

        def all_columns() -> int:
            table = cr.open_file(square)
            return len(table.collect(dict.fromkeys(table.names, "number")))

        # With its usual small blocks, pyarrow takes a minute.
        blocks = csv.ReadOptions(block_size=1 << 26)
        peers = {
            "pyarrow": lambda: csv.read_csv(square, blocks).num_columns,
            "polars": lambda: pl.read_csv(square).width,
        }
        race("All of 18,000 columns, 300 rows", all_columns, peers, None)
        heading("`validate_ranking` on text", "File", "Extra memory")
        for title, path in {"200,000 rows of 403 columns, gzip": wide, "5 million rows, TSV": tsv}.items():
            row(title, in_fresh_process("files", "validate_once", str(path)))


def _write_dataset(folder: Path, n: int) -> list[str]:
    """Files of ten million variants each, and 51 of their ids."""
    for number in range(n // ROWS):
        random = np.random.default_rng(number)
        ids = pa.array(random.permutation(ROWS) + number * ROWS).cast(pa.string())
        risk = random.beta(2, 8, ROWS)
        table = pa.table({"gene": ids, "score": risk, "event": random.random(ROWS) < risk})
        pq.write_table(table, folder / f"{number}.parquet", use_dictionary=False)
    return [str(number) for number in range(0, n, n // 50 - 1)]


def _median(folder: object, controls: list[str]) -> float:
    return cr.validate_ranking(folder, positive=controls, duplicates="keep").positive.median_percentile


def stream_once(folder: str, controls: list[str], work: str) -> str:
    started = time.perf_counter()
    _median(folder, controls) if work == "validate_ranking" else getattr(cr, work)("event", "score", data=folder)
    return f"{shown(time.perf_counter() - started)} | {peak_memory() / 1e6:,.0f} MB"


def streaming() -> None:
    with tempfile.TemporaryDirectory() as folder:
        controls = _write_dataset(Path(folder), STREAMED_ROWS)
        heading(f"Streaming {STREAMED_ROWS:,} rows", "Function", "Time", "Peak memory of the process")
        for work in ("validate_ranking", "expected_calibration_error"):
            row(f"`{work}`", in_fresh_process("files", "stream_once", folder, controls, work))
