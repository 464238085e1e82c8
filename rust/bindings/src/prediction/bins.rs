//! Sums over bins of predicted risk.

use calibrank_core::prediction;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::Sample;
use crate::call::{copied, run};

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct BinTotals {
    rows: Py<PyArray1<u64>>,
    weight: Py<PyArray1<f64>>,
    events: Py<PyArray1<f64>>,
    risk: Py<PyArray1<f64>>,
    squared_error: f64,
    n: u64,
    total: f64,
}

#[pyfunction]
fn bin_sums(py: Python, sample: Sample, edges: PyReadonlyArray1<f64>) -> PyResult<BinTotals> {
    let edges = copied(&edges)?;
    let sums = run(py, || prediction::bin_sums(&sample.0, &edges))?;
    Ok(BinTotals {
        n: sums.rows.iter().sum(),
        total: sums.weight.iter().sum(),
        rows: sums.rows.into_pyarray(py).unbind(),
        weight: sums.weight.into_pyarray(py).unbind(),
        events: sums.events.into_pyarray(py).unbind(),
        risk: sums.risk.into_pyarray(py).unbind(),
        squared_error: sums.squared_error,
    })
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct GapTotals {
    gaps: Py<PyArray1<f64>>,
    n: u64,
    total: f64,
}

#[pyfunction]
fn bin_gaps(py: Python, sample: Sample, edges: PyReadonlyArray1<f64>) -> PyResult<GapTotals> {
    let edges = copied(&edges)?;
    let sums = run(py, || prediction::bin_gaps(&sample.0, &edges))?;
    Ok(GapTotals { gaps: sums.gaps.into_pyarray(py).unbind(), n: sums.rows, total: sums.weight })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<BinTotals>()?;
    module.add_class::<GapTotals>()?;
    module.add_function(wrap_pyfunction!(bin_sums, module)?)?;
    module.add_function(wrap_pyfunction!(bin_gaps, module)?)
}
