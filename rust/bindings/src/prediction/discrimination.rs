//! AUC and average precision, whole and in batches.

use calibrank_core::order::{self, Classes};
use calibrank_core::prediction;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::Sample;
use crate::call::{Array, copied, run};
use crate::columns::Numbers;

#[pyclass(frozen, get_all, module = "calibrank._core")]
#[derive(Clone, Copy)]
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

#[pyclass(frozen, eq, from_py_object, rename_all = "UPPERCASE", module = "calibrank._core")]
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Auc,
    Precision,
    Variance,
}

#[pyfunction]
fn discrimination(py: Python, sample: Sample, detail: Detail) -> PyResult<Discrimination> {
    let detail = match detail {
        Detail::Auc => prediction::Detail::Auc,
        Detail::Precision => prediction::Detail::Precision,
        Detail::Variance => prediction::Detail::Variance,
    };
    run(py, || prediction::discriminate(&sample.0, detail)).map(Into::into)
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct PairedTest {
    difference: Discrimination,
    low: f64,
    high: f64,
    z: f64,
    p_value: f64,
    n: u64,
    total: f64,
}

#[pyfunction]
fn compare_aucs(
    py: Python,
    sample: Sample,
    second: &Numbers,
    confidence: f64,
    always_delong: bool,
) -> PyResult<PairedTest> {
    let prediction::Comparison { difference, low, high, z, p_value } =
        run(py, || prediction::compare(&sample.0, &second.0, confidence, always_delong))?;
    let difference = Discrimination::from(difference);
    Ok(PairedTest { difference, low, high, z, p_value, n: difference.n, total: difference.total })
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
    module.add_class::<Detail>()?;
    module.add_class::<Discrimination>()?;
    module.add_class::<PairedTest>()?;
    module.add_class::<CellTotals>()?;
    module.add_function(wrap_pyfunction!(discrimination, module)?)?;
    module.add_function(wrap_pyfunction!(compare_aucs, module)?)?;
    module.add_function(wrap_pyfunction!(positive_keys, module)?)?;
    module.add_function(wrap_pyfunction!(count_cells, module)?)?;
    module.add_function(wrap_pyfunction!(discrimination_of_cells, module)?)?;
    module.add_function(wrap_pyfunction!(auc_limits, module)?)
}
