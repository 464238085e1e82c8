"""Wherever memory runs out, the caller gets an exception and the process lives."""

import os
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and forks")

SWEEP = """
import os, resource, sys, numpy as np, calibrank as cr
n, random = 400_000, np.random.default_rng(0)
rows = np.arange(n)
table = {"gene": rows, "repeated": rows % (n // 4), "p": random.random(n), "q": random.random(n), "y": rows // 7 % 2, "few": rows % 3}
def call(t):
    ids, y, p, q = t["gene"], t["y"], t["p"], t["q"]
    ranking, model = {"gene": "gene", "score": "p", "positive": ids[: len(ids) // 10]}, {"outcome": "y", "prediction": "p"}
    eval(sys.argv[1])
call({name: column[:3000] for name, column in table.items()})
statuses = []
for megabytes in (1, 3, 5, 8, 12, 17, 23, 30, 40, 55, 75, 100, 4000):
    if not (child := os.fork()):
        cap = int(open("/proc/self/statm").read().split()[0]) * 4096 + (megabytes << 20)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        try:
            call(table)
        except MemoryError:
            os._exit(7)
        os._exit(0)
    statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    if statuses[-1] == 0:
        break
print(*statuses)
"""


@pytest.mark.parametrize(
    "call",
    [
        "cr.percent_rank(p), cr.recall_at_k(y, p, '50%')",
        "cr.rank(p, by=t['repeated'], method='dense')",
        "cr.roc_auc(y, p), cr.average_precision(y, p), cr.compare_auc(y, p, q)",
        "cr.roc_auc_interval(y, p, sample_weight=q), cr.expected_calibration_error(y, p, strategy='quantile')",
        "cr.bootstrap_metrics(y, p, n_resamples=20)",
        "cr.validate_model(t, **model, by='few', weight='q', cluster='repeated')",
        "cr.validate_ranking(t, **ranking)",
        "cr.validate_ranking(t, **ranking | {'gene': 'repeated'}, duplicates='mean')",
        "cr.validate_ranking(t, **ranking, match_on='q', n_draws=20, layers={'p': 1, 'q': 1})",
        "cr.compare_rankings(t, ['p', 'q'], gene='gene', positive=ids[:99], cluster='repeated')",
        "cr.validate_many(t, ids[: len(ids) // 10], gene='gene', score='p', by='few')",
        "cr.validate_many(t, ids[:99], gene='gene', score='p', by='repeated')",
        "cr.benchmark_scores(t, label='y', scores=['p', 'q'], by='repeated', n_resamples=0)",
        "cr.benchmark_scores(t, truth=ids[: len(ids) // 2], id='gene', scores=['p'], n_resamples=20)",
        "cr.score_sets(np.stack([p, q]), {'set': ids[:999]}, genes=ids, method='auc')",
        "cr.evidence_thresholds(t, label='y', score='p', n_resamples=20)",
    ],
)
def test_a_shortage_is_a_memory_error(call):
    settings = os.environ | {
        "CALIBRANK_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "1",
        "MALLOC_MMAP_THRESHOLD_": "65536",
    }
    done = subprocess.run(
        [sys.executable, "-c", SWEEP, call], env=settings, capture_output=True, text=True, check=False
    )
    # Any program dies if the cap falls on one of its small allocations. Those that grow with the input are larger.
    aborts = [int(size) for size in re.findall(r"memory allocation of (\d+) bytes failed", done.stderr)]
    statuses = done.stdout.split()
    assert max(aborts, default=0) < 200_000, done.stderr[-2000:]
    assert statuses[-1:] == ["0"], done.stderr[-2000:]
    assert 0 < statuses.count("7") == len(statuses) - 1 - len(aborts), done.stderr[-2000:]
