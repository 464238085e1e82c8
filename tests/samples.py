"""Seeded synthetic inputs, in every layout that calibrank accepts."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"
needs_real_data = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data files are not beside the project")

SHAPES = {
    "normal": lambda random, n: random.normal(size=n),
    "p-values": lambda random, n: 10 ** -(300 * random.random(n) ** 8),
    "mostly zeros": lambda random, n: random.exponential(size=n) * (random.random(n) < 0.1),
    "two decimals": lambda random, n: random.normal(size=n).round(2),
    "four decimals": lambda random, n: random.normal(size=n).round(4),
    "sorted": lambda random, n: np.sort(random.normal(size=n)),
    "heavy tails": lambda random, n: random.standard_cauchy(n) ** 3,
    "piled against 1": lambda random, n: 1 - 10 ** -(17 * random.random(n)),
    "periodic": lambda random, n: np.sin(np.arange(n) * (2 * np.pi / 64)),
    "extremes": lambda random, n: random.choice([np.inf, -np.inf, 0.0, -0.0, 5e-324, -5e-324, 1.8e308, 1.0], n),
    "constant": lambda random, n: np.ones(n),
}
NUMBER_TYPES = ["f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?"]


def typed_values(random, n, dtype):
    """Values that use the whole range of their type, with ties."""
    kind = np.dtype(dtype).kind
    if kind == "b":
        return random.random(n) < 0.5
    if kind == "f":
        return np.where(random.random(n) < 0.1, np.nan, random.normal(size=n).round(2)).astype(dtype)
    limits = np.iinfo(dtype)
    ends = np.array([limits.min, limits.min + 1, 0, limits.max - 1, limits.max], dtype)
    return np.where(random.random(n) < 0.3, random.choice(ends, n), random.integers(limits.min, limits.max, n, dtype))


def chunked(random, array):
    """Chunks of odd sizes, some empty, each a slice with its own bit offset."""
    cuts = [0, *np.sort(random.integers(len(array) + 1, size=5)).tolist(), len(array)]
    return pa.chunked_array([array.slice(start, stop - start) for start, stop in pairwise(cuts)])


def strided(values, step):
    spaced = np.zeros(len(values) * abs(step), values.dtype)[::step]
    spaced[:] = values
    return spaced


def unaligned(values):
    moved = np.frombuffer(bytearray(values.nbytes + 1), values.dtype, len(values), offset=1)
    moved[:] = values
    return moved


def number_layouts(random, values, missing):
    """The same column many ways. `missing` marks nulls."""
    arrow = pa.array(values, mask=missing)
    layouts = {
        "masked": np.ma.MaskedArray(values, missing),
        "masked and reversed": np.ma.MaskedArray(strided(values, -1), strided(missing, -3)),
        "every other": np.ma.MaskedArray(strided(values, 2), missing),
        "every third": np.ma.MaskedArray(strided(values, 3), missing),
        "swapped": np.ma.MaskedArray(values.astype(values.dtype.newbyteorder()), missing),
        "unaligned": np.ma.MaskedArray(unaligned(values), missing),
        "list": np.ma.MaskedArray(values, missing).tolist(),
        "arrow": arrow,
        "chunked": chunked(random, arrow),
        "pandas on arrow": pd.Series(arrow, dtype=pd.ArrowDtype(arrow.type)),
        "pandas objects": pd.Series(np.ma.MaskedArray(values, missing).tolist(), dtype=object),
    }
    if values.dtype != np.float16:
        layouts |= {
            "polars": pl.Series(chunked(random, arrow)),
            "pandas nullable": pd.Series(pd.array(values)).mask(missing),
        }
    if values.dtype.kind in "iu":
        layouts["dictionary"] = arrow.dictionary_encode()
    return layouts


def text_layouts(random, ids):
    arrow, filled = pa.array(ids, pa.string()), [gene or "" for gene in ids]
    return {
        "list": ids,
        "objects": np.array(ids, dtype=object),
        "unicode": np.array(filled),
        "reversed unicode": strided(np.array(filled), -2),
        "swapped unicode": strided(np.array(filled).astype(np.array(filled).dtype.newbyteorder()), -2),
        "bytes": np.array([gene.encode() for gene in filled]),
        "variable width": np.array(filled, dtype=np.dtypes.StringDType()),
        "masked": np.ma.MaskedArray([gene or "x" for gene in ids], [gene is None for gene in ids]),
        "string": chunked(random, arrow),
        "large string": chunked(random, arrow.cast(pa.large_string())),
        "view": chunked(random, arrow.cast(pa.string_view())),
        "dictionaries": pa.chunked_array([part.dictionary_encode() for part in chunked(random, arrow).chunks]),
        "pandas": pd.Series(ids),
        "pandas objects": pd.Series(ids, dtype=object),
        "pandas python strings": pd.Series(ids, dtype="string[python]"),
        "pandas categories": pd.Series(ids, dtype="category"),
        "polars": pl.Series(ids, dtype=pl.String),
        "polars categories": pl.Series(ids, dtype=pl.Categorical),
    }


def ranking(**scores):
    return {"gene": list(scores), "score": list(scores.values())}


def genome(seed=0, n=2000, shift=2.5, n_controls=40):
    """A table whose first genes are raised by `shift`, and those genes."""
    scores = np.random.default_rng(seed).normal(size=n) + shift * (np.arange(n) < n_controls)
    ids = [f"G{number}" for number in range(n)]
    return {"gene": ids, "score": scores}, ids[:n_controls]


def cohort(seed=0, n=2000, slope=1.0, offset=0.0):
    """Outcomes, and risks whose true calibration line is `offset + slope * logit`."""
    random = np.random.default_rng(seed)
    logits = random.normal(-0.5, 1.3, n)
    return (random.random(n) < 1 / (1 + np.exp(-offset - slope * logits))).astype(int), 1 / (1 + np.exp(-logits))


def codes(result):
    return {finding.code for finding in result.findings}


def without_provenance(result):
    return {key: value for key, value in result.to_dict().items() if key != "provenance"}


def large_table(n, n_genes=None):
    """Columns for every function that can stream."""
    random, (y, risk) = np.random.default_rng(n), cohort(n=n)
    numbers = random.permutation(n) % (n_genes or n)
    return {
        "gene": [None if number == 5 else f"G{number}" + " " * (row % 2) for row, number in enumerate(numbers)],
        "score": np.where(random.random(n) < 0.05, np.nan, risk.round(3)),
        "y": y,
        "label": np.where(y, "case", "control"),
        "risk": risk,
        "expected_direction": random.integers(-1, 2, n),
        "observed_direction": random.integers(-1, 2, n),
        "mean_absolute_risk_change": random.normal(size=n),
    }
