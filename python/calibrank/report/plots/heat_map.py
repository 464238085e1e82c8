"""A heat map of AUCs, for any analysis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import matplotlib
import numpy as np

from calibrank.report.plots.canvas import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray


def auc_heat_map(figure: Figure, auc: NDArray[np.float64], rows: Sequence[str], columns: Sequence[str]) -> Axes:
    """The cell of row r and column c has its centre at (c + 0.5, r + 0.5). NaN is grey."""
    figure.set_size_inches(max(4.3, 2.9 + 0.17 * len(columns)), 1.7 + 0.17 * len(rows))
    axes = figure.subplots()
    colors = matplotlib.colormaps["RdBu"].with_extremes(bad="#B8BFC4")
    mesh = axes.pcolormesh(auc, cmap=colors, vmin=0, vmax=1, edgecolor="white", linewidth=0.5)
    axes.set_yticks(np.arange(len(rows)) + 0.5, [label(name, 38) for name in rows], fontsize=7.5)
    names = [label(name, 20) for name in columns]
    axes.set_xticks(np.arange(len(columns)) + 0.5, names, fontsize=7.5, rotation=60, ha="right", rotation_mode="anchor")
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, ax=axes, label="AUC", shrink=min(1, 10 / len(rows)), aspect=14).outline.set_visible(False)
    return axes
