//! Cells that hold several values: a score for each transcript, and VCF's ALT and INFO.

use calibrank_core::variants::{cells, vcf};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, fill, run};
use crate::columns::Texts;

#[pyclass(frozen, module = "calibrank._core")]
pub struct BestScore(cells::Best);

#[pymethods]
impl BestScore {
    #[new]
    fn new(highest: bool, by_size: bool) -> Self {
        Self(cells::Best { highest, by_size })
    }

    /// The scores, and the first row that has none for a reason other than being missing.
    fn of_cells<'py>(&self, py: Python<'py>, cells: &Texts) -> PyResult<(Array<'py, f64>, Option<usize>)> {
        fill(py, cells.0.len(), |out| Ok(self.0.of_cells(&cells.0, out)))
    }

    fn of_items<'py>(
        &self,
        py: Python<'py>,
        scores: PyReadonlyArray1<f64>,
        items: PyReadonlyArray1<u32>,
        n_items: usize,
    ) -> PyResult<Array<'py, f64>> {
        let (scores, items) = (copied(&scores)?, copied(&items)?);
        let choose = |out: &mut [f64]| {
            self.0.of_items(&scores, &items, out);
            Ok(())
        };
        Ok(fill(py, n_items, choose)?.0)
    }
}

#[pyclass(frozen, eq, from_py_object, module = "calibrank._core", rename_all = "UPPERCASE")]
#[derive(Clone, Copy, PartialEq)]
pub enum InfoPer {
    Record,
    Alternate,
    Allele,
    Flag,
}

impl From<InfoPer> for vcf::Per {
    fn from(per: InfoPer) -> Self {
        match per {
            InfoPer::Record => Self::Record,
            InfoPer::Alternate => Self::Alternate,
            InfoPer::Allele => Self::Allele,
            InfoPer::Flag => Self::Flag,
        }
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
pub struct VcfRows {
    records: Py<PyArray1<u32>>,
    /// Arrow's offsets and data of each column.
    offsets: Vec<Py<PyArray1<i64>>>,
    data: Vec<Py<PyArray1<u8>>>,
}

#[pyfunction]
fn vcf_rows(py: Python, alternates: &Texts, infos: Option<&Texts>, keys: Vec<(String, InfoPer)>) -> PyResult<VcfRows> {
    let keys: Vec<_> = keys.into_iter().map(|(name, per)| (name, per.into())).collect();
    let rows = run(py, || Ok(vcf::rows(&alternates.0, infos.map(|infos| &infos.0), &keys)))?;
    let columns = rows.columns.into_iter();
    let (offsets, data) =
        columns.map(|cells| (cells.ends.into_pyarray(py).unbind(), cells.data.into_pyarray(py).unbind())).unzip();
    Ok(VcfRows { records: rows.records.into_pyarray(py).unbind(), offsets, data })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<BestScore>()?;
    module.add_class::<InfoPer>()?;
    module.add_class::<VcfRows>()?;
    module.add_function(wrap_pyfunction!(vcf_rows, module)?)
}
