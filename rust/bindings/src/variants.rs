//! Variant keys, score files and clinical evidence.

mod bgzip;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    bgzip::register(module)
}
