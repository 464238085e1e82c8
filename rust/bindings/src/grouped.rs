//! Ranks and benchmarks by group.

mod benchmark;
mod rank;

use std::ops::Range;

use calibrank_core::grouped;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::call::{Array, fill, run};
use crate::columns::Numbers;

#[pyclass(frozen, module = "calibrank._core")]
pub struct Grouping(pub grouped::Grouping);

impl Grouping {
    fn rows_at<'py>(&self, py: Python<'py>, span: Range<usize>) -> PyResult<Array<'py, u32>> {
        let write = |out: &mut [u32]| {
            out.iter_mut().zip(self.0.rows(span.clone())).for_each(|(out, row)| *out = row as u32);
            Ok(())
        };
        Ok(fill(py, span.len(), write)?.0)
    }
}

#[pymethods]
impl Grouping {
    #[new]
    fn new(py: Python, codes: PyReadonlyArray1<u32>, n_groups: usize) -> PyResult<Self> {
        let codes = codes.as_slice()?;
        run(py, || grouped::Grouping::new(codes, n_groups)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.n_groups()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, group: usize) -> PyResult<Array<'py, u32>> {
        if group >= self.0.n_groups() {
            return Err(PyIndexError::new_err("no such group"));
        }
        self.rows_at(py, self.0.span(group))
    }

    fn offsets<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u32>> {
        to_array(py, self.0.offsets())
    }

    fn order<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u32>> {
        self.rows_at(py, 0..self.0.n_rows())
    }

    fn first_rows<'py>(
        &self,
        py: Python<'py>,
        ids: PyReadonlyArray1<u32>,
        n_ids: usize,
    ) -> PyResult<Option<Array<'py, u32>>> {
        let ids = ids.as_slice()?;
        run(py, || grouped::first_rows(&self.0, ids, n_ids))?.map(|rows| to_array(py, &rows)).transpose()
    }
}

fn to_array<'py>(py: Python<'py>, values: &[u32]) -> PyResult<Array<'py, u32>> {
    let write = |out: &mut [u32]| {
        out.copy_from_slice(values);
        Ok(())
    };
    Ok(fill(py, values.len(), write)?.0)
}

#[pyfunction]
fn label_codes<'py>(py: Python<'py>, labels: &Numbers) -> PyResult<Array<'py, u8>> {
    Ok(fill(py, labels.0.len(), |out| grouped::label_codes(&labels.0, out))?.0)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Grouping>()?;
    module.add_function(wrap_pyfunction!(label_codes, module)?)?;
    benchmark::register(module)?;
    rank::register(module)
}
