//! Inflating bgzip.

use calibrank_core::variants::bgzip;
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::call::run;

#[pyclass(frozen, get_all, module = "calibrank._core")]
pub struct Inflated {
    consumed: usize,
    written: usize,
    at_end_mark: bool,
}

#[pyfunction]
fn inflate_bgzip(py: Python, packed: PyReadonlyArray1<u8>, mut out: PyReadwriteArray1<u8>) -> PyResult<Inflated> {
    let (packed, out) = (packed.as_slice()?, out.as_slice_mut()?);
    let bgzip::Inflated { consumed, written, at_end_mark } = run(py, || bgzip::inflate(packed, out))?;
    Ok(Inflated { consumed, written, at_end_mark })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("BGZIP_BLOCK_BYTES", bgzip::BLOCK_BYTES)?;
    module.add_class::<Inflated>()?;
    module.add_function(wrap_pyfunction!(inflate_bgzip, module)?)
}
