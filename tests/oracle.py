"""The definitions, written the slow and obvious way."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats


def near(value, tolerance=1e-12):
    return pytest.approx(value, abs=tolerance, nan_ok=True)


def worse_and_tied(scores):
    """For each score, how many are lower and how many equal it, itself included."""
    ordered = np.sort(scores)
    worse = np.searchsorted(ordered, scores)
    return worse, np.searchsorted(ordered, scores, "right") - worse


def percent_rank(scores, ties="min", present=None):
    scores = np.asarray(scores)
    present = scores == scores if present is None else present & (scores == scores)
    worse, tied = worse_and_tied(scores[present])
    ranks = np.full(len(scores), np.nan)
    ranks[present] = (worse + {"min": 0, "average": 0.5, "max": 1}[ties] * (tied - 1)) / max(present.sum() - 1, 1)
    return ranks


def cutoff(k, n):
    return math.floor(n * Fraction(k[:-1]) / 100) if isinstance(k, str) else k


def recall(y, scores, k):
    present = ~np.isnan(scores)
    worse, tied = worse_and_tied(scores[present])
    hits = np.clip((cutoff(k, present.sum()) - (present.sum() - worse - tied)) / tied, 0, 1)
    return hits[y[present] == 1].sum() / y.sum() if y.sum() else math.nan


def placements(y, scores):
    """For each event the share of non-events below it, and for each non-event the share of events above it."""
    events, others = scores[y == 1], scores[y == 0]

    def share_below(values, among):
        among = np.sort(among)
        return (np.searchsorted(among, values) + np.searchsorted(among, values, "right")) / 2 / len(among)

    return share_below(events, others), 1 - share_below(others, events)


def delong_variance(of_events, of_others):
    return of_events.var(ddof=1) / len(of_events) + of_others.var(ddof=1) / len(of_others)


def weighted_placements(y, scores, weights):
    """For each row, the share of the other class's weight that it correctly outranks."""
    levels = np.unique(scores, return_inverse=True)[1]
    others, events = (np.bincount(levels, weights * (y == label)) / weights[y == label].sum() for label in (0, 1))
    return np.where(y == 1, (others.cumsum() - others / 2)[levels], 1 - (events.cumsum() - events / 2)[levels])


def design_variance(y, placed, weights, clusters=None):
    """Of the weighted mean of `placed`, which is the same in both classes."""
    terms = 0
    for member in (y == 0, y == 1):
        shares = weights * member / weights[member].sum()
        own = shares * (placed - shares @ placed)
        if clusters is None:
            terms = terms + own / np.sqrt(1 - shares @ shares)
        else:
            terms = terms + np.bincount(clusters, own) / np.sqrt(1 - np.bincount(clusters, shares))
    return terms @ terms


def bins(y, proba, edges):
    """Each bin's mean risk, event rate and rows, and the calibration error."""
    which = np.minimum(np.searchsorted(edges, proba, "right") - 1, len(edges) - 2)
    counts, risks, events = (np.bincount(which, weights, len(edges) - 1) for weights in (None, proba, y))
    with np.errstate(invalid="ignore"):
        return risks / counts, events / counts, counts, np.abs(events - risks).sum() / len(y)


def gene_set(ids, scores, controls, k="10%", rule=max):
    """What a validation must say of a set whose ids match exactly."""
    rows = {}
    for row, (gene, score) in enumerate(zip(ids, scores, strict=True)):
        if score == score:
            rows.setdefault((gene or "").strip() or row, []).append(score)
    values = np.array([rule(gene_scores) for gene_scores in rows.values()], dtype=float)
    y = np.array([gene in set(controls) for gene in rows])
    return {
        "n_ranked": len(rows),
        "n_found": int(y.sum()),
        "median_percentile": float(np.median(percent_rank(values, "average")[y])),
        "auc": placements(y, values)[0].mean(),
        "p_value": stats.mannwhitneyu(values[y], values[~y], method="asymptotic").pvalue,
        "recall": recall(y, values, k) * y.sum() / len(set(controls)),
    }
