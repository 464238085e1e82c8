"""The heat map of many rankings against many sets, and the plot of screens."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from calibrank.analyses.many.pairs import FALSE_DISCOVERY_RATE
from calibrank.report.plots.canvas import BLUE, GREY, GUIDE, INK, MOST_ROWS, VERMILION, label, legend_above, row_axes
from calibrank.report.plots.heat_map import auc_heat_map

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from calibrank.analyses.many.result import ManyValidation

_MOST_SETS, _OF_EACH_END, _MOST_RANKINGS = 25, 8, 20


def heat_map(figure: Figure, result: ManyValidation) -> None:
    evidence = np.nan_to_num(result.columns["p_value"], nan=2)
    rankings = np.sort(np.argsort(evidence.min(axis=1), kind="stable")[:_MOST_RANKINGS])
    strongest, is_low = evidence[rankings].min(axis=0), result.columns["auc"][rankings] < 0.5
    # Sets at one end are often far stronger than those at the other, which would crowd them out.
    is_significant = result.columns["q_value"][rankings] < FALSE_DISCOVERY_RATE
    for end in (is_low, ~is_low):
        of_end = np.where(end & is_significant, evidence[rankings], 2).min(axis=0)
        first = np.argsort(of_end, kind="stable")[:_OF_EACH_END]
        strongest[first[of_end[first] < 2]] = -1
    sets = np.argsort(strongest, kind="stable")[:_MOST_SETS]
    sets = sets[
        np.argsort(-np.nan_to_num(result.columns["auc"][np.ix_(rankings, sets)], nan=0.5).mean(axis=0), kind="stable")
    ]
    auc, q_value = (result.columns[name][np.ix_(rankings, sets)].T for name in ("auc", "q_value"))
    labels = [result.gene_sets[at] for at in sets], [result.rankings[at] for at in rankings]
    axes = auc_heat_map(figure, auc, *labels, (len(result.gene_sets), len(result.rankings)), "rankings")
    is_dark = np.abs(auc - 0.5) > 0.3
    for color, cells in [("white", is_dark), (INK, ~is_dark)]:
        rows, columns = np.nonzero(cells & (q_value < FALSE_DISCOVERY_RATE))
        axes.plot(columns + 0.5, rows + 0.5, "o", color=color, markeredgewidth=0, markersize=3.5)


_MARKS = {"fail": (VERMILION, "X"), "inconclusive": (GREY, "s"), "pass": (BLUE, "o")}
# More points than this cannot be told apart, and would only make the page heavy.
_MOST_POINTS = 1500


def screens(figure: Figure, result: ManyValidation) -> None:
    order, n_sets = result.worst_first, len(result.gene_sets)
    places = np.unique(np.linspace(0, len(order) - 1, min(len(order), _MOST_POINTS)).round().astype(np.intp))
    nnmd, separation = result.columns["nnmd"].flat[order[places]], result.separation.flat[order[places]]
    # As DepMap shows it, if lower is better throughout.
    sign = -1 if np.array_equal(nnmd, -separation, equal_nan=True) else 1
    title = "NNMD" if sign < 0 or np.array_equal(nnmd, separation, equal_nan=True) else "NNMD in the good direction"
    threshold, by_row = sign * result.provenance.parameters["min_separation"], len(order) <= MOST_ROWS
    if by_row:
        names = [(result.rankings[at // n_sets], result.gene_sets[at % n_sets])[: 1 + (n_sets > 1)] for at in order]
        figure.set_figwidth(5.5)
        axes = row_axes(figure, [label(": ".join(name), 36) for name in names], row_height=0.22)
        axes.axvline(threshold, **GUIDE)
        axes.set_xlabel(title)
    else:
        axes = figure.subplots()
        axes.axhline(threshold, **GUIDE)
        axes.set(xlabel=f"{'Screens' if n_sets == 1 else 'Pairs'}, worst first", ylabel=title)
    verdicts, entries = result.columns["verdict"].flat[order[places]], []
    for verdict, (color, marker) in _MARKS.items():
        if (chosen := verdicts == verdict).any():
            points = (
                (sign * separation[chosen], places[chosen])
                if by_row
                else (places[chosen] + 1, sign * separation[chosen])
            )
            size = 5 if by_row else 3
            entries.append((axes.plot(*points, marker, color=color, markersize=size, markeredgewidth=0)[0], verdict))
    # By itself, the one mark of a legend reads as a screen.
    if len(entries) > 1:
        legend_above(figure, entries)
