"""A bgzipped score file against its labels, and evidence thresholds."""

import struct
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import calibrank as cr
import numpy as np
from harness import heading, in_fresh_process, peak_memory, race, race_heading, row, seconds, shown

SECTIONS = ["variant_join", "variant_memory", "evidence"]

KEY = ["CHROM", "POS", "REF", "ALT"]
LABELS = 100_000
LEVELS = 1124 ** (np.array([1, 2, 3, 4, 8]) / 8)


def _blocks(text: bytes) -> bytes:
    """bgzip's blocks, at its usual level."""

    def block(part: bytes) -> bytes:
        packed = zlib.compress(part, 6, -15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        return header + packed + struct.pack("<II", zlib.crc32(part), len(part))

    with ThreadPoolExecutor() as pool:
        return b"".join(pool.map(block, (text[at : at + 65280] for at in range(0, max(len(text), 1), 65280))))


def _variants(n: int, first_chromosome: int = 1):
    """Synthetic missense variants: three at each position, in exons, with AlphaMissense's columns and three more."""
    import polars as pl

    random, site = np.random.default_rng(first_chromosome), np.arange(n) // 3
    base, gene = random.integers(4, size=n // 3 + 1)[site], pl.Series(site // 1500).cast(str).str.zfill(5)
    bases, acids, score = pl.Series(list("ACGT")), pl.Series(list("ACDEFGHIKLMNPQRSTVWY")), random.beta(0.6, 0.8, n)
    changes = (
        acids.gather(site // 3 % 20) + pl.Series(site // 3 % 500).cast(str) + acids.gather(random.integers(20, size=n))
    )
    return pl.DataFrame(
        {
            "CHROM": "chr" + pl.Series(first_chromosome + site // 100_000).cast(str),
            "POS": 1_000_000 + site % 100_000 + site % 100_000 // 150 * 200_000,
            "REF": bases.gather(base),
            "ALT": bases.gather((base + 1 + np.arange(n) % 3) % 4),
            "genome": "hg38",
            "gene": "G" + gene,
            "uniprot_id": "Q" + gene,
            "transcript_id": "ENST000003" + gene + ".4",
            "protein_variant": changes,
            "score": score.round(4),
            "class": pl.Series(["likely_benign", "ambiguous", "likely_pathogenic"]).gather(
                np.digitize(score, [0.34, 0.564])
            ),
            "second_score": random.random(n).round(3),
            "third_score": random.normal(size=n).round(2),
        }
    )


def _text(frame, header: bool) -> bytes:
    return frame.write_csv(separator="\t", include_header=header).encode()


def _save_labels(frame, path: Path) -> None:
    chosen = frame.sample(LABELS, seed=0).sort(["CHROM", "POS"])
    labels = np.random.default_rng(0).random(LABELS) < chosen["score"].to_numpy()
    chosen.select(KEY).with_columns(label=labels.astype(np.int8)).write_csv(path, separator="\t")


def save_join(folder: Path, n: int = 6_000_000) -> tuple[Path, Path]:
    frame, scores, labels = _variants(n), folder / "scores.tsv.gz", folder / "labels.tsv"
    scores.write_bytes(_blocks(_text(frame, True)) + _blocks(b""))
    _save_labels(frame, labels)
    return scores, labels


def benchmark(scores: Path | str, labels: Path | str) -> int:
    """The whole analysis. The peers only read and join."""
    return (
        cr.benchmark_scores(scores, truth=labels, label="label", scores=["score"], n_resamples=0).groups["n"][0].as_py()
    )


def with_polars(scores: Path, labels: Path) -> int:
    import polars as pl

    tables = (
        pl.scan_csv(scores, separator="\t", quote_char=None).select(*KEY, "score"),
        pl.scan_csv(labels, separator="\t"),
    )
    return len(tables[0].join(tables[1], on=KEY).collect(engine="streaming"))


def with_duckdb(scores: Path, labels: Path) -> int:
    import duckdb

    query = (
        f"select score, label from read_csv(?, sep='\t', quote='') join read_csv(?, sep='\t') using ({', '.join(KEY)})"
    )
    return len(duckdb.execute(query, [str(scores), str(labels)]).fetchnumpy()["score"])


def variant_join() -> None:
    race_heading("Variants")
    with tempfile.TemporaryDirectory() as folder:
        files = save_join(Path(folder))
        peers = {"polars": partial(with_polars, *files), "DuckDB": partial(with_duckdb, *files)}
        race("6M variants in 13 columns of bgzipped TSV, against 100,000 labels", partial(benchmark, *files), peers, 3)


def measured(scores: str, labels: str) -> str:
    started = time.perf_counter()
    assert benchmark(scores, labels) == LABELS
    return f"{time.perf_counter() - started} {peak_memory()}"


def variant_memory() -> None:
    heading("The same in a new process", "Rows", "Time", "Peak memory of the process", "Limit")
    with tempfile.TemporaryDirectory() as folder:
        scores, labels = save_join(Path(folder), 3_000_000)
        # Compressing 120M rows would take minutes, so one stretch of unlabelled rows is written again and again.
        more, n = _blocks(_text(_variants(1_000_000, first_chromosome=11), False)), 3
        for millions in (12, 120):
            with scores.open("ab") as file:
                file.writelines([*[more] * (millions - n), _blocks(b"")])
            n = millions
            taken, peak = map(float, in_fresh_process("variants", "measured", str(scores), str(labels)).split())
            row(f"{millions}M", shown(taken), f"{peak / 1e6:,.0f} MB", "400 MB" + " (missed)" * (peak > 400e6))


def with_numpy(y: np.ndarray, scores: np.ndarray, reference: np.ndarray, decimals: int, n_resamples: int) -> np.ndarray:
    """The thresholds, with every window of many resamples bisected at once on a grid of the scores' last digit."""
    cells, others = (np.round(values * 10**decimals).astype(np.int32) for values in (scores, reference))
    centres, size, random = np.unique(np.r_[cells, others]), 10**decimals + 1, np.random.default_rng(0)

    def ends(reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(centres - reach, 0), np.minimum(centres + reach + 1, size)

    def narrowest(sums: np.ndarray, quota: float) -> np.ndarray:
        reach = np.zeros((len(sums), len(centres)), np.int32)
        for step in 1 << np.arange(size.bit_length(), dtype=np.int32)[::-1]:
            (low, high), wider = ends(reach + step - 1), reach + step
            inside = np.minimum(wider, centres - centres[0]) + np.minimum(wider, centres[-1] - centres)
            held = np.take_along_axis(sums, high, 1) - np.take_along_axis(sums, low, 1)
            reach += step * (held * 2 * wider < quota * inside)
        return reach

    def cumulated(counts: np.ndarray) -> np.ndarray:
        return np.pad(counts.cumsum(1, dtype=np.int32), ((0, 0), (1, 0)))

    def drawn(class_cells: np.ndarray, n: int) -> np.ndarray:
        picks = (
            class_cells[random.integers(len(class_cells), size=(n, len(class_cells)))] + size * np.arange(n)[:, None]
        )
        return cumulated(np.bincount(picks.ravel(), minlength=n * size).reshape(n, size))

    least, found = narrowest(cumulated(np.bincount(others, minlength=size)[None]), 0.03 * len(others)), []
    for n in np.diff([*range(0, n_resamples, max(50_000 // size, 1)), n_resamples]):
        sums = drawn(cells[y], n), drawn(cells[~y], n)
        low, high = ends(np.maximum(narrowest(sums[0] + sums[1], 100), least))
        p, b = (np.maximum(np.take_along_axis(s, high, 1) - np.take_along_axis(s, low, 1), 1) / s[:, -1:] for s in sums)
        sides = (np.r_[np.nan, centres[::-1]], (p / b)[:, ::-1]), (-np.r_[np.nan, centres], b / p)
        reached = [at[(np.minimum.accumulate(ratio, 1)[:, None] >= LEVELS[:, None]).sum(2)] for at, ratio in sides]
        found.append(np.hstack(reached))
    return np.abs(np.sort(np.concatenate(found), 0)[-1 - n_resamples // 20]) / 10**decimals


def evidence() -> None:
    race_heading("Evidence thresholds")
    random, y = np.random.default_rng(0), np.arange(11_834) < 2_787
    merit = random.normal(2.4 * y - 1.2), random.normal(2.4 * (random.random(360_000) < 0.0441) - 1.2)
    for decimals, n_reference, n_resamples in ((3, 0, 10_000), (5, 360_000, 10_000)):
        scores, reference = ((1 / (1 + np.exp(-1.5 * values))).round(decimals) for values in merit)
        reference = reference[:n_reference]

        def product(scores=scores, reference=reference, n_resamples=n_resamples) -> list[float]:
            options = {"reference": reference if len(reference) else None, "n_resamples": n_resamples}
            result = cr.evidence_thresholds({"y": y, "score": scores}, label="y", score="score", **options)
            return [*result.pathogenic.values(), *result.benign.values()]

        work = f"11,834 labelled scores of {decimals} decimals, {n_reference:,} reference scores, 10,000 resamples"
        if n_reference:
            # The peer would take minutes, and its time grows in step with the resamples.
            ours, started = seconds(product), time.perf_counter()
            with_numpy(y, scores, reference, decimals, 100)
            theirs = (time.perf_counter() - started) * n_resamples / 100
            row(work, shown(ours), f"NumPy, {shown(theirs)} (from 100 resamples)", f"{theirs / ours:.0f}x", "", "", "")
        else:
            race(
                work,
                product,
                {"NumPy": partial(with_numpy, y, scores, reference, decimals, n_resamples)},
                20,
                tolerance=0.01,
            )
