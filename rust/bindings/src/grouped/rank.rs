//! pandas' `rank`.

use calibrank_core::grouped::{self, Method, Rule};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::call::{Array, fill, run};
use crate::columns::{Numbers, Texts};

#[pyclass(frozen, eq, from_py_object, rename_all = "lowercase", module = "calibrank._core")]
#[derive(Clone, Copy, PartialEq, Eq)]
enum TieMethod {
    Average,
    Min,
    Max,
    Dense,
    First,
}

#[pyclass(frozen, module = "calibrank._core")]
struct Ranker {
    rule: Rule,
    ascending: bool,
}

#[pymethods]
impl Ranker {
    #[new]
    fn new(method: TieMethod, ascending: bool, as_fraction: bool) -> Self {
        let method = match method {
            TieMethod::Average => Method::Average,
            TieMethod::Min => Method::Min,
            TieMethod::Max => Method::Max,
            TieMethod::Dense => Method::Dense,
            TieMethod::First => Method::First,
        };
        Self { rule: Rule { method, as_fraction }, ascending }
    }

    fn lines<'py>(
        &self,
        py: Python<'py>,
        parts: Vec<PyRef<Numbers>>,
        length: usize,
        across: bool,
    ) -> PyResult<Array<'py, f64>> {
        let parts: Vec<_> = parts.iter().map(|part| part.0.oriented(self.ascending)).collect();
        let kernel = if across { grouped::rank_across } else { grouped::rank_along };
        let len = parts.iter().map(calibrank_core::column::Numbers::len).sum();
        Ok(fill(py, len, |out| kernel(&parts, length, self.rule, out))?.0)
    }

    fn within<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<PyRef<Numbers>>,
        codes: PyReadonlyArray1<u32>,
        n_groups: usize,
    ) -> PyResult<Array<'py, f64>> {
        let columns: Vec<_> = columns.iter().map(|column| column.0.oriented(self.ascending)).collect();
        let codes = codes.as_slice()?;
        let write = |out: &mut [f64]| {
            let mut each = columns.iter().zip(out.chunks_mut(codes.len().max(1)));
            each.try_for_each(|(column, out)| grouped::rank_groups(column, codes, n_groups, self.rule, out))
        };
        Ok(fill(py, columns.len() * codes.len(), write)?.0)
    }
}

#[pyfunction]
fn count_verbatim(py: Python, texts: &Texts) -> PyResult<usize> {
    run(py, || Ok(texts.0.count_verbatim()))
}

#[pyfunction]
fn codes_of_integers<'py>(py: Python<'py>, values: &Numbers) -> PyResult<Option<(Array<'py, u32>, usize)>> {
    // Numbers that no row has are empty groups, which cost a little each.
    let widest = (values.0.len() / 16).max(256);
    let (codes, n_codes) = fill(py, values.0.len(), |out| Ok(grouped::codes_of_integers(&values.0, widest, out)))?;
    Ok(n_codes.map(|n_codes| (codes, n_codes)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<TieMethod>()?;
    module.add_class::<Ranker>()?;
    module.add_function(wrap_pyfunction!(codes_of_integers, module)?)?;
    module.add_function(wrap_pyfunction!(count_verbatim, module)?)
}
