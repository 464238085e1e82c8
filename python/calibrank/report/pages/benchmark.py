"""The report on a benchmark of scores."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from calibrank.base import wording
from calibrank.base.results import Interval
from calibrank.report.document import Document, Grid, Plot, Section, grid
from calibrank.report.pages.phrases import TOOL, level, titled, with_interval
from calibrank.report.pages.truth import matching

if TYPE_CHECKING:
    from calibrank.analyses.benchmark.result import Benchmark

_TITLES = {"roc_auc": "AUC", "hit": "Hit", "recall": "Recall", "ndcg": "NDCG"}
_MOST_PAIRS = 15


def _title(metric: str) -> str:
    name, at, k = metric.partition("_at_")
    return _TITLES.get(name, name.replace("_", " ").capitalize()) + (f" at {k}" if at else "")


def _in_sentence(metric: str) -> str:
    title = _title(metric)
    return title if title[:2].isupper() else title.lower()


def benchmark(result: Benchmark) -> Document:
    estimates, is_grouped = result.estimates(), result.provenance.parameters["by"] is not None
    sections = [
        _leaderboard(result, is_grouped),
        *_truth_sets(result),
        *_comparisons(result),
        _curves(result, is_grouped),
    ]
    return Document(
        titled("Benchmark", result.provenance),
        _headline(result, is_grouped),
        _methods(result, is_grouped),
        result.provenance,
        findings=result.findings,
        sections=[*sections, matching(result.counts, result.notes)],
        key_figures={
            score: {_title(metric): each[score].value for metric, each in estimates.items()} for score in result.scores
        },
    )


def _winner(result: Benchmark) -> str:
    if result.best is not None:
        return f"{result.best} is best"
    return f"{wording.listing(result.contenders)} cannot be told apart" if result.contenders else "not tested"


def _headline(result: Benchmark, is_grouped: bool) -> str:
    score, metric = result.best or result.scores[0], _in_sentence(result.metric)
    estimate = result.estimates()[result.metric][score]
    true, false = result.counts["true_rows"], result.counts["false_rows"]
    sample = wording.count(result.n_groups, "group") if is_grouped else f"{true:,} true and {false:,} false rows"
    figure = f"{metric} of {with_interval(estimate.value, estimate, 3)} over {sample}"
    figure = f"a mean {figure}" if is_grouped else f"an {figure}" if metric[0] in "AaN" else f"a {figure}"
    if len(result.scores) == 1:
        return f"{score} has {figure}."
    if result.best is not None:
        caveat = f" With its gaps counted, it is behind {result.scores[0]}." * (score != result.scores[0])
        return f"{score} is best: it beats each other score on the rows that both have. It has {figure}.{caveat}"
    if not result.contenders:
        return f"No comparison was tested, so no score is named the best. {score} has {figure}."
    behind = len(result.scores) - len(result.contenders)
    rest = f", and {behind:,} more {'is' if behind == 1 else 'are'} behind" if behind else ""
    return f"No score is clearly best by {metric}: {_winner(result)}{rest}. {score} has {figure}."


def _leaderboard(result: Benchmark, is_grouped: bool) -> Section:
    estimates = result.estimates()
    of_top = [metric for metric in estimates if metric.startswith("hit" if is_grouped else "recall")]
    usual = [*of_top[:3], "roc_auc"] if result.metric != "roc_auc" else ["average_precision", *of_top[-1:]]
    shown = list(dict.fromkeys([result.metric, *usual, "coverage"]))

    def row(score: str) -> list[str]:
        first, *others = (estimates[metric][score] for metric in shown)
        outcome = "best" if score == result.best else "could be best" if score in result.contenders else "behind"
        figures = [with_interval(first.value, first, 3), *(wording.number(each.value, fixed=True) for each in others)]
        return [score, *([outcome] if result.contenders else []), *figures]

    def in_full(metric: str) -> list[list[str]]:
        return [
            [_title(metric), score, with_interval(each.value, each, 3)]
            for score in result.scores
            for each in [estimates[metric][score]]
        ]

    labels = ["Score", *(["Outcome"] if result.contenders else [])]
    everything = [cells for metric in estimates for cells in in_full(metric)]
    caption = f"{_title(result.metric)} of each score, with its {level(result.provenance)} interval."
    caption += (
        " Filled points could be the best. Intervals that overlap may still differ, since the test is paired."
        * bool(result.contenders)
    )
    return Section(
        "Leaderboard",
        [
            grid([*labels, *map(_title, shown)], result.scores, row, n_labels=len(labels)),
            grid(["Metric", "Score", "Value"], everything, list, n_labels=2, folded="Every metric, with its interval"),
        ],
        [Plot("leaderboard", caption, "benchmark.leaderboard", (result, _title(result.metric)))]
        * (len(result.scores) > 1),
    )


def _truth_sets(result: Benchmark) -> list[Section]:
    if not result.truth_sets:
        return []
    columns = [part.estimates()[result.metric] for part in result.truth_sets.values()]

    def row(score: str) -> list[str]:
        return [score, *(with_interval(column[score].value, column[score]) for column in columns)]

    winners = [[name, _winner(part), f"{part.counts['true_rows']:,}"] for name, part in result.truth_sets.items()]
    grids = [grid(["Score", *result.truth_sets], result.scores, row)]
    grids += [Grid(["Truth", "Outcome", "True rows"], winners, 2)] * bool(result.contenders)
    first, part = next(iter(result.truth_sets.items()))
    rest = f"is about {first}" if part.table is result.table else "takes them together"
    return [Section("Each truth set", grids, note=f"{_title(result.metric)}. The rest of this report {rest}.")]


def _comparisons(result: Benchmark) -> list[Section]:
    if len(result.scores) == 1:
        return []
    places, pairs = {score: at for at, score in enumerate(result.scores)}, []
    for pair in result.rows("comparisons", result.metric):
        if places[pair["first"]] > places[pair["second"]]:
            turned = {"difference": -pair["difference"], "low": -pair["high"], "high": -pair["low"]}
            pair |= {"first": pair["second"], "second": pair["first"], **turned}
        pairs.append(pair)
    pairs.sort(key=lambda pair: (places[pair["first"]], places[pair["second"]]))

    def row(pair: dict[str, Any]) -> list[str]:
        difference = with_interval(pair["difference"], Interval(pair["low"], pair["high"]), 3)
        return [
            pair["first"],
            pair["second"],
            difference,
            *(wording.p_value(pair[p]) for p in ("p_value", "adjusted_p_value")),
        ]

    columns = ["Score", "Against", "Difference", "p", "Adjusted p"]
    grids = [grid(columns, pairs, row, n_labels=2, most=_MOST_PAIRS)]
    grids += [grid(columns, pairs, row, n_labels=2, folded="Every pair")] * (len(pairs) > _MOST_PAIRS)
    unshared = sum(math.isnan(pair["difference"]) for pair in pairs)
    note = f"In {_in_sentence(result.metric)}, on the rows that both score."
    note += f" {wording.count(unshared, 'pair')} had too few of those." * bool(unshared)
    return [Section("Comparisons", grids, note=note)]


def _curves(result: Benchmark, is_grouped: bool) -> Section:
    mean = "Mean over the groups of the " if is_grouped else ""
    top = (
        "Share of the groups with a true item in their top k" if is_grouped else "Share of the true items in the top k"
    )
    is_level = is_grouped and all(len(set(curve[1:].tolist())) == 1 for curve in result.curves.precision.values())
    why = " It is level where each group has one true item, which is found all at once." * is_level
    plots = [
        Plot("top_k", f"{top}.", "benchmark.top_k", (result, is_grouped)),
        Plot("roc", f"{mean}ROC curve, on the rows with a score.", "benchmark.roc", (result,)),
        Plot(
            "precision_recall",
            f"{mean}{'p' if mean else 'P'}recision at each recall.{why}",
            "benchmark.precision_recall",
            (result,),
        ),
    ]
    return Section("Curves", plots=plots, note="Of the first six scores." * (len(result.scores) > 6), brief=False)


def _methods(result: Benchmark, is_grouped: bool) -> str:
    parameters = result.provenance.parameters
    sentences = [
        f"{wording.count(len(result.scores), 'score')} {'was' if len(result.scores) == 1 else 'were'} evaluated on "
        f"{result.counts['true_rows']:,} true and {result.counts['false_rows']:,} false items with {TOOL}.",
        "Tied scores counted by their expectation over all orders. The AUC and the average precision used the scored "
        "items, and a true item without a score was a miss in the reciprocal rank and the metrics at k.",
    ]
    if is_grouped:
        sentences.append(
            f"Each metric was averaged over those of the {result.n_groups:,} groups in which it is defined."
        )
    if parameters["weight"]:
        sentences.append("The AUC, the average precision and the coverage were weighted.")
    if parameters["n_resamples"]:
        unit = "clusters" if parameters["cluster"] else "groups" if is_grouped else "rows"
        spread = (
            f"the variation between {unit}"
            if is_grouped
            else f"{parameters['n_resamples']:,} bootstrap resamples of the {unit}"
        )
        sentences.append(
            f"{level(result.provenance)} intervals were based on {spread}, and widened for small samples by adding one "
            "unfavourable observation for each limit."
        )
        if len(result.scores) > 1:
            sentences.append(
                "Each two scores were compared on the items that both scored, by the matching paired t-test with "
                f"Holm's adjustment over the pairs. The primary metric was the {_in_sentence(result.metric)}."
            )
    return " ".join(sentences)
