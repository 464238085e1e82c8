//! Discrimination, calibration and the bootstrap.

use calibrank_core::order::{self, Walk};
use calibrank_core::prediction::{self, Coefficient, Discrimination};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, run};
use crate::columns::Numbers;

/// Positives, negatives, AUC, average precision and the AUC's variance.
pub type Figures = (u64, u64, f64, f64, f64);

pub fn figures(sums: &Discrimination, with_variance: bool) -> Figures {
    let variance = if with_variance { sums.variance() } else { f64::NAN };
    (sums.total.positives, sums.total.negatives, sums.auc(), sums.average_precision(), variance)
}

#[pyfunction]
pub fn discriminate(py: Python, y: &Numbers, scores: &Numbers, with_variance: bool) -> PyResult<Figures> {
    let kernel = if with_variance { prediction::discriminate::<true> } else { prediction::discriminate::<false> };
    run(py, || Ok(figures(&kernel(&y.0, &scores.0)?, with_variance)))
}

#[pyfunction]
pub fn positive_keys<'py>(py: Python<'py>, y: &Numbers, scores: &Numbers) -> PyResult<Array<'py, i64>> {
    Ok(run(py, || order::positive_keys(&y.0, &scores.0))?.keys.into_pyarray(py))
}

#[pyfunction]
pub fn discriminate_slots(
    py: Python,
    counts: PyReadonlyArray1<u64>,
    positives: PyReadonlyArray1<u64>,
) -> PyResult<Figures> {
    let (counts, positives) = (copied(&counts), copied(&positives));
    run(py, || Ok(figures(&Discrimination::of::<true>(Walk::whole(&order::steps_of_slots(&counts, &positives))), true)))
}

type Shape<'py> = (Figures, Array<'py, u64>, Array<'py, u64>, f64);

#[pyfunction]
pub fn model_shape<'py>(py: Python<'py>, y: &Numbers, scores: &Numbers) -> PyResult<Shape<'py>> {
    let shape = run(py, || prediction::shape(&y.0, &scores.0))?;
    let (positives, negatives): (Vec<_>, Vec<_>) =
        shape.thresholds.iter().map(|at| (at.positives, at.negatives)).unzip();
    Ok((
        figures(&shape.discrimination, true),
        positives.into_pyarray(py),
        negatives.into_pyarray(py),
        shape.isotonic_brier,
    ))
}

type Sums<'py> = (Array<'py, u64>, Array<'py, u64>, Array<'py, f64>, f64);

#[pyfunction]
pub fn bin_sums<'py>(
    py: Python<'py>,
    y: &Numbers,
    proba: &Numbers,
    edges: PyReadonlyArray1<f64>,
) -> PyResult<Sums<'py>> {
    let edges = copied(&edges);
    let sums = run(py, || prediction::bin_sums(&y.0, &proba.0, &edges))?;
    Ok((sums.rows.into_pyarray(py), sums.events.into_pyarray(py), sums.risk.into_pyarray(py), sums.squared_error))
}

#[pyfunction]
pub fn bin_gaps<'py>(
    py: Python<'py>,
    y: &Numbers,
    proba: &Numbers,
    edges: PyReadonlyArray1<f64>,
) -> PyResult<(Array<'py, f64>, u64)> {
    let edges = copied(&edges);
    let (gaps, used) = run(py, || prediction::bin_gaps(&y.0, &proba.0, &edges))?;
    Ok((gaps.into_pyarray(py), used))
}

#[pyfunction]
pub fn expected_gaps(py: Python, y: &Numbers, proba: &Numbers, edges: PyReadonlyArray1<f64>) -> PyResult<f64> {
    let edges = copied(&edges);
    run(py, || prediction::expected_gaps(&y.0, &proba.0, &edges))
}

type Line = ((f64, f64), (f64, f64), u64);

#[pyfunction]
pub fn calibration_line(py: Python, y: &Numbers, proba: &Numbers) -> PyResult<Line> {
    let line = run(py, || prediction::calibration_line(&y.0, &proba.0))?;
    let pair = |Coefficient { value, variance }| (value, variance);
    Ok((pair(line.intercept), pair(line.slope), line.clipped))
}

#[pyfunction]
pub fn paired_variance(py: Python, y: &Numbers, first: &Numbers, second: &Numbers) -> PyResult<f64> {
    run(py, || prediction::paired_variance(&y.0, &first.0, &second.0))
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct Bootstrap(prediction::Bootstrap);

#[pymethods]
impl Bootstrap {
    #[new]
    fn new(py: Python, y: &Numbers, proba: &Numbers, edges: PyReadonlyArray1<f64>) -> PyResult<Self> {
        let edges = copied(&edges);
        run(py, || prediction::Bootstrap::new(&y.0, &proba.0, &edges)).map(Self)
    }

    fn run<'py>(&self, py: Python<'py>, seed: u64, start: usize, stop: usize) -> PyResult<Array<'py, f64>> {
        Ok(run(py, || Ok(self.0.run(seed, start..stop).into_flattened()))?.into_pyarray(py))
    }
}
