//! AUC and average precision, whole and in batches.

use calibrank_core::order::{self, Classes};
use calibrank_core::prediction;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::Sample;
use crate::call::{Array, copied, run};
use crate::columns::Numbers;

/// Positives, negatives, AUC, average precision and the AUC's variance.
pub type Figures = (u64, u64, f64, f64, f64);

pub fn figures(sums: &prediction::Discrimination, with_variance: bool) -> Figures {
    let variance = if with_variance { sums.variance() } else { f64::NAN };
    (sums.total.positives, sums.total.negatives, sums.auc(), sums.average_precision(), variance)
}

#[pyfunction]
fn discriminate(py: Python, y: &Numbers, scores: &Numbers, with_variance: bool) -> PyResult<Figures> {
    let sample = prediction::Sample { outcomes: y.0.clone(), scores: scores.0.clone(), weights: None, clusters: None };
    let found = run(py, || prediction::discriminate(&sample, with_variance))?;
    Ok((found.rows.positives, found.rows.negatives, found.auc, found.average_precision, found.spread.variance))
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct Discrimination {
    positives: u64,
    negatives: u64,
    n: u64,
    positive_weight: f64,
    total: f64,
    auc: f64,
    average_precision: f64,
    variance: f64,
    effective_positives: f64,
    effective_negatives: f64,
    degrees: f64,
}

impl From<prediction::Figures> for Discrimination {
    fn from(prediction::Figures { rows, weight, auc, average_precision, spread }: prediction::Figures) -> Self {
        Self {
            positives: rows.positives,
            negatives: rows.negatives,
            n: rows.rows(),
            positive_weight: weight.positives,
            total: weight.rows(),
            auc,
            average_precision,
            variance: spread.variance,
            effective_positives: spread.effective.positives,
            effective_negatives: spread.effective.negatives,
            degrees: spread.degrees,
        }
    }
}

#[pyfunction]
fn discrimination(py: Python, sample: Sample, with_variance: bool) -> PyResult<Discrimination> {
    run(py, || prediction::discriminate(&sample.0, with_variance)).map(Into::into)
}

#[pyfunction]
fn discrimination_difference(py: Python, sample: Sample, second: &Numbers) -> PyResult<Discrimination> {
    run(py, || prediction::discriminate_difference(&sample.0, &second.0)).map(Into::into)
}

#[pyfunction]
fn positive_keys(py: Python<'_>, sample: Sample) -> PyResult<Array<'_, i64>> {
    Ok(run(py, || order::positive_keys(&sample.0.outcomes, &sample.0.scores))?.keys.into_pyarray(py))
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct CellTotals {
    weights: Py<PyArray1<f64>>,
    positives: u64,
    negatives: u64,
}

#[pyfunction]
fn count_cells(py: Python, sample: Sample, thresholds: PyReadonlyArray1<i64>, squared: bool) -> PyResult<CellTotals> {
    let (thresholds, value) = (copied(&thresholds)?, |weight: f64| if squared { weight * weight } else { weight });
    let counts = run(py, || prediction::count_cells(&sample.0, &thresholds, value, &mut []))?;
    let Classes { positives, negatives } = counts.rows;
    Ok(CellTotals { weights: counts.cells.into_pyarray(py).unbind(), positives, negatives })
}

#[pyfunction]
fn discrimination_of_cells(
    py: Python,
    positives: u64,
    negatives: u64,
    weights: PyReadonlyArray1<f64>,
    squares: PyReadonlyArray1<f64>,
) -> PyResult<Discrimination> {
    let (rows, weights, squares) = (Classes { positives, negatives }, copied(&weights)?, copied(&squares)?);
    run(py, || Ok(prediction::discriminate_cells(rows, &weights, &squares).into()))
}

#[pyfunction]
fn auc_limits(auc: f64, variance: f64, positives: f64, negatives: f64, confidence: f64, degrees: f64) -> (f64, f64) {
    prediction::AucLimits::new(confidence, degrees).of(auc, variance, positives, negatives)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("MIN_CLUSTERS", prediction::MIN_CLUSTERS)?;
    module.add_class::<Discrimination>()?;
    module.add_class::<CellTotals>()?;
    module.add_function(wrap_pyfunction!(discriminate, module)?)?;
    module.add_function(wrap_pyfunction!(discrimination, module)?)?;
    module.add_function(wrap_pyfunction!(discrimination_difference, module)?)?;
    module.add_function(wrap_pyfunction!(positive_keys, module)?)?;
    module.add_function(wrap_pyfunction!(count_cells, module)?)?;
    module.add_function(wrap_pyfunction!(discrimination_of_cells, module)?)?;
    module.add_function(wrap_pyfunction!(auc_limits, module)?)
}
