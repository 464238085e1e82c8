//! `calibrank._core`: borrows Python's buffers, releases the GIL, calls the kernels and maps their errors.

// PyO3 hands over arguments by value.
#![allow(clippy::needless_pass_by_value)]

#[cfg(target_os = "linux")]
mod allocator;
mod buffers;
mod call;
mod chance;
mod columns;
mod directions;
mod grouped;
mod ids;
mod matrix;
mod model;
mod objects;
mod prediction;
mod ranking;
mod text;
mod variants;

use pyo3::prelude::*;

/// The threads that large inputs use.
#[pyfunction]
fn thread_count() -> usize {
    calibrank_core::parallel::threads()
}

/// The SIMD level in use, and all that this machine can run.
#[pyfunction]
fn simd_levels() -> (&'static str, Vec<&'static str>) {
    let available = calibrank_core::simd::available();
    (calibrank_core::simd::chosen().0, available.into_iter().map(|level| level.0).collect())
}

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("DEBUG_BUILD", cfg!(debug_assertions))?;
    module.add_function(wrap_pyfunction!(thread_count, module)?)?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)?;
    let parts = [
        chance::register,
        columns::register,
        directions::register,
        grouped::register,
        ids::register,
        matrix::register,
        model::register,
        objects::register,
        prediction::register,
        ranking::register,
        text::register,
        variants::register,
    ];
    parts.into_iter().try_for_each(|register| register(module))
}
