//! Ranks, recall and the statistics of gene sets.

mod controls;
mod pairs;

use std::num::NonZeroU64;

use calibrank_core::order;
use calibrank_core::ranking::{self, Cutoff};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, fill, run};
use crate::columns::Numbers;

pub type Cutoffs = Vec<(u64, Option<NonZeroU64>)>;

pub fn to_cutoffs(cutoffs: Cutoffs) -> Vec<Cutoff> {
    cutoffs.into_iter().map(|(numerator, denominator)| Cutoff { numerator, denominator }).collect()
}

#[pyclass(frozen, eq, from_py_object, rename_all = "UPPERCASE", module = "calibrank._core")]
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    Min,
    Average,
    Max,
}

impl From<Ties> for order::Ties {
    fn from(ties: Ties) -> Self {
        match ties {
            Ties::Min => Self::Min,
            Ties::Average => Self::Average,
            Ties::Max => Self::Max,
        }
    }
}

#[pyfunction]
fn percent_rank<'py>(py: Python<'py>, scores: &Numbers, ties: &str) -> PyResult<Array<'py, f64>> {
    let ties = match ties {
        "min" => order::Ties::Min,
        "max" => order::Ties::Max,
        _ => order::Ties::Average,
    };
    Ok(fill(py, scores.0.len(), |out| order::percent_rank(&scores.0, ties, out))?.0)
}

#[pyfunction]
fn recall_at_k(py: Python, y: &Numbers, scores: &Numbers, cutoffs: Cutoffs) -> PyResult<(Vec<f64>, u64)> {
    run(py, || ranking::recall_at_k(&y.0, &scores.0, &to_cutoffs(cutoffs)))
}

#[pyfunction]
fn count_intervals<'py>(
    py: Python<'py>,
    scores: &Numbers,
    thresholds: PyReadonlyArray1<i64>,
) -> PyResult<Array<'py, u64>> {
    let thresholds = copied(&thresholds)?;
    Ok(run(py, || Ok(order::count_intervals(&scores.0, &thresholds)))?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Ties>()?;
    module.add_function(wrap_pyfunction!(percent_rank, module)?)?;
    module.add_function(wrap_pyfunction!(recall_at_k, module)?)?;
    module.add_function(wrap_pyfunction!(count_intervals, module)?)?;
    controls::register(module)?;
    pairs::register(module)
}
