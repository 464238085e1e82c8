import json
import math
from fractions import Fraction

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from calibrank.base.errors import InputError

POINTS = (1, 2, 3, 4, 8)


def naive_windows(benign, pathogenic, reference, quota, share):
    """For each distinct score, the benign and pathogenic variants in its window. The scores are whole numbers."""
    labelled = np.concatenate([benign, pathogenic])
    centres = np.unique(np.concatenate([labelled, reference]))
    for centre in centres.tolist():

        def holds(reach, centre=centre):
            inside = (min(reach, centre - int(centres[0])) + min(reach, int(centres[-1]) - centre)) / (2 * reach)
            counts = [int((np.abs(scores - centre) <= math.floor(reach)).sum()) for scores in (labelled, reference)]
            return counts[0] >= quota * inside and counts[1] >= share * len(reference) * inside

        # The narrowest window takes in the scores at one distance, and stops short of the next.
        reach = next(reach for reach in range(10**6) if holds(reach + Fraction(999_999, 1_000_000)))
        yield centre, *(int((np.abs(scores - centre) <= reach).sum()) for scores in (benign, pathogenic))


def naive_thresholds(windows, n_benign, n_pathogenic, odds, least):
    def threshold(ordered, level):
        last = math.nan
        for centre, favoured, other in ordered:
            if other and favoured / other < level:
                break
            last = centre
        return last

    rising = [(centre, b / n_benign, max(p, least) / n_pathogenic) for centre, b, p in windows]
    falling = [(centre, p / n_pathogenic, max(b, least) / n_benign) for centre, b, p in windows[::-1]]
    return [[threshold(side, odds ** (points / 8)) for points in POINTS] for side in (falling, rising)]


def run(benign, pathogenic, **options):
    table = {"y": np.repeat([0, 1], [len(benign), len(pathogenic)]), "s": np.concatenate([benign, pathogenic])}
    return cr.evidence_thresholds(table, **{"label": "y", "score": "s", "n_resamples": 20} | options)


@pytest.mark.parametrize("seed", range(40))
def test_ratios_and_thresholds_equal_a_naive_search(seed):
    random = np.random.default_rng(seed)
    spread, shift, (n_benign, n_pathogenic) = (
        random.choice([2, 8, 25]),
        random.choice([1, 3]),
        random.integers(5, 400, 2),
    )
    benign, pathogenic = (
        np.round(random.normal(mean, 1, n) * spread) for mean, n in ((0, n_benign), (shift, n_pathogenic))
    )
    reference = np.round(random.normal(0, 1.5, 200 * (seed % 2)) * spread)
    quota, least, odds = int(random.choice([10, 40, 100])), seed % 3 > 0, random.choice([30.3, 1124])
    windows = list(naive_windows(benign, pathogenic, reference, quota, Fraction(3, 100)))

    # As decimals, and mirrored, the windows must still be symmetric.
    sign, kind = random.choice([1, -1]), random.choice([np.float32, np.float64])

    def written(scores):
        return (sign * (np.asarray(scores) + 300) / 1000).astype(kind)

    options = {
        "window_variants": quota,
        "odds": odds,
        "method": "guarded" if least else "pejaver",
        "higher_is_better": sign > 0,
    }
    result = run(
        written(benign), written(pathogenic), reference=written(reference) if len(reference) else None, **options
    )
    estimates = {(level.evidence, level.points): level.estimate for level in result.levels}
    expected = naive_thresholds(windows, n_benign, n_pathogenic, odds, least)
    np.testing.assert_array_equal(
        [[estimates[side, p] for p in POINTS] for side in ("pathogenic", "benign")], written(expected)
    )
    with np.errstate(divide="ignore"):
        ratios = {
            float(written(c)): np.divide(max(p, least) / n_pathogenic, max(b, least) / n_benign) for c, b, p in windows
        }
    np.testing.assert_allclose(result.curve.ratio, [ratios[score] for score in result.curve.score])


def normal(seed, n_benign=2000, n_pathogenic=1000):
    random = np.random.default_rng(seed)
    return random.normal(0, 1, n_benign).round(1), random.normal(2, 1, n_pathogenic).round(1)


