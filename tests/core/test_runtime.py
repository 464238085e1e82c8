"""Threads, processes, SIMD levels and memory."""

import json
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import calibrank as cr
import numpy as np
import pyarrow as pa
import pytest
from calibrank import _core
from samples import cohort

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def run_python(code, **environment):
    paths = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | environment
    done = subprocess.run(
        [sys.executable, "-c", code], env=settings, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


EVERY_KERNEL = """
import hashlib, json, numpy as np, polars as pl, calibrank as cr
from calibrank import _core
from samples import SHAPES, cohort
exact, sums, n = hashlib.sha256(), [], 200_000
y, proba = cohort(n=n)
ids = pl.Series([f"ENSG{row % 150_000:011}" if row % 9 == 0 else f"G{row}" for row in range(n)])
for make in SHAPES.values():
    scores = make(np.random.default_rng(0), n)
    exact.update(cr.percent_rank(scores).tobytes())
    for labels in (y, np.arange(n) % 400 == 0, np.arange(n) % 20 != 0):
        exact.update(repr((cr.roc_auc(labels, scores), cr.recall_at_k(labels, scores, ["1%", "20%"]))).encode())
    table = {"gene": ids, "score": scores, "p": proba}
    exact.update(cr.validate_ranking(table, positive=ids[:700]).to_json().encode())
    exact.update(str(cr.validate_many(table, {"a": ids[:9], "b": ids[:50_000]}).to_pylist()).encode())
exact.update(cr.validate_ranking(table | {"score": y}, positive=ids[:99], match_on="p").positive.matched_null.medians.tobytes())
exact.update(cr.validate_model({"y": y, "p": proba}, outcome="y", prediction="p", n_resamples=50).to_json().encode())
exact.update(repr(cr.biological_coherence_score({"expected_direction": y - 0.5, "observed_direction": proba - 0.4})).encode())
sums = [cr.expected_calibration_error(y, proba, bins) for bins in (10, 25, 100)]
print(json.dumps([_core.simd_levels()[0], _core.thread_count(), exact.hexdigest(), sums]))
"""


@pytest.fixture(scope="module")
def scalar_answers():
    level, threads, *answers = json.loads(run_python(EVERY_KERNEL, CALIBRANK_SIMD="baseline", CALIBRANK_THREADS="1"))
    assert (level, threads) == ("baseline", 1)
    return answers


@pytest.mark.parametrize("level", _core.simd_levels()[1])
def test_every_simd_level_on_all_threads_gives_the_scalar_answers(level, scalar_answers):
    used, _, digest, sums = json.loads(run_python(EVERY_KERNEL, CALIBRANK_SIMD=level))
    assert (used, digest) == (level, scalar_answers[0])
    assert sums == pytest.approx(scalar_answers[1], abs=1e-14)


def auc_of(seed):
    return cr.roc_auc(*cohort(seed, 300_000))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_child_processes_work_after_the_parent_has_used_its_threads(method):
    y, proba = cohort(0, 300_000)
    want = cr.roc_auc(y, proba)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap_async(cr.roc_auc, [(y, proba)] * 3).get(60) == [want] * 3


def test_many_threads_at_once():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(auc_of, range(16))) == list(map(auc_of, range(16)))


def test_the_gil_is_released():
    scores, ticks, done = np.random.default_rng(0).normal(size=3_000_000), [], threading.Event()
    thread = threading.Thread(target=lambda: [ticks.append(1) for _ in iter(lambda: done.wait(1e-4), True)])
    interval = sys.getswitchinterval()
    # With this interval, the other thread runs only if the GIL is given up.
    sys.setswitchinterval(1000)
    try:
        cr.percent_rank([1.0])
        thread.start()
        before = len(ticks)
        cr.percent_rank(scores)
        during = len(ticks) - before
    finally:
        sys.setswitchinterval(interval)
        done.set()
        thread.join()
    assert during > 1


