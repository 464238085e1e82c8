import calibrank as cr
import numpy as np
import oracle
import pytest
from samples import SHAPES

CUTOFFS = [0, 1, 100, 2000, "0.5%", "10%", "29%"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [2, 25, 700, 20_000, 200_001])
def test_percent_rank_on_every_shape(shape, n):
    random = np.random.default_rng(n)
    scores = SHAPES[shape](random, n)
    for ties, missing in [("min", 0), ("average", 0.3), ("max", 0.999)]:
        holed = np.where(random.random(n) < missing, np.nan, scores)
        np.testing.assert_array_equal(cr.percent_rank(holed, ties=ties), oracle.percent_rank(holed, ties))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "share"), [(30, 0.3), (20_000, 0.05), (400_000, 0.002), (400_000, 0.6)])
def test_recall_on_every_shape(shape, n, share):
    random = np.random.default_rng(n)
    scores, y = SHAPES[shape](random, n), random.random(n) < share
    scores[random.random(n) < 0.02] = np.nan
    want = [oracle.recall(y, scores, k) for k in CUTOFFS]
    assert cr.recall_at_k(y, scores, CUTOFFS) == oracle.near(want)
    assert cr.recall_at_k(y, -scores, CUTOFFS[:4], higher_is_better=False) == oracle.near(want[:4])


def test_recall_is_exact_when_most_scores_are_missing():
    # The sampled floor then lies above the cutoff, and the kernel has to notice.
    random = np.random.default_rng(0)
    scores, y = (
        np.where(random.random(200_000) < 0.9, np.nan, random.normal(size=200_000)),
        random.random(200_000) < 0.01,
    )
    assert cr.recall_at_k(y, scores, 10_000) == oracle.near(oracle.recall(y, scores, 10_000))


def test_recall_by_hand():
    y, scores = [0, 1, 0, 0, 1], [5, 2, 2, 2, None]
    assert cr.recall_at_k(y, scores, 2) == oracle.near(1 / 3 / 2)
    assert list(cr.recall_at_k(y, scores, ["100%", 10**9, np.int64(1)])) == [0.5, 0.5, 0]
    assert np.isnan(cr.recall_at_k([0, 0], [1, 2], 1))


@pytest.mark.parametrize("k", [-1, 1.5, True, "101%", "ten", "%", "1e1%", None, [1, -1]])
def test_a_bad_cutoff_is_refused(k):
    with pytest.raises(ValueError, match="k must be"):
        cr.recall_at_k([1, 0], [2, 1], k)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cr.recall_at_k([1, None], [2, 1], 1), "y is missing in row 1"),
        (lambda: cr.recall_at_k([1, 2], [2, 1], 1), "row 1 .* is 2"),
        (lambda: cr.recall_at_k([], [], 1), "empty"),
        (lambda: cr.percent_rank([1], ties="dense"), "ties must be"),
        (lambda: cr.percent_rank([1], higher_is_better="False"), "True or False"),
        (lambda: cr.percent_rank(np.broadcast_to(1.0, 2**31)), "limit"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
