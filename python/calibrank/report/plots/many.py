"""The heat map of many rankings against many sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import matplotlib
import numpy as np

from calibrank.report.plots.canvas import INK, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from calibrank.analyses.many.validate import ManyValidation

_MOST_SETS, _MOST_RANKINGS = 25, 16


def heat_map(figure: Figure, result: ManyValidation) -> None:
    evidence = np.nan_to_num(result.columns["p_value"], nan=2)
    rankings = np.sort(np.argsort(evidence.min(axis=1), kind="stable")[:_MOST_RANKINGS])
    sets = np.argsort(evidence[rankings].min(axis=0), kind="stable")[:_MOST_SETS]
    sets = sets[
        np.argsort(-np.nan_to_num(result.columns["auc"][np.ix_(rankings, sets)], nan=0.5).mean(axis=0), kind="stable")
    ]
    auc, q_value = (result.columns[name][np.ix_(rankings, sets)].T for name in ("auc", "q_value"))
    figure.set_size_inches(max(4.3, 2.9 + 0.17 * len(rankings)), 1.7 + 0.17 * len(sets))
    axes = figure.subplots()
    colors = matplotlib.colormaps["RdBu"].with_extremes(bad="#B8BFC4")
    mesh = axes.pcolormesh(auc, cmap=colors, vmin=0, vmax=1, edgecolor="white", linewidth=0.5)
    rows, columns = np.nonzero(q_value < 0.05)
    axes.plot(columns + 0.5, rows + 0.5, "o", color=INK, markeredgecolor="white", markeredgewidth=0.4, markersize=3)
    axes.set_yticks(np.arange(len(sets)) + 0.5, [label(result.gene_sets[at], 38) for at in sets], fontsize=7.5)
    names = [label(result.rankings[at], 20) for at in rankings]
    axes.set_xticks(
        np.arange(len(rankings)) + 0.5, names, fontsize=7.5, rotation=60, ha="right", rotation_mode="anchor"
    )
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, ax=axes, label="AUC", shrink=min(1, 10 / len(sets)), aspect=14).outline.set_visible(False)
