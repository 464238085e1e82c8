//! Random gene sets, and composite scores.

use calibrank_core::chance::{self, Stratum};
use calibrank_core::layers;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, fill, run};
use crate::columns::Numbers;

#[pyfunction]
fn composite<'py>(py: Python<'py>, layers: Vec<(PyRef<Numbers>, f64)>, len: usize) -> PyResult<Array<'py, f64>> {
    let layers: Vec<_> = layers.iter().map(|(layer, weight)| (layer.0.clone(), *weight)).collect();
    Ok(fill(py, len, |out| layers::composite(&layers, out))?.0)
}

#[pyfunction]
fn matched_medians<'py>(
    py: Python<'py>,
    ranks: PyReadonlyArray1<u32>,
    strata: Vec<(u32, u32, u32)>,
    seed: u64,
    start: usize,
    stop: usize,
) -> PyResult<Array<'py, u64>> {
    let ranks = copied(&ranks)?;
    let strata: Vec<_> = strata.into_iter().map(|(start, size, controls)| Stratum { start, size, controls }).collect();
    Ok(run(py, || Ok(chance::matched_medians(&ranks, &strata, seed, start..stop)))?.into_pyarray(py))
}

#[pyfunction]
fn row_strata<'py>(py: Python<'py>, n_rows: PyReadonlyArray1<u32>) -> PyResult<Array<'py, u32>> {
    let n_rows = copied(&n_rows)?;
    Ok(run(py, || Ok(chance::row_strata(&n_rows).0))?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(row_strata, module)?)?;
    module.add_function(wrap_pyfunction!(composite, module)?)?;
    module.add_function(wrap_pyfunction!(matched_medians, module)?)
}
