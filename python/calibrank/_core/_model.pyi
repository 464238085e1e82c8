from ._arrays import _Counts, _Floats
from ._columns import Numbers
from ._prediction import _Figures

LOGIT_CLIP: float

def model_shape(y: Numbers, scores: Numbers) -> tuple[_Figures, _Counts, _Counts, float]:
    """The figures, the positives and negatives below a few hundred thresholds, and the isotonic Brier score."""

def expected_gaps(y: Numbers, proba: Numbers, edges: _Floats) -> float: ...
def calibration_line(y: Numbers, proba: Numbers) -> tuple[tuple[float, float], tuple[float, float], int]:
    """The intercept and the slope, each with its variance, and the number of risks that were clipped."""
