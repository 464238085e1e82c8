//! Gene sets scored in matrices.

use calibrank_core::column::{self, NumberType, Values};
use calibrank_core::matrix::{self, Block, Compressed, Dense, Members, Method, Repeats, Scoring};
use calibrank_core::memory;
use numpy::{PyReadonlyArray1, PyReadwriteArray1, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::buffers::{NumpyArray, numpy_number_type, numpy_values};
use crate::call::{copied, guarded, run};
use crate::columns::Numbers;

#[pyclass(frozen, module = "calibrank._core")]
pub struct MatrixBlock(pub Block);

fn packed(array: &NumpyArray) -> PyResult<Values> {
    let values = numpy_values(array, numpy_number_type(array)?)?;
    let size = values.number_type.bytes();
    if values.stride != size as isize && values.data.len() > size {
        return Err(PyTypeError::new_err("expected a contiguous array"));
    }
    Ok(Values { stride: size as isize, ..values })
}

fn compressed(
    offsets: &PyReadonlyArray1<i64>,
    indices: &NumpyArray,
    values: &NumpyArray,
    width: usize,
) -> PyResult<Compressed> {
    let indices = packed(indices)?;
    if indices.swapped || !matches!(indices.number_type, NumberType::I32 | NumberType::I64) {
        return Err(PyTypeError::new_err("expected indices of type int32 or int64"));
    }
    let (offsets, values, py) = (copied(offsets)?, packed(values)?, values.py());
    run(py, || Compressed::new(&offsets, indices, values, width))
}

fn borrowed(lines: &[PyRef<Numbers>]) -> PyResult<Vec<column::Numbers>> {
    guarded(|| Ok(memory::collected(lines.iter().map(|line| line.0.clone()))))
}

#[pymethods]
impl MatrixBlock {
    #[staticmethod]
    fn of_rows(py: Python, rows: Vec<PyRef<Numbers>>) -> PyResult<Self> {
        let rows = borrowed(&rows)?;
        run(py, || Block::of_rows(rows)).map(Self)
    }

    #[staticmethod]
    fn of_columns(py: Python, columns: Vec<PyRef<Numbers>>) -> PyResult<Self> {
        let columns = borrowed(&columns)?;
        run(py, || Block::of_columns(columns)).map(Self)
    }

    #[staticmethod]
    fn dense(py: Python, memory: &NumpyArray, shape: [usize; 2], strides: [usize; 2]) -> PyResult<Self> {
        let values = Values { stride: strides[1] as isize, ..packed(memory)? };
        run(py, || Block::dense(Dense { values, row_stride: strides[0], shape })).map(Self)
    }

    #[staticmethod]
    fn sparse_rows(
        offsets: PyReadonlyArray1<i64>,
        indices: &NumpyArray,
        values: &NumpyArray,
        width: usize,
    ) -> PyResult<Self> {
        let matrix = compressed(&offsets, indices, values, width)?;
        run(values.py(), || Block::sparse_rows(matrix)).map(Self)
    }

    #[staticmethod]
    fn sparse_columns(
        offsets: PyReadonlyArray1<i64>,
        indices: &NumpyArray,
        values: &NumpyArray,
        width: usize,
    ) -> PyResult<Self> {
        let matrix = compressed(&offsets, indices, values, width)?;
        run(values.py(), || Block::sparse_columns(matrix)).map(Self)
    }

    fn rows(&self, start: usize, stop: usize) -> Self {
        Self(self.0.rows(start..stop))
    }

    #[getter]
    fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    #[getter]
    fn n_stored(&self) -> usize {
        self.0.n_stored()
    }
}

#[pyclass(frozen, eq, from_py_object, module = "calibrank._core")]
#[derive(Clone, Copy, PartialEq)]
enum SetMethod {
    #[pyo3(name = "AUCELL")]
    Aucell,
    #[pyo3(name = "UCELL")]
    Ucell,
    #[pyo3(name = "AUC")]
    Auc,
}

#[derive(FromPyObject)]
struct GivenMembers<'py> {
    genes: PyReadonlyArray1<'py, u32>,
    ends: PyReadonlyArray1<'py, u32>,
    n_listed: PyReadonlyArray1<'py, u32>,
}

impl GivenMembers<'_> {
    fn copied(&self) -> PyResult<Members> {
        Ok(Members { genes: copied(&self.genes)?, ends: copied(&self.ends)?, n_listed: copied(&self.n_listed)? })
    }
}

#[pyclass(frozen, module = "calibrank._core")]
struct SetScorer(matrix::SetScorer);

#[pymethods]
impl SetScorer {
    #[new]
    #[pyo3(signature = (method, *, max_rank, higher_is_better, n_columns, gene_of_column, mean, high, low))]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by name")]
    fn new(
        method: SetMethod,
        max_rank: Option<u32>,
        higher_is_better: bool,
        n_columns: usize,
        gene_of_column: Option<PyReadonlyArray1<u32>>,
        mean: bool,
        high: GivenMembers,
        low: Option<GivenMembers>,
    ) -> PyResult<Self> {
        let method = match method {
            SetMethod::Aucell => Method::Aucell,
            SetMethod::Ucell => Method::Ucell,
            SetMethod::Auc => Method::Auc,
        };
        let (high, low) = (high.copied()?, low.map(|low| low.copied()).transpose()?);
        let (scoring, genes) =
            (Scoring { method, max_rank, higher_is_better }, gene_of_column.as_ref().map(copied).transpose()?);
        guarded(|| {
            let repeats = genes.map(|genes| Repeats::new(&genes, mean));
            Ok(Self(matrix::SetScorer::new(scoring, n_columns, repeats, high, low)))
        })
    }

    fn score(&self, py: Python, block: &MatrixBlock, mut out: PyReadwriteArray2<f32>) -> PyResult<usize> {
        if out.shape() != [block.0.n_rows(), self.0.n_sets()] || !out.is_c_contiguous() {
            return Err(PyTypeError::new_err("expected a row for each sample and a column for each set"));
        }
        let out = out.as_slice_mut()?;
        run(py, || self.0.score(&block.0, out))
    }
}

#[pyfunction]
fn inflate_chunks(py: Python, chunks: Vec<Bound<PyBytes>>, mut out: PyReadwriteArray1<u8>) -> PyResult<bool> {
    let (chunks, out) =
        (guarded(|| Ok(memory::collected(chunks.iter().map(PyBytesMethods::as_bytes))))?, out.as_slice_mut()?);
    run(py, || Ok(matrix::inflate_chunks(&chunks, out)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(inflate_chunks, module)?)?;
    module.add_class::<MatrixBlock>()?;
    module.add_class::<SetMethod>()?;
    module.add_class::<SetScorer>()
}
