//! Running a kernel without the GIL, and moving small arrays in and large ones out.

use calibrank_core::{Error, memory};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

pyo3::import_exception!(calibrank.base.errors, InputError);

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::OutOfMemory(_) => PyMemoryError::new_err(error.to_string()),
        _ => InputError::new_err(error.to_string()),
    }
}

/// Runs `kernel` with the GIL released. A panic becomes an ordinary exception, which `except Exception` catches.
pub fn run<T: Send>(py: Python, kernel: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    let (mut kernel, mut result) = (Some(kernel), None);
    detached(py, &mut || {
        result = kernel.take().map(|kernel| kernel()).transpose()?;
        Ok(())
    })?;
    Ok(result.expect("the kernel ran"))
}

/// Runs `job`, and turns a shortage of memory or a panic into an exception. [`run`] does this too.
pub fn guarded<T>(job: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let (mut job, mut result) = (Some(job), None);
    caught(&mut || {
        result = job.take().map(|job| job());
        Ok(())
    })?;
    result.expect("the job ran")
}

/// This and [`caught`] are not generic, so that they are compiled once.
#[inline(never)]
fn detached(py: Python, kernel: &mut (dyn FnMut() -> Result<(), Error> + Send)) -> PyResult<()> {
    py.detach(|| caught(kernel))
}

#[inline(never)]
fn caught(job: &mut dyn FnMut() -> Result<(), Error>) -> PyResult<()> {
    let advice =
        "calibrank stopped on an internal check. If no other thread changed the input meanwhile, please report it.";
    memory::catching(job).map_err(|_| PyRuntimeError::new_err(advice))?.map_err(to_python)
}

/// Runs `kernel` on a new array of `len` entries. `NumPy` allocates it, so it gets huge pages and can fail cleanly.
pub fn fill<T: Element, R: Send>(
    py: Python<'_>,
    len: usize,
    kernel: impl FnOnce(&mut [T]) -> Result<R, Error> + Send,
) -> PyResult<(Array<'_, T>, R)> {
    static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let array: Array<T> = ZEROS.import(py, "numpy", "zeros")?.call1((len, T::get_dtype(py)))?.cast_into()?;
    let mut writer = array.readwrite();
    let out = writer.as_slice_mut()?;
    let result = run(py, || kernel(out))?;
    drop(writer);
    Ok((array, result))
}

/// A private copy of an array that calibrank itself made, such as row numbers or thresholds.
pub fn copied<T: Element + Copy>(array: &PyReadonlyArray1<T>) -> PyResult<Vec<T>> {
    guarded(|| {
        Ok(array.as_slice().map_or_else(|_| memory::collected(array.as_array().iter().copied()), memory::copied))
    })
}
