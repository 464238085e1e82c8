//! Discrimination, calibration and the bootstrap.

mod distributions;

use calibrank_core::order::{self, Walk};
use calibrank_core::prediction::{self, Discrimination};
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
fn discriminate(py: Python, y: &Numbers, scores: &Numbers, with_variance: bool) -> PyResult<Figures> {
    let kernel = if with_variance { prediction::discriminate::<true> } else { prediction::discriminate::<false> };
    run(py, || Ok(figures(&kernel(&y.0, &scores.0)?, with_variance)))
}

#[pyfunction]
fn positive_keys<'py>(py: Python<'py>, y: &Numbers, scores: &Numbers) -> PyResult<Array<'py, i64>> {
    Ok(run(py, || order::positive_keys(&y.0, &scores.0))?.keys.into_pyarray(py))
}

#[pyfunction]
fn discriminate_slots(
    py: Python,
    counts: PyReadonlyArray1<u64>,
    positives: PyReadonlyArray1<u64>,
) -> PyResult<Figures> {
    let (counts, positives) = (copied(&counts)?, copied(&positives)?);
    run(py, || Ok(figures(&Discrimination::of::<true>(Walk::whole(&order::steps_of_slots(&counts, &positives))), true)))
}

#[pyfunction]
fn auc_limits(auc: f64, variance: f64, positives: f64, negatives: f64, confidence: f64, degrees: f64) -> (f64, f64) {
    prediction::AucLimits::new(confidence, degrees).of(auc, variance, positives, negatives)
}

type Sums<'py> = (Array<'py, u64>, Array<'py, u64>, Array<'py, f64>, f64);

#[pyfunction]
fn bin_sums<'py>(py: Python<'py>, y: &Numbers, proba: &Numbers, edges: PyReadonlyArray1<f64>) -> PyResult<Sums<'py>> {
    let edges = copied(&edges)?;
    let sums = run(py, || prediction::bin_sums(&y.0, &proba.0, &edges))?;
    Ok((sums.rows.into_pyarray(py), sums.events.into_pyarray(py), sums.risk.into_pyarray(py), sums.squared_error))
}

#[pyfunction]
fn bin_gaps<'py>(
    py: Python<'py>,
    y: &Numbers,
    proba: &Numbers,
    edges: PyReadonlyArray1<f64>,
) -> PyResult<(Array<'py, f64>, u64)> {
    let edges = copied(&edges)?;
    let (gaps, used) = run(py, || prediction::bin_gaps(&y.0, &proba.0, &edges))?;
    Ok((gaps.into_pyarray(py), used))
}

#[pyfunction]
fn paired_variance(py: Python, y: &Numbers, first: &Numbers, second: &Numbers) -> PyResult<f64> {
    run(py, || prediction::paired_variance(&y.0, &first.0, &second.0))
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct Bootstrap(prediction::Bootstrap);

#[pymethods]
impl Bootstrap {
    #[new]
    fn new(py: Python, y: &Numbers, proba: &Numbers, edges: PyReadonlyArray1<f64>) -> PyResult<Self> {
        let edges = copied(&edges)?;
        run(py, || prediction::Bootstrap::new(&y.0, &proba.0, &edges)).map(Self)
    }

    fn run<'py>(&self, py: Python<'py>, seed: u64, start: usize, stop: usize) -> PyResult<Array<'py, f64>> {
        Ok(run(py, || Ok(self.0.run(seed, start..stop).into_flattened()))?.into_pyarray(py))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    distributions::register(module)?;
    module.add_function(wrap_pyfunction!(auc_limits, module)?)?;
    module.add_class::<Bootstrap>()?;
    module.add_function(wrap_pyfunction!(discriminate, module)?)?;
    module.add_function(wrap_pyfunction!(positive_keys, module)?)?;
    module.add_function(wrap_pyfunction!(discriminate_slots, module)?)?;
    module.add_function(wrap_pyfunction!(bin_sums, module)?)?;
    module.add_function(wrap_pyfunction!(bin_gaps, module)?)?;
    module.add_function(wrap_pyfunction!(paired_variance, module)?)
}
