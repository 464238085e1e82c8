//! Variant keys, score files and clinical evidence.

mod bgzip;
mod cells;
mod evidence;
mod keys;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    [bgzip::register, cells::register, evidence::register, keys::register].into_iter().try_for_each(|add| add(module))
}
