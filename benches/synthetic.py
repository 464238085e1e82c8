"""Seeded synthetic inputs."""

from collections.abc import Callable

import numpy as np
import polars as pl

SHAPES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda random, n: random.normal(size=n),
    "p-values over 300 decades": lambda random, n: 10 ** -(300 * random.random(n) ** 8),
    "90% zeros": lambda random, n: random.exponential(size=n) * (random.random(n) < 0.1),
    "two decimals": lambda random, n: random.normal(size=n).round(2),
    "five decimals": lambda random, n: random.normal(size=n).round(5),
    "sorted": lambda random, n: np.sort(random.normal(size=n)),
    "sorted downwards": lambda random, n: -np.sort(random.normal(size=n)),
    "heavy tails": lambda random, n: random.standard_cauchy(n) ** 3,
    "piled against 1": lambda random, n: 1 - 10 ** -(17 * random.random(n)),
    "periodic": lambda _, n: np.sin(np.arange(n) * (2 * np.pi / 1024)),
    "tight clusters": lambda random, n: random.integers(5000, size=n) + 1e-9 * random.normal(size=n),
    "30% missing": lambda random, n: np.where(random.random(n) < 0.3, np.nan, random.normal(size=n)),
    "constant": lambda _, n: np.ones(n),
}


def scores(n: int, shape: str = "normal", seed: int = 0) -> np.ndarray:
    return SHAPES[shape](np.random.default_rng(seed), n)


def marks(n: int, count: int) -> np.ndarray:
    chosen = np.zeros(n, dtype=bool)
    chosen[np.random.default_rng(1).choice(n, count, replace=False)] = True
    return chosen


def risks(n: int, prevalence: float = 0.2) -> tuple[np.ndarray, np.ndarray]:
    """int64 outcomes, and the calibrated risks that they were drawn from."""
    random = np.random.default_rng(2)
    proba = random.beta(2, 2 / prevalence - 2, n)
    return (random.random(n) < proba).astype(np.int64), proba


def genome(n: int, n_controls: int = 51, rows_per_gene: float = 1) -> tuple[pl.DataFrame, list[str]]:
    """A ranking with its ids in random order, and some of them as controls."""
    random, n_genes = np.random.default_rng(3), int(n / rows_per_gene)
    ids = pl.select(gene_symbol="GENE" + pl.Series(random.permutation(n) % n_genes).cast(pl.String))
    controls = [f"GENE{number}" for number in random.choice(n_genes, n_controls, replace=False)]
    return ids.with_columns(composite_score=scores(n)), controls


def gene_sets(ids: list[str], count: int) -> dict[str, list[str]]:
    """Sets with sizes like Reactome's: a median of about 15, a mean of about 50, and a few in the thousands."""
    random = np.random.default_rng(4)
    sizes = np.clip(random.lognormal(2.8, 1.5, count), 1, 2600).astype(int)
    annotated = len(ids) * 11 // 20
    return {
        f"set {n}": [ids[at] for at in random.choice(annotated, size, replace=False)] for n, size in enumerate(sizes)
    }
