"""The coverage of gene sets, and the heat map of sets by group."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import PercentFormatter

from calibrank.report.plots.canvas import BLUE, MOST_ROWS, label, row_axes
from calibrank.report.plots.heat_map import auc_heat_map

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from calibrank.analyses.sets.groups import GroupFigures

_MOST_SETS, _MOST_GROUPS = 40, 30


def coverage(figure: Figure, sets: list[str], shares: list[float]) -> None:
    if len(sets) <= MOST_ROWS:
        axes = row_axes(figure, [label(name) for name in sets], row_height=0.2)
        axes.barh(range(len(sets)), shares, height=0.6, color=BLUE)
    else:
        figure.set_figheight(2.4)
        axes = figure.subplots()
        axes.hist(shares, bins=20, range=(0, 1), color=BLUE, edgecolor="white")
        axes.set_ylabel("Sets")
    axes.set(xlim=(0, 1), xlabel="Genes found")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def heat_map(figure: Figure, sets: list[str], figures: GroupFigures) -> None:
    groups = np.sort(np.argsort(-figures.sizes, kind="stable")[:_MOST_GROUPS])
    auc = np.nan_to_num(figures.auc[groups], nan=-1)
    # Each group's best set is taken before any group's second best.
    by_place = figures.by_prominence()[groups].T.ravel()
    chosen = by_place[np.sort(np.unique(by_place, return_index=True)[1])[:_MOST_SETS]]
    chosen = chosen[np.lexsort((-auc[:, chosen].max(axis=0), auc[:, chosen].argmax(axis=0)))]
    rows, columns = [sets[at] for at in chosen], [figures.groups[at] for at in groups]
    totals = len(sets), len(figures.groups)
    auc_heat_map(figure, figures.auc[np.ix_(groups, chosen)].T, rows, columns, totals, "groups")
