"""The reports on one ranking, and on several scores for the same genes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import Document, Grid, Plot, Section, grid
from calibrank.report.pages.phrases import level, titled, with_interval
from calibrank.report.pages.ranking_evidence import layer_sections, matched_sections
from calibrank.report.pages.ranking_methods import method_sentences, noun

if TYPE_CHECKING:
    from calibrank.analyses.ranking.result import ControlSummary, RankingComparison, RankingValidation, SetSummary

_OUTCOMES = {"pass": "passes every check", "fail": "fails", "inconclusive": "is inconclusive on"}
_GENES_NAMED = 5


def validation(result: RankingValidation) -> Document:
    score, top = result.provenance.parameters["score"], _top_genes(result)
    figures: dict[str, float | str] = {"Verdict": result.verdict, "Genes": result.n_ranked}
    if both := result.positive_vs_negative:
        figures["Positive vs negative AUC"] = both.auc
    figures |= {_figure_name(check.name): check.value for check in result.checks}
    figures |= {f"{side.capitalize()} AUC": summary.auc for side, summary in result.sides.items()}
    return Document(
        titled(f"{noun(result).capitalize()} ranking", result.provenance),
        _headline(result, top),
        " ".join(method_sentences(result)),
        result.provenance,
        result.verdict,
        [(check.verdict, check.reason) for check in result.checks],
        result.findings,
        [_overview(result), *_recall(result), *layer_sections(result), *matched_sections(result), _genes(result)],
        {score: figures | {f"Top {noun(result)}s": ", ".join(top)}},
    )


def _figure_name(check: str) -> str:
    return "One-sided p" if check == "beats_chance" else check.replace("_", " ").capitalize()


def _top_genes(result: RankingValidation) -> list[str]:
    return [wording.printable(gene.gene or "(no id)", 40) for gene in result.top_genes[:_GENES_NAMED]]


def _headline(result: RankingValidation, top: list[str]) -> str:
    parameters, outcome = result.provenance.parameters, _OUTCOMES[result.verdict]
    if result.verdict != "pass":
        deciding = sum(check.verdict == result.verdict for check in result.checks)
        outcome += f" {deciding} of {wording.count(len(result.checks), 'check')}"
    score = f"the size of {parameters['score']}" if parameters["transform"] else parameters["score"]
    direction, ranked = (
        "higher" if parameters["higher_is_better"] else "lower",
        wording.count(result.n_ranked, noun(result)),
    )
    sentences = [f"This ranking of {ranked} by {score} ({direction} is better) {outcome}."]
    if (both := result.positive_vs_negative) and both.auc >= 0:
        reversed_ = ": the negatives rank higher" * (both.auc < 0.5)
        sentences.append(f"Positive against negative controls, the AUC is {both.auc:.3f}{reversed_}.")
    if top:
        scores = [gene.score for gene in result.top_genes]
        tied = ", and others that tie with the last of them" * (
            len(scores) > len(top) and scores[len(top)] == scores[len(top) - 1]
        )
        sentences.append(f"At the top {'are' if len(top) > 1 else 'is'} {wording.listing(top)}{tied}.")
    return " ".join(sentences)


def _overview(result: RankingValidation) -> Section:
    parameters, sets = result.provenance.parameters, list[tuple[str, "SetSummary"]]()
    for side, summary in result.sides.items():
        sources = list(summary.sources.items())
        several = len(sources) > 1
        sets.append((side if several or sources[0][0] == side else f"{side}: {sources[0][0]}", summary))
        sets += [(f"· {name}", source) for name, source in sources if several]

    def row(item: tuple[str, SetSummary]) -> list[str]:
        name, s = item
        intervals = with_interval(s.median_percentile, s.median_interval), with_interval(s.auc, s.auc_interval)
        return [name, f"{s.n_found:,} of {s.n_listed:,}", *intervals, wording.p_value(s.p_value)]

    plots = [
        Plot(
            "positions",
            "Where the controls fall along the list. Ticks are genes, the diamond their median, dashes its threshold.",
            "ranking.positions",
            (result,),
        )
    ]
    if result.positive:
        caption = "Controls recovered as the list lengthens."
        if parameters["min_positive_recall"] is not None:
            caption += " To pass, the positive ones must run above the cross."
        plots.append(Plot("recall", caption, "ranking.recall", (result,)))
    if len(sets) > len(result.sides):
        caption = f"Median percentile of each source, with its {level(result.provenance)} interval."
        plots.append(Plot("sources", caption, "ranking.sources", (result,)))
    note = f"Brackets hold {level(result.provenance)} intervals. "
    note += f"AUC and p set each list against all other ranked {noun(result)}s."
    if result.n_duplicate_rows:
        note += " The p-value allows for each one's number of rows, and the other figures do not."
    if both := result.positive_vs_negative:
        auc, precision = wording.number(both.auc), wording.number(both.average_precision)
        note += f" Positive against negative controls: AUC {auc}, average precision {precision}."
    return Section("Controls", [grid(["Set", "Found", "Median percentile", "AUC", "p"], sets, row)], plots, note)


def _recall(result: RankingValidation) -> Iterator[Section]:
    if result.positive is None or not result.positive.recall:
        return
    recalls = result.positive.recall.items()
    rows = [
        [label, f"{min(r.k, result.n_ranked):,}", f"{r.value:.1%}", f"{r.worst:.1%} to {r.best:.1%}"]
        for label, r in recalls
    ]
    shown = 4 if any(r.worst < r.best for _, r in recalls) else 3
    table = Grid(["Top", "Genes", "Recall", "Range over tie orders"][:shown], [row[:shown] for row in rows])
    yield Section("Recall", [table], note="A control that is absent or unscored counts as a miss.", brief=False)


def _genes(result: RankingValidation) -> Section:
    def grids(side: str, summary: ControlSummary) -> Iterator[Grid]:
        yield grid(
            [noun(result).capitalize(), "Matched as", "Score", "Percentile"],
            summary.genes,
            lambda g: [g.gene, "" if g.matched_as == g.gene else g.matched_as, f"{g.score:.4g}", f"{g.percentile:.3f}"],
            n_labels=2,
            folded=f"{wording.count(summary.n_found, f'{side} control')} found, best first",
        )
        if summary.missing:
            folded = f"{wording.count(len(summary.missing), f'{side} control')} absent or unscored"
            yield grid([noun(result).capitalize()], summary.missing, lambda gene: [gene], folded=folded)

    title = f"The top {wording.count(len(result.top_genes), noun(result))}"
    top = grid(
        [noun(result).capitalize(), "Score"],
        result.top_genes,
        lambda g: [g.gene or "(no id)", f"{g.score:.4g}"],
        folded=title,
    )
    tables = [table for side, summary in result.sides.items() for table in grids(side, summary)]
    return Section(f"{noun(result).capitalize()} by {noun(result)}", [top, *tables], brief=False)


def comparison(result: RankingComparison) -> Document:
    parts = [replace(validation(ranking), title=f"Gene ranking: {name}") for name, ranking in result.rankings.items()]
    aucs = grid(
        ["Score", *(f"AUC of the {side} controls" for side in result.shared_auc)],
        list(result.rankings),
        lambda name: [name, *(with_interval(aucs[name].value, aucs[name]) for aucs in result.shared_auc.values())],
    )
    tests = grid(
        ["Controls", "First", "Second", "AUC difference", "p", "Adjusted p"],
        result.comparisons,
        lambda c: [
            *(c.controls, c.first, c.second, with_interval(c.difference, c, 3)),
            *map(wording.p_value, (c.p_value, c.adjusted_p_value)),
        ],
        n_labels=3,
    )
    shared = f"the {wording.count(result.n_shared, 'gene')} that every score ranks"
    caption = f"AUC of each control set on {shared}, with its {level(result.provenance)} interval."
    sentences = dict.fromkeys(
        sentence for ranking in result.rankings.values() for sentence in method_sentences(ranking)
    )
    return Document(
        titled("Gene rankings compared", result.provenance),
        f"On {shared}, {_winner(result)}. The verdict is the worst of the scores' own.",
        " ".join(sentences) + f" AUCs were compared on {shared} by paired DeLong tests, with Holm's adjustment.",
        result.provenance,
        result.verdict,
        [(ranking.verdict, name) for name, ranking in result.rankings.items()],
        result.findings,
        [
            Section(
                "Paired comparison",
                [aucs, tests],
                [Plot("scores", caption, "ranking.scores", (result,))],
                f"All figures here are on {shared}.",
            )
        ],
        parts=parts,
    )


def _winner(result: RankingComparison) -> str:
    if not result.best:
        return "the scores cannot be compared, since that leaves no controls or nothing else"
    side, aucs = next(iter(result.shared_auc.items()))
    best, *level_with = (f"{name} (AUC {aucs[name].value:.2f})" for name in result.best)
    if level_with:
        return f"{wording.listing([best, *level_with])} cannot be told apart by the {side} controls"
    return f"{best} ranks the {side} controls {'highest' if side == 'positive' else 'lowest'}"
