//! Curves, noise and the calibration line of a risk model.

use calibrank_core::model::{self, Coefficient};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, run};
use crate::columns::Numbers;
use crate::prediction::{Figures, figures};

type Shape<'py> = (Figures, Array<'py, u64>, Array<'py, u64>, f64);

#[pyfunction]
fn model_shape<'py>(py: Python<'py>, y: &Numbers, scores: &Numbers) -> PyResult<Shape<'py>> {
    let shape = run(py, || model::shape(&y.0, &scores.0))?;
    let (positives, negatives): (Vec<_>, Vec<_>) =
        shape.thresholds.iter().map(|at| (at.positives, at.negatives)).unzip();
    Ok((
        figures(&shape.discrimination, true),
        positives.into_pyarray(py),
        negatives.into_pyarray(py),
        shape.isotonic_brier,
    ))
}

#[pyfunction]
fn expected_gaps(py: Python, y: &Numbers, proba: &Numbers, edges: PyReadonlyArray1<f64>) -> PyResult<f64> {
    let edges = copied(&edges)?;
    run(py, || model::expected_gaps(&y.0, &proba.0, &edges))
}

type Line = ((f64, f64), (f64, f64), u64);

#[pyfunction]
fn calibration_line(py: Python, y: &Numbers, proba: &Numbers) -> PyResult<Line> {
    let line = run(py, || model::calibration_line(&y.0, &proba.0))?;
    let pair = |Coefficient { value, variance }| (value, variance);
    Ok((pair(line.intercept), pair(line.slope), line.clipped))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(model_shape, module)?)?;
    module.add_function(wrap_pyfunction!(expected_gaps, module)?)?;
    module.add_function(wrap_pyfunction!(calibration_line, module)?)?;
    module.add("LOGIT_CLIP", model::LOGIT_CLIP)
}
