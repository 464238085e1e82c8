"""A heat map of AUCs, for any analysis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np

from calibrank.report.plots.canvas import GREY, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

_CELL, _LETTER = 0.21, 0.06  # inches


def auc_heat_map(
    figure: Figure,
    auc: NDArray[np.float64],
    sets: Sequence[str],
    columns: Sequence[str],
    totals: tuple[int, int],
    noun: str,
) -> Axes:
    """The cell of row r and column c has its centre at (c + 0.5, r + 0.5). NaN is grey.

    `totals` are the sets and the columns that these were chosen from, and `noun` is what the columns are.
    """
    rows, names = [label(name, 48) for name in sets], [label(name, 28) for name in columns]
    width, longest = max(_CELL * len(names), min(0.6 * len(names), 2)), _LETTER * max(map(len, names))
    is_level = longest < width / len(names)
    margin = max(_LETTER * max(map(len, rows)), 0 if is_level else longest / 2)
    figure.set_size_inches(1.2 + margin + width, 0.7 + (not is_level) * 0.87 * longest + max(_CELL * len(rows), 0.9))
    axes = figure.subplots()
    colors = matplotlib.colormaps["RdBu"].with_extremes(bad="#B8BFC4")
    mesh = axes.pcolormesh(auc, cmap=colors, vmin=0, vmax=1, edgecolor="white", linewidth=0.5)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows, fontsize=8.5)
    slant: dict[str, Any] = {} if is_level else {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(np.arange(len(names)) + 0.5, names, fontsize=8.5, **slant)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(mesh, ax=axes, label="AUC", shrink=min(1, 10 / len(rows)), aspect=14, fraction=0.3)
    bar.outline.set_visible(False)
    counts = zip((len(rows), len(names)), totals, ("sets", noun), strict=True)
    if shown := [f"{n} of {total:,} {what}" for n, total, what in counts if n < total]:
        axes.set_title(", ".join(shown), loc="right", fontsize=8, color=GREY)
    return axes