def test_the_bound_is_that_of_a_naive_bootstrap():
    (benign, pathogenic), random = normal(0), np.random.default_rng(1)

    def estimates():
        result = run(random.choice(benign, len(benign)), random.choice(pathogenic, len(pathogenic)))
        return [level.estimate for level in result.levels if level.points == 1]

    pathogenic_ones, benign_ones = np.transpose([estimates() for _ in range(200)])
    result = run(benign, pathogenic, n_resamples=4000)
    assert np.quantile(pathogenic_ones, 0.88) <= result.pathogenic[1] <= np.quantile(pathogenic_ones, 0.995)
    assert np.quantile(benign_ones, 0.005) <= result.benign[1] <= np.quantile(benign_ones, 0.12)


def test_the_order_of_rows_changes_nothing():
    benign, pathogenic = normal(1)
    table = pd.DataFrame({"y": np.repeat([0, 1], [2000, 1000]), "s": np.concatenate([benign, pathogenic])})
    first, second = (
        cr.evidence_thresholds(rows, label="y", score="s", n_resamples=200) for rows in (table, table.sample(frac=1))
    )
    assert first.to_json() == second.to_json()


def test_a_class_that_a_window_lacks_is_no_evidence_for_it():
    random = np.random.default_rng(0)
    result = run(random.random(8), random.random(6000), n_resamples=200)
    assert np.isnan([*result.pathogenic.values(), *result.benign.values()]).all()
    assert [finding.code for finding in result.findings] == ["few_variants"]


def test_levels_share_out_the_variants_as_their_points_do():
    (benign, pathogenic), reference = normal(2), np.linspace(-5, 7, 500)
    result = run(benign, pathogenic, reference=reference, n_resamples=200)
    for level in result.levels:
        points = -level.points if level.evidence == "benign" else level.points
        shares = [(result.points(scores) == points).mean() for scores in (pathogenic, benign, reference)]
        assert [level.pathogenic_share, level.benign_share, level.reference_share] == pytest.approx(shares)
    np.testing.assert_array_equal(result.points([result.pathogenic[1], result.benign[1], 1.0, None]) != 0, [1, 1, 0, 1])
    assert json.loads(result.to_json())["pathogenic"].keys() == {"1", "2", "3", "4", "8"}
    assert all("flatter" in text for text in (repr(result), result.to_markdown(), result.to_html()))


@pytest.mark.parametrize(
    ("given", "prior", "odds"),
    [
        ({}, 0.0441, 1124),
        ({"prior": 0.01}, 0.01, 8511),
        ({"odds": 1124}, 0.0441, 1124),
        ({"prior": 0.1, "odds": 350}, 0.1, 350),
    ],
)
def test_the_prior_and_the_odds_go_together(given, prior, odds):
    parameters = run(*normal(0, 50, 50), **given).provenance.parameters
    assert (parameters["prior"], parameters["odds"]) == (prior, odds)


def test_a_score_that_runs_the_other_way_is_pointed_out():
    benign, pathogenic = normal(3)
    assert [finding.code for finding in run(-benign, -pathogenic).findings] == ["direction_reversed"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "x"}, "method"),
        ({"odds": 1}, "odds"),
        ({"prior": 4.41}, "prior"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"reference": [np.inf]}, "infinite"),
        ({"reference": [np.nan]}, "no scores"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        run(*normal(0, 50, 50), **options)


def test_both_classes_need_scores():
    with pytest.raises(InputError, match="both classes"):
        run([np.nan], [1.0, 2.0])


def test_no_threshold_is_given_among_numbers_that_kept_only_their_order(tmp_path):
    rows = [f"{int(number >= 300)},1e-{400 + number}\n" for number in range(600)]
    (tmp_path / "scores.csv").write_text("".join(["y,p\n", *rows]))
    with pytest.raises(cr.InputError, match="logarithms"):
        cr.evidence_thresholds(tmp_path / "scores.csv", label="y", score="p", higher_is_better=False, n_resamples=20)
