//! Random gene sets, and composite scores.

use calibrank_core::{chance, layers};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::call::{Array, copied, fill, run};
use crate::columns::{Numbers, Texts};

#[derive(FromPyObject)]
enum Weight<'py> {
    ByRow(PyRef<'py, Numbers>),
    Same(f64),
}

type Layers<'py> = Vec<(PyRef<'py, Numbers>, Weight<'py>)>;

fn to_layers(layers: Layers) -> Vec<(calibrank_core::column::Numbers, layers::Weight)> {
    let weight = |weight| match weight {
        Weight::ByRow(column) => layers::Weight::ByRow(column.0.clone()),
        Weight::Same(weight) => layers::Weight::Same(weight),
    };
    layers.into_iter().map(|(layer, given)| (layer.0.clone(), weight(given))).collect()
}

#[pyfunction]
fn composite(py: Python, layers: Layers, mut out: PyReadwriteArray1<f64>) -> PyResult<()> {
    let (layers, out) = (to_layers(layers), out.as_slice_mut()?);
    run(py, || layers::composite(&layers, out))
}

#[pyfunction]
fn total_weight<'py>(py: Python<'py>, layers: Layers<'py>, len: usize) -> PyResult<Array<'py, f64>> {
    let layers = to_layers(layers);
    Ok(fill(py, len, |out| layers::total_weight(&layers, out))?.0)
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
struct TopChances {
    genes: Py<numpy::PyArray1<u32>>,
    chances: Py<numpy::PyArray1<f64>>,
}

#[pyfunction]
fn top_chances(py: Python, scores: &Numbers, size: usize) -> PyResult<TopChances> {
    let (genes, chances) = run(py, || Ok(layers::top_chances(&scores.0, size)))?;
    Ok(TopChances { genes: genes.into_pyarray(py).unbind(), chances: chances.into_pyarray(py).unbind() })
}

#[pyclass(frozen, module = "calibrank._core")]
struct MatchedSets(chance::MatchedSets);

#[pymethods]
impl MatchedSets {
    #[new]
    fn new(
        py: Python,
        strata: PyReadonlyArray1<u32>,
        ranks: PyReadonlyArray1<u32>,
        controls: PyReadonlyArray1<u32>,
    ) -> PyResult<Self> {
        let (strata, ranks, controls) = (copied(&strata)?, copied(&ranks)?, copied(&controls)?);
        run(py, || Ok(Self(chance::MatchedSets::new(&strata, &ranks, &controls))))
    }

    #[getter]
    fn n_strata(&self) -> usize {
        self.0.n_strata()
    }

    fn middle_sums<'py>(&self, py: Python<'py>, seed: u64, start: usize, stop: usize) -> PyResult<Array<'py, u64>> {
        Ok(run(py, || Ok(self.0.middle_sums(seed, start..stop)))?.into_pyarray(py))
    }
}

#[pyfunction]
fn row_strata<'py>(py: Python<'py>, n_rows: PyReadonlyArray1<u32>) -> PyResult<Array<'py, u32>> {
    let n_rows = copied(&n_rows)?;
    let of_genes = || {
        let strata = chance::RowStrata::new(&n_rows);
        Ok(calibrank_core::memory::collected(n_rows.iter().map(|&rows| strata.of(rows))))
    };
    Ok(run(py, of_genes)?.into_pyarray(py))
}

#[pyfunction]
fn crossed_strata<'py>(py: Python<'py>, first: &Numbers, second: &Numbers) -> PyResult<Array<'py, u32>> {
    Ok(run(py, || chance::crossed_strata(&first.0, &second.0))?.into_pyarray(py))
}

#[pyfunction]
fn sample_genes<'py>(py: Python<'py>, ids: &Texts, scores: &Numbers, share: f64) -> PyResult<Array<'py, u32>> {
    Ok(run(py, || chance::sample_genes(&ids.0, &scores.0, share))?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<MatchedSets>()?;
    module.add_class::<TopChances>()?;
    module.add_function(wrap_pyfunction!(composite, module)?)?;
    module.add_function(wrap_pyfunction!(crossed_strata, module)?)?;
    module.add_function(wrap_pyfunction!(row_strata, module)?)?;
    module.add_function(wrap_pyfunction!(sample_genes, module)?)?;
    module.add_function(wrap_pyfunction!(top_chances, module)?)?;
    module.add_function(wrap_pyfunction!(total_weight, module)?)
}
