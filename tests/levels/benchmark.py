"""Benchmarks: the intervals of their metrics and differences, and who is named the best."""

from functools import cache, partial

import calibrank as cr
import numpy as np
from level import Level


def patients(random, n=10, shifts=(2.5, 2.5), rows=20, digits=3):
    """One true candidate in each group."""
    true = np.arange(n * rows) % rows == 0
    scores = {f"s{at}": (shift * true + random.normal(size=n * rows)).round(digits) for at, shift in enumerate(shifts)}
    return {"group": np.arange(n * rows) // rows, "true": true, **scores}


def genes(random, n=10, shifts=(2, 2)):
    """Groups of 20 to 200 rows, some of which are much harder than the rest."""
    group = np.repeat(np.arange(n), random.integers(20, 200, n))
    true = random.random(len(group)) < 0.3
    scores = [shift * random.beta(4, 1, n)[group] * true + random.normal(size=len(group)) for shift in shifts]
    return {"group": group, "true": true, **{f"s{at}": score for at, score in enumerate(scores)}}


def families(random, n=12, shifts=(2, 2)):
    """Patients of one family have nearly the same list."""
    table, sizes = patients(random, n, shifts), random.integers(1, 6, n)
    family = np.repeat(np.arange(n), sizes)
    rows = (20 * family[:, None] + np.arange(20)).ravel()
    copies = {
        name: column[rows] + 0.1 * random.normal(size=len(rows)) for name, column in table.items() if name[0] == "s"
    }
    return {"group": np.arange(len(rows)) // 20, "cluster": table["group"][rows], "true": table["true"][rows], **copies}


def one_list(random, n=300, rate=0.04, shifts=(2, 2), digits=3, copies=1, weighted=False):
    true = np.repeat(np.arange(n) < 1 + random.binomial(n - 1, rate), copies)
    noise = random.normal(size=(len(shifts) + 1, n)).repeat(copies, axis=1)
    table = {f"s{at}": (shift * true + 0.7 * (noise[at] + noise[-1])).round(digits) for at, shift in enumerate(shifts)}
    design = {"cluster": np.arange(len(true)) // copies} if copies > 1 else {}
    return {"true": true, **table, **design, **({"weight": random.lognormal(size=len(true))} if weighted else {})}


def run(table, **options):
    design = {
        option: name
        for option, name in [("by", "group"), ("cluster", "cluster"), ("weight", "weight")]
        if name in table
    }
    scores = [name for name in table if name[0] == "s"]
    return cr.benchmark_scores(
        table, label="true", scores=scores, k=[1, 10], **design, **{"n_resamples": 96, **options}
    )


@cache
def expected(data, metric):
    """Each score's value in the long run: of many more groups or rows, or for the top of one list, of many lists."""
    random, is_list = np.random.default_rng(10**6), "group" not in data(np.random.default_rng(0))
    if is_list and "_at_" in metric:
        lists = [data(random) for _ in range(2000)]
        table = {name: np.concatenate([each[name] for each in lists]) for name in lists[0] if name != "cluster"}
        table["group"] = np.arange(len(table["true"])) // len(lists[0]["true"])
    else:
        table = data(random, n=200_000 if is_list else 5000)
    return [estimate.value for estimate in run(table, n_resamples=0).estimates()[metric].values()]


def covers(data, metric, random):
    estimate = run(data(random)).estimates()[metric]["s0"]
    return estimate.low <= expected(data, metric)[0] <= estimate.high


def covers_difference(data, metric, random):
    (pair,), (first, second) = run(data(random)).rows("comparisons", metric), expected(data, metric)
    return pair["low"] <= first - second <= pair["high"]


def names_a_loser(data, random):
    result = run(data(random))
    return len(result.contenders) < len(result.scores)


def finds_the_best(data, random):
    return run(data(random)).best == "s0"


def rows(claim, kind, happens, cases, runs=100):
    return [Level(claim.format(*rest), data, kind, partial(happens, make, *rest), runs) for data, make, *rest in cases]


LEVELS = [
    *rows(
        "benchmark interval of {}",
        "coverage",
        covers,
        [
            ("10 patients", patients, "hit_at_1"),
            ("10 patients, nearly all solved", partial(patients, shifts=(3.5,)), "reciprocal_rank"),
            ("10 patients, heavy ties", partial(patients, digits=0), "ndcg_at_10"),
            ("10 uneven genes", genes, "roc_auc"),
            ("4 uneven genes", partial(genes, n=4), "average_precision"),
            ("12 families of patients", families, "reciprocal_rank"),
            ("one list, 13 true rows", one_list, "roc_auc"),
            ("one list, 13 true rows", one_list, "average_precision"),
            ("one list, 13 true rows", one_list, "ndcg_at_10"),
            ("one list, heavy ties", partial(one_list, rate=0.3, digits=0), "recall_at_10"),
            ("one list, each row thrice", partial(one_list, n=100, rate=0.2, copies=3), "average_precision"),
            ("one list, weights", partial(one_list, rate=0.2, weighted=True), "average_precision"),
        ],
    ),
    *rows(
        "benchmark interval of a difference in {}",
        "coverage",
        covers_difference,
        [
            ("10 patients", partial(patients, shifts=(4, 2.8)), "hit_at_1"),
            ("10 uneven genes", partial(genes, shifts=(3, 1.5)), "roc_auc"),
            ("one list, 13 true rows", partial(one_list, shifts=(3.5, 2)), "roc_auc"),
            ("one list, 13 true rows", partial(one_list, shifts=(3.5, 2)), "average_precision"),
        ],
    ),
    *rows(
        "benchmark puts a score behind an equal one",
        "false alarms",
        names_a_loser,
        [
            ("10 patients", patients),
            ("200 patients, 6 scores, heavy ties", partial(patients, n=200, shifts=(2,) * 6, digits=0)),
            ("10 uneven genes", genes),
            ("12 families of patients", families),
            ("one list, 13 true rows", one_list),
            ("one list, each row thrice", partial(one_list, n=400, rate=0.3, copies=3)),
        ],
    ),
    *rows(
        "benchmark names the better score",
        "power",
        finds_the_best,
        [
            ("100 patients", partial(patients, n=100, shifts=(2.5, 1.7))),
            ("10 uneven genes", partial(genes, shifts=(2, 0.9))),
            ("one list, 150 true rows", partial(one_list, n=500, rate=0.3, shifts=(1.5, 1))),
        ],
        runs=50,
    ),
]