def test_arrays_that_change_during_a_call_spoil_only_the_answer():
    random, n, done = np.random.default_rng(0), 400_000, threading.Event()
    y, proba = cohort(n=n)
    offsets, data = np.arange(n + 1, dtype=np.int32) * 4, random.integers(65, 91, 4 * n, dtype=np.uint8)
    ids = pa.Array.from_buffers(pa.string(), n, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    controls = ids[:50].to_pylist()

    def scribble():
        while not done.is_set():
            y[:], proba[:] = random.random(n) < random.random(), random.random(n) ** random.integers(1, 50)
            offsets[1:-1:1000] = random.integers(-(2**31), 2**31, len(offsets[1:-1:1000]))

    (thread := threading.Thread(target=scribble)).start()
    try:
        for _ in range(15):
            assert len(cr.percent_rank(proba)) == n
            with suppress(ValueError, RuntimeError):
                cr.validate_ranking({"gene": ids, "score": proba}, positive=controls)
            with suppress(ValueError, RuntimeError):
                cr.validate_model({"y": y, "p": proba}, outcome="y", prediction="p")
    finally:
        done.set()
        thread.join()


MEASURE = """
import json, re, numpy as np, pandas as pd, polars as pl, pyarrow as pa, calibrank as cr
def status(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
def extra(call, *columns):
    call(*(column[:200_000] for column in columns))
    open("/proc/self/clear_refs", "w").write("5")
    before = status("VmRSS")
    call(*columns)
    return (status("VmHWM") - before) / n
n = 8_000_000
random = np.random.default_rng(0)
y, both = random.integers(2, size=n), random.random((n, 2))
proba, ids = both[:, 0].copy(), ("G" + pl.int_range(n, eager=True).cast(pl.String)).rechunk()
def rank(rule):
    return lambda ids, scores: cr.validate_ranking({"gene": ids, "score": scores}, positive=["G1"], duplicates=rule)
def coherence(a, b):
    return cr.biological_coherence_score({"expected_direction": a, "observed_direction": b})
risks = [proba, both[:, 1], proba.astype("f4"), pd.Series(proba), pl.Series(proba), pa.chunked_array([proba[:9], proba[9:]])]
texts = [ids, pa.array(ids).cast(pa.string()), pd.Series(ids.to_arrow(), dtype="string[pyarrow]"), ids.to_numpy().astype("U8")]
print(json.dumps({
    "in place": [extra(cr.expected_calibration_error, y, column) for column in risks]
    + [extra(cr.expected_calibration_error, labels, proba) for labels in (y == 1, pa.array(y == 1), y.astype("i1"))]
    + [extra(coherence, y, column) for column in risks]
    + [extra(rank("keep"), column, proba) for column in texts]
    + [extra(rank("keep"), ids, np.where(proba < 0.002, proba, np.nan))],
    "validate_ranking": extra(rank("best"), ids, proba),
    "percent_rank": extra(cr.percent_rank, proba),
}))
"""


@linux_only
def test_buffers_are_borrowed_and_working_space_is_within_its_limits():
    bytes_a_row = json.loads(run_python(MEASURE, CALIBRANK_THREADS="2"))
    assert max(bytes_a_row["in place"]) < 1
    assert bytes_a_row["validate_ranking"] < 12
    assert 8 <= bytes_a_row["percent_rank"] < 20


UNDER_A_CAP = """
import re, resource, numpy as np, calibrank as cr
n = 2_000_000_000
scores, ids, y = np.broadcast_to(0.5, n), np.arange(10**8, dtype=np.int32), np.broadcast_to(True, n)
calls = [
    lambda: cr.percent_rank(scores),
    lambda: cr.roc_auc(y, scores),
    lambda: cr.validate_ranking({"gene": ids, "score": scores[: len(ids)]}, positive=[7]),
    lambda: cr.bootstrap_metrics(y[: n // 10], scores[: n // 10]),
]
for name in cr.__all__:
    getattr(cr, name)
cr.percent_rank(np.arange(1e6))
used = int(re.search(r"VmSize:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, used + 2**29))
for call in calls:
    try:
        call()
    except MemoryError:
        print("refused")
"""


@linux_only
def test_under_a_memory_cap_work_is_refused_without_a_crash():
    assert run_python(UNDER_A_CAP).split() == ["refused"] * 4


def test_a_ranking_needs_no_heavy_library(tmp_path):
    (tmp_path / "scores.csv").write_text("gene,score\nGAPDH,1\nX,2\n")
    code = f"""
import sys, calibrank as cr
repr(cr.validate_ranking({str(tmp_path / "scores.csv")!r}, negative="housekeeping"))
print(sorted({{"pandas", "polars", "duckdb", "scipy", "matplotlib", "jinja2"}} & set(sys.modules)))
"""
    assert run_python(code).strip() == "[]"
