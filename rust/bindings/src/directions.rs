//! Direction counts.

use calibrank_core::directions::{self, Directions};
use pyo3::prelude::*;

use crate::call::run;
use crate::columns::Numbers;

fn table<'a>(expected: &'a Numbers, observed: &'a Numbers, skip: Option<&'a Numbers>) -> Directions<'a> {
    Directions { expected: &expected.0, observed: &observed.0, skip: skip.map(|skip| &skip.0) }
}

#[pyfunction]
fn direction_counts(
    py: Python,
    expected: &Numbers,
    observed: &Numbers,
    skip: Option<&Numbers>,
) -> PyResult<(u64, u64)> {
    run(py, || table(expected, observed, skip).counts()).map(Into::into)
}

#[pyfunction]
fn direction_weights(
    py: Python,
    expected: &Numbers,
    observed: &Numbers,
    skip: Option<&Numbers>,
    effect: Option<&Numbers>,
    severity: Option<&Numbers>,
) -> PyResult<(f64, f64)> {
    let (effect, severity) = (effect.map(|column| &column.0), severity.map(|column| &column.0));
    run(py, || table(expected, observed, skip).weights(effect, severity)).map(Into::into)
}

#[pyfunction]
fn change_counts(py: Python, before: &Numbers, after: &Numbers, tolerance: f64) -> PyResult<(u64, u64, u64)> {
    run(py, || directions::change_counts(&before.0, &after.0, tolerance)).map(Into::into)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(direction_counts, module)?)?;
    module.add_function(wrap_pyfunction!(direction_weights, module)?)?;
    module.add_function(wrap_pyfunction!(change_counts, module)?)
}
