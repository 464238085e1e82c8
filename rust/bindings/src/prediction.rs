//! Discrimination, calibration and resampling.

mod bins;
mod discrimination;
mod distributions;
mod resampling;

use calibrank_core::prediction;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::call::{Array, copied, fill};
use crate::columns::Numbers;

/// The core's sample, from `calibrank.data.sample.Sample`.
pub struct Sample(pub prediction::Sample);

impl<'a, 'py> FromPyObject<'a, 'py> for Sample {
    type Error = PyErr;

    fn extract(sample: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let field = |name| sample.getattr(name);
        let numbers = |column: Bound<PyAny>| PyResult::Ok(column.cast::<Numbers>()?.get().0.clone());
        let (py, given) = (sample.py(), |value: Bound<'py, PyAny>| (!value.is_none()).then_some(value));
        let clusters = given(field(pyo3::intern!(py, "cluster"))?);
        Ok(Self(prediction::Sample {
            outcomes: numbers(field(pyo3::intern!(py, "outcome"))?)?,
            scores: numbers(field(pyo3::intern!(py, "score"))?)?,
            weights: given(field(pyo3::intern!(py, "weight"))?).map(numbers).transpose()?,
            clusters: clusters.map(|codes| copied(&codes.extract::<PyReadonlyArray1<u32>>()?)).transpose()?,
        }))
    }
}

#[pyfunction]
fn checked_weights(py: Python<'_>, sample: Sample) -> PyResult<Array<'_, f64>> {
    Ok(fill(py, sample.0.outcomes.len(), |out| sample.0.copy_weights(out))?.0)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(checked_weights, module)?)?;
    let parts = [bins::register, discrimination::register, distributions::register, resampling::register];
    parts.into_iter().try_for_each(|register| register(module))
}
