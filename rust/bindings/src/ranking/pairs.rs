//! Many rankings against many sets.

use calibrank_core::grouped::Grouping;
use calibrank_core::memory;
use calibrank_core::ranking::{self, LongTable, Screen, ScreenCriteria};
use numpy::{PyReadonlyArray1, PyReadwriteArray3};
use pyo3::prelude::*;

use super::controls::ControlRanks;
use super::{Cutoffs, to_cutoffs};
use crate::call::{Array, copied, fill, guarded, run};
use crate::columns::{Numbers, Texts};
use crate::ids::{GeneIndex, IdRules, PartialScores};
use crate::matrix::MatrixBlock;

#[pyclass(frozen, module = "calibrank._core")]
struct Rankings(ranking::Rankings);

#[pymethods]
impl Rankings {
    #[staticmethod]
    fn wide(index: &GeneIndex, columns: Vec<PyRef<PartialScores>>) -> PyResult<Self> {
        let columns = guarded(|| Ok(memory::collected(columns.iter().map(|column| column.0.clone()))))?;
        Ok(Self(ranking::Rankings::Wide { index: index.0.clone(), columns }))
    }

    #[staticmethod]
    fn long(
        py: Python,
        ids: &Texts,
        rules: &IdRules,
        scores: &Numbers,
        groups: PyReadonlyArray1<u32>,
        directions: Vec<bool>,
    ) -> PyResult<Self> {
        let groups = groups.as_slice()?;
        let table = run(py, || {
            let rows = Grouping::new(groups, directions.len())?;
            LongTable::new(&ids.0, rules.borrowed(), &scores.0, rows, directions)
        })?;
        Ok(Self(ranking::Rankings::Long(Box::new(table))))
    }

    #[staticmethod]
    fn matrix(index: &GeneIndex, block: &MatrixBlock, directions: Vec<bool>, absolute: bool) -> Self {
        Self(ranking::Rankings::Matrix { index: index.0.clone(), block: block.0.clone(), directions, absolute })
    }

    #[getter]
    fn n_scores(&self) -> usize {
        self.0.n_scores()
    }

    fn ranks(&self, py: Python, ranking: usize) -> PyResult<ControlRanks> {
        run(py, || ranking::ControlRanks::of(&self.0.reader().read(ranking)?)).map(ControlRanks)
    }

    fn validate(
        &self,
        py: Python,
        criteria: &PairCriteria,
        start: usize,
        stop: usize,
        mut out: PyReadwriteArray3<f64>,
    ) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        run(py, || criteria.0.validate(&self.0, start..stop, out))
    }
}

#[pyclass(frozen, module = "calibrank._core")]
struct PairCriteria(ranking::PairCriteria);

#[pymethods]
impl PairCriteria {
    #[new]
    fn new(
        members: PyReadonlyArray1<u32>,
        offsets: Vec<usize>,
        cutoffs: Cutoffs,
        negatives: Option<PyReadonlyArray1<u32>>,
        min_separation: f64,
    ) -> PyResult<Self> {
        let screen =
            negatives.map(|negatives| PyResult::Ok(ScreenCriteria { negatives: copied(&negatives)?, min_separation }));
        let (members, cutoffs) = (copied(&members)?, to_cutoffs(cutoffs));
        Ok(Self(ranking::PairCriteria { members, offsets, cutoffs, screen: screen.transpose()? }))
    }
}

#[pyfunction]
fn benjamini_hochberg<'py>(py: Python<'py>, p_values: &Numbers) -> PyResult<Array<'py, f64>> {
    Ok(fill(py, p_values.0.len(), |out| ranking::benjamini_hochberg(&p_values.0, out))?.0)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PairCriteria>()?;
    module.add_class::<Rankings>()?;
    module.add_function(wrap_pyfunction!(benjamini_hochberg, module)?)?;
    module.add("PAIR_FIGURES", ranking::PairCriteria::FIGURES)?;
    module.add("SCREEN_FIGURES", Screen::FIGURES)?;
    module.add("SCREEN_VERDICTS", Screen::VERDICTS)?;
    module.add("SCREEN_FEWEST_GENES", Screen::FEWEST_GENES)
}
