//! Variant keys, and the index in which rows and lines are looked up.

use calibrank_core::column;
use calibrank_core::variants::columns::KeyColumns;
use calibrank_core::variants::index;
use calibrank_core::variants::sieve::Sieve;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, fill, run, to_python};
use crate::columns::Texts;

fn key_columns(columns: &[PyRef<Texts>]) -> PyResult<KeyColumns<column::Texts>> {
    KeyColumns::new(columns.iter().map(|column| column.0.clone()).collect()).map_err(to_python)
}

/// Three words a row.
#[pyfunction]
fn variant_keys<'py>(py: Python<'py>, columns: Vec<PyRef<Texts>>) -> PyResult<Array<'py, u64>> {
    let columns = key_columns(&columns)?;
    Ok(fill(py, 3 * columns.n_rows().map_err(to_python)?, |out| columns.keys(out.as_chunks_mut().0))?.0)
}

#[pyfunction]
fn spell_variants(py: Python, columns: Vec<PyRef<Texts>>) -> PyResult<Texts> {
    let columns = key_columns(&columns)?;
    run(py, || columns.spelled().map(|cells| Texts(column::Texts::owned("the variants", cells.ends, cells.data))))
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
pub struct VariantHits {
    rows: Py<PyArray1<u32>>,
    variants: Py<PyArray1<u32>>,
    other_alleles: Py<PyArray1<u32>>,
    other_bases: Py<PyArray1<u32>>,
    n_without_key: usize,
}

impl VariantHits {
    fn new(py: Python, hits: index::Hits) -> Self {
        let array = |values: Vec<u32>| values.into_pyarray(py).unbind();
        Self {
            rows: array(hits.rows),
            variants: array(hits.variants),
            other_alleles: array(hits.other_alleles),
            other_bases: array(hits.other_bases),
            n_without_key: hits.n_without_key,
        }
    }
}

#[pyclass(frozen, get_all, module = "calibrank._core")]
pub struct Sifted {
    lines: Py<PyArray1<u8>>,
    n_dropped: usize,
    near_misses: Vec<Py<VariantHits>>,
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct VariantIndex(index::Index);

#[pymethods]
impl VariantIndex {
    /// The index, and the number that each key has in it.
    #[staticmethod]
    fn of<'py>(py: Python<'py>, keys: PyReadonlyArray1<u64>) -> PyResult<(Array<'py, u32>, Self)> {
        let keys = keys.as_slice()?.as_chunks().0;
        fill(py, keys.len(), |numbers| Ok(Self(index::Index::new(keys, numbers))))
    }

    fn __len__(&self) -> usize {
        self.0.keys().len()
    }

    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u64>> {
        let keys = self.0.keys().as_flattened();
        let copy = |out: &mut [u64]| {
            out.copy_from_slice(keys);
            Ok(())
        };
        Ok(fill(py, keys.len(), copy)?.0)
    }

    fn sites<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u32>> {
        let number = |out: &mut [u32]| {
            self.0.sites(out);
            Ok(())
        };
        Ok(fill(py, self.0.keys().len(), number)?.0)
    }

    fn find(&self, py: Python, columns: Vec<PyRef<Texts>>) -> PyResult<VariantHits> {
        let columns = key_columns(&columns)?;
        Ok(VariantHits::new(py, run(py, || self.0.find(&columns))?))
    }

    fn sift(
        &self,
        py: Python,
        block: PyReadonlyArray1<u8>,
        builds: Vec<Vec<usize>>,
        separator: u8,
        n_columns: usize,
    ) -> PyResult<Option<Sifted>> {
        let builds = builds.into_iter().map(KeyColumns::new).collect::<Result<Vec<_>, _>>().map_err(to_python)?;
        let (block, sieve) = (block.as_slice()?, Sieve { index: &self.0, builds: &builds, separator, n_columns });
        let Some(sifted) = run(py, || Ok(sieve.sift(block)))? else { return Ok(None) };
        let near_misses = sifted.near_misses.into_iter().map(|hits| Py::new(py, VariantHits::new(py, hits)));
        let (lines, near_misses) = (sifted.lines.into_pyarray(py).unbind(), near_misses.collect::<PyResult<_>>()?);
        Ok(Some(Sifted { lines, n_dropped: sifted.n_dropped, near_misses }))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("NO_VARIANT", index::NO_VARIANT)?;
    module.add_class::<Sifted>()?;
    module.add_class::<VariantHits>()?;
    module.add_class::<VariantIndex>()?;
    module.add_function(wrap_pyfunction!(variant_keys, module)?)?;
    module.add_function(wrap_pyfunction!(spell_variants, module)?)
}
