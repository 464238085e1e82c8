"""The metrics of a prediction with weights, in pairs, on awkward columns, resampled, and on one genome."""

import calibrank as cr
import numba
import numpy as np
import peers
import pyarrow as pa
import rapidstats
import synthetic
from harness import ROWS, Call, heading, race, race_heading, row, seconds_of_each, shown
from kernels import fold_words
from sklearn import metrics

SECTIONS = ["weighted", "paired", "layouts", "direction_layouts", "bootstrap", "small_predictions"]


def _within(work: str, product: Call, yardstick: Call, limit: float) -> None:
    ours, theirs = seconds_of_each([product, yardstick], 0.5)
    goal = f"{limit:g}" + ("" if ours <= limit * theirs else " (missed)")
    row(work, shown(ours), shown(theirs), f"{ours / theirs:.1f}", goal)


def _reading(*arrays: np.ndarray) -> Call:
    words = [array.reshape(-1).view(np.uint64) for array in arrays]
    return lambda: [fold_words(part) for part in words]


def weighted() -> None:
    (y, proba), weights = synthetic.risks(ROWS), np.random.default_rng(7).lognormal(size=ROWS)
    race_heading("With weights, on ten million rows")
    theirs = {"scikit-learn": lambda: metrics.roc_auc_score(y, proba, sample_weight=weights)}
    race("`roc_auc`", lambda: cr.roc_auc(y, proba, sample_weight=weights), theirs, 20, budget=0.5)
    heading("With weights, against memory", "Work", "calibrank", "Reading the bytes", "Times as long", "At most")
    for function in (cr.expected_calibration_error, cr.brier_score):
        for kind, outcomes in {"int64": y, "bool": y == 1}.items():
            call = lambda: function(outcomes, proba, sample_weight=weights)  # noqa: B023, E731
            _within(f"`{function.__name__}`, {kind} outcomes", call, _reading(outcomes, proba, weights), 2)


def paired() -> None:
    heading("`compare_auc`", "Rows", "calibrank", "Two `roc_auc` calls", "Times as long", "At most")
    for n in (ROWS, 20_000):
        for prevalence in (0.001, 0.01, 0.2):
            _pair(n, prevalence)


def _pair(n: int, prevalence: float) -> None:
    y, first = synthetic.risks(n, prevalence)
    second = first * np.random.default_rng(8).lognormal(0, 0.3, n)
    both = lambda: (cr.roc_auc(y, first), cr.roc_auc(y, second))  # noqa: E731
    _within(f"{n:,}, {prevalence:.1%} events", lambda: cr.compare_auc(y, first, second), both, 2.5)


