//! Variant keys, score files and clinical evidence.

use pyo3::prelude::*;

pub fn register(_: &Bound<PyModule>) -> PyResult<()> {
    Ok(())
}
