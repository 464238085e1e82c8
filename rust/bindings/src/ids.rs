//! Id matching and repeated ids.

use calibrank_core::ids::{self, Collapse, ScanOptions};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, run};
use crate::columns::{Numbers, Texts};

pub fn collapse_rule(mean: bool) -> Collapse {
    if mean { Collapse::Mean } else { Collapse::Best }
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct Groups(pub ids::Groups);

#[pymethods]
impl Groups {
    #[new]
    fn new(codes: PyReadonlyArray1<u32>, n_genes: usize) -> PyResult<Self> {
        Ok(Self(ids::Groups { codes: copied(&codes)?.into(), n_genes }))
    }

    fn genes_of<'py>(&self, py: Python<'py>, rows: PyReadonlyArray1<u32>) -> PyResult<Array<'py, u32>> {
        let rows = copied(&rows)?;
        Ok(run(py, || Ok(rows.iter().map(|&row| self.0.codes[row as usize]).collect::<Vec<_>>()))?.into_pyarray(py))
    }

    fn collapse(&self, py: Python, scores: &Numbers, mean: bool) -> PyResult<Numbers> {
        run(py, || ids::collapse(&scores.0, &self.0, collapse_rule(mean))).map(Numbers)
    }
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct Matcher(ids::Matcher);

#[pymethods]
impl Matcher {
    #[new]
    fn new(py: Python, controls: &Texts, other_names: &Texts, owners: Vec<(u32, u8)>) -> PyResult<Self> {
        run(py, || Ok(ids::Matcher::new(&controls.0, &other_names.0, owners))).map(Self)
    }

    fn scan<'py>(
        &self,
        py: Python<'py>,
        ids: &Texts,
        find_repeats: bool,
        marks_are_missing: bool,
    ) -> PyResult<(Array<'py, u32>, Array<'py, u32>, Option<Groups>)> {
        let scan = run(py, || self.0.scan(&ids.0, ScanOptions { find_repeats, marks_are_missing }))?;
        Ok((scan.candidates.into_pyarray(py), scan.date_like.into_pyarray(py), scan.groups.map(Groups)))
    }

    fn resolve<'py>(&self, py: Python<'py>, candidates: &Texts, marks_are_missing: bool) -> PyResult<Array<'py, i64>> {
        let matches = run(py, || Ok(self.0.resolve(&candidates.0, marks_are_missing)))?;
        Ok(matches.into_iter().map(|found| found.map_or(-1, i64::from)).collect::<Vec<_>>().into_pyarray(py))
    }

    fn contested<'py>(&self, py: Python<'py>, candidates: &Texts) -> PyResult<Array<'py, u32>> {
        Ok(run(py, || Ok(self.0.contested(&candidates.0)))?.into_pyarray(py))
    }
}

#[pyfunction]
fn loose_forms(ids: &Texts) -> Vec<String> {
    let mut forms = Vec::with_capacity(ids.0.len());
    ids.0.for_each(0..ids.0.len(), |id| forms.push(ids::loose_form(id.bytes())));
    forms
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Groups>()?;
    module.add_class::<Matcher>()?;
    module.add_function(wrap_pyfunction!(loose_forms, module)?)?;
    module.add("NO_ID", ids::NO_ID)?;
    module.add("NO_ID_MARKS", ids::NO_ID_MARKS)
}