def layouts() -> None:
    y, proba = synthetic.risks(ROWS)
    gone, two, three = synthetic.marks(ROWS, ROWS // 10), np.c_[1 - proba, proba], np.c_[proba, proba, proba]
    with_nan = np.where(gone, np.nan, proba)
    heading(
        "The calibration error of ten million rows", "Columns", "calibrank", "Reading the bytes", "Times", "At most"
    )

    def time(kind: str, outcomes: object, risks: object, *stored: np.ndarray) -> None:
        _within(kind, lambda: cr.expected_calibration_error(outcomes, risks, nan_policy="omit"), _reading(*stored), 2)

    time("plain", y, proba, y, proba)
    time("10% NaN", y, with_nan, y, with_nan)
    time("10% null risks", y, pa.array(proba, mask=gone), y, proba)
    time("10% null in both", pa.array(y, mask=gone[::-1]), pa.array(proba, mask=gone), y, proba)
    time("masked", y, np.ma.MaskedArray(proba, gone), y, proba, gone)
    time("one column of two", y, two[:, 1], y, two)
    time("one column of three", y, three[:, 1], y, three)
    time("reversed", y[::-1], proba[::-1], y, proba)


def direction_layouts() -> None:
    both, gone = np.random.default_rng(5).integers(-1, 2, (ROWS, 2)), synthetic.marks(ROWS, ROWS // 10)
    expected, observed = np.ascontiguousarray(both.T)
    heading("The direction counts of ten million rows", "Columns", "calibrank", "Reading the bytes", "Times", "At most")

    def time(kind: str, expected: object, observed: object, *stored: np.ndarray) -> None:
        table = {"expected_direction": expected, "observed_direction": observed}
        _within(kind, lambda: cr.biological_coherence_score(table), _reading(*stored), 2)

    with_nan, floats = np.where(gone, np.nan, expected), observed.astype(float)
    time("plain", expected, observed, expected, observed)
    time("10% NaN", with_nan, floats, with_nan, floats)
    time("10% null in both", pa.array(expected, mask=gone), pa.array(observed, mask=gone), expected, observed)
    time("masked", np.ma.MaskedArray(expected, gone), observed, expected, observed, gone)
    time("two columns of one array", both[:, 0], both[:, 1], both)
    time("reversed", expected[::-1], observed[::-1], expected, observed)


def bootstrap() -> None:
    race_heading("1,000 resamples")
    for n, prevalence in [(20_000, 0.2), (20_000, 0.5), (2000, 0.2), (100_000, 0.02)]:
        _resample(*synthetic.risks(n, prevalence), f"`bootstrap_metrics`, {n:,} rows, {prevalence:.0%} events")


def _resample(y: np.ndarray, proba: np.ndarray, work: str) -> None:
    theirs = {"rapidstats, AUC alone": lambda: rapidstats.Bootstrap(1000, seed=0).roc_auc(y, proba)}
    race(work, lambda: cr.bootstrap_metrics(y, proba), theirs, 40, budget=0.5, tolerance=None)


@numba.njit(fastmath=True)
def _brier(y: np.ndarray, proba: np.ndarray) -> float:
    total = 0.0
    for index in range(len(y)):
        total += (y[index] - proba[index]) ** 2
    return total / len(y)


def _curve(y: np.ndarray, proba: np.ndarray) -> list[np.ndarray]:
    bins = np.minimum((proba * 10).astype(np.intp), 9)
    rows, risk, events = (np.bincount(bins, values, 10) for values in (None, proba, y))
    with np.errstate(invalid="ignore"):
        return [risk / rows, events / rows, rows]


def _delong(y: np.ndarray, first: np.ndarray, second: np.ndarray | None = None) -> float:
    """The variance of an AUC or of a difference, by sorting, for scores without ties."""
    is_event, parts = y == 1, []
    for scores in [first] if second is None else [first, second]:
        order, placed = np.argsort(scores), np.empty(len(y))
        events = np.cumsum(hit := is_event[order])
        placed[order] = np.where(hit, (np.arange(1, len(y) + 1) - events) / (len(y) - events[-1]), -events / events[-1])
        parts.append(placed)
    values = parts[0] if second is None else parts[0] - parts[1]
    return sum(part.var(ddof=1) / len(part) for part in (values[is_event], values[~is_event]))


def small_predictions() -> None:
    race_heading("The metrics of a prediction, on 20,000 rows")
    (y, proba), random = synthetic.risks(20_000), np.random.default_rng(7)
    weights, other, small = random.lognormal(size=len(y)), proba * random.lognormal(size=len(y)), y.astype(np.uint8)

    def time(work: str, product: Call, rivals: dict[str, Call]) -> None:
        race(work, product, rivals, 1.5, budget=0.1)

    time(
        "`expected_calibration_error`",
        lambda: cr.expected_calibration_error(y, proba),
        peers.calibration_error(y, proba),
    )
    packaged = {"rapidstats": lambda: rapidstats.metrics.brier_loss(y, proba)}
    packaged["scikit-learn"] = lambda: metrics.brier_score_loss(y, proba)
    time("`brier_score`, packaged peers", lambda: cr.brier_score(y, proba), packaged)
    by_hand = {"numba loop": lambda: _brier(y, proba), "NumPy": lambda: (gaps := y - proba) @ gaps / len(y)}
    time("`brier_score`, peers that check nothing", lambda: cr.brier_score(y, proba), by_hand)
    time("`calibration_curve`", lambda: cr.calibration_curve(y, proba), {"np.bincount": lambda: _curve(y, proba)})
    precision = {"scors": lambda: peers.scors.average_precision(small, proba)}
    precision["rapidstats"] = lambda: rapidstats.metrics.average_precision(y, proba)
    time("`average_precision`", lambda: cr.average_precision(y, proba), precision)
    with_weights = {"scors": lambda: peers.scors.roc_auc(small, proba, weights=weights)}
    with_weights["rapidstats"] = lambda: rapidstats.metrics.roc_auc(y, proba, weights)
    time("`roc_auc` with weights", lambda: cr.roc_auc(y, proba, sample_weight=weights), with_weights)
    time("`roc_auc_interval`", lambda: cr.roc_auc_interval(y, proba).variance, {"NumPy": lambda: _delong(y, proba)})

    def variance() -> float:
        test = cr.compare_auc(y, proba, other)
        return (test.difference / test.z) ** 2

    time("`compare_auc`", variance, {"NumPy": lambda: _delong(y, proba, other)})
