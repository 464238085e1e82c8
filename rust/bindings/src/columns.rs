//! The two column classes that every kernel takes.

use calibrank_core::column::{self, NumberChunk, NumberType, TextChunk, TextLayout};
use calibrank_core::ids::factorize;
use numpy::{IntoPyArray, PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use crate::buffers::{
    NumpyArray, arrow_chunks, arrow_number_chunk, arrow_text_chunk, numpy_mask, numpy_number_type, numpy_values,
};
use crate::call::{Array, copied, fill, guarded, run, to_python};
use crate::objects::{Objects, collect_numbers, collect_texts};

#[pyclass(frozen, module = "calibrank._core")]
pub struct Numbers(pub column::Numbers);

#[pymethods]
impl Numbers {
    #[staticmethod]
    fn from_numpy(values: &NumpyArray, mask: Option<&NumpyArray>, name: &str) -> PyResult<Self> {
        let (len, validity) = (values.len(), numpy_mask(mask)?);
        let chunk = NumberChunk { values: numpy_values(values, numpy_number_type(values)?)?, validity, len };
        column::Numbers::new(name, vec![chunk]).map(Self).map_err(to_python)
    }

    #[staticmethod]
    fn from_objects<'py>(
        values: &NumpyArray<'py>,
        mask: Option<&NumpyArray<'py>>,
        name: &str,
    ) -> PyResult<Option<Self>> {
        Ok(guarded(|| collect_numbers(name, Objects::new(values, mask)?.items()?))?.map(Self))
    }

    #[staticmethod]
    fn from_arrow(column: &Bound<PyAny>, name: &str) -> PyResult<Option<Self>> {
        let chunks = arrow_chunks(column)?.and_then(|chunks| chunks.iter().map(arrow_number_chunk).collect());
        chunks.map(|chunks| column::Numbers::new(name, chunks).map(Self).map_err(to_python)).transpose()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn float_bits(&self) -> usize {
        if self.0.number_type().is_float() { 8 * self.0.number_type().bytes() } else { 64 }
    }

    #[getter]
    fn key_type(&self) -> &'static str {
        match self.0.number_type().widened() {
            NumberType::F64 => "float",
            NumberType::U64 => "unsigned",
            _ => "integer",
        }
    }

    fn oriented(&self, higher_is_better: bool) -> Self {
        Self(self.0.oriented(higher_is_better))
    }

    fn absolute(&self) -> Self {
        Self(self.0.absolute())
    }

    fn where_labelled(&self, labels: &Self) -> PyResult<Self> {
        self.0.len_with(&labels.0).map_err(to_python)?;
        Ok(Self(self.0.only(&labels.0, 0..column::label::MISSING)))
    }

    fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        let copy = |out: &mut [f64]| {
            self.0.copy_to(out);
            Ok(())
        };
        Ok(fill(py, self.0.len(), copy)?.0)
    }

    fn take(&self, py: Python, rows: PyReadonlyArray1<u32>) -> PyResult<Self> {
        let rows = copied(&rows)?;
        run(py, || self.0.take(&rows)).map(Self)
    }

    fn present_keys<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, i64>> {
        Ok(run(py, || Ok(self.0.present_keys()))?.into_pyarray(py))
    }

    fn missing(&self, py: Python) -> PyResult<(Option<usize>, usize)> {
        run(py, || Ok(self.0.missing()))
    }
}

#[pyclass(frozen, module = "calibrank._core")]
pub struct Texts(pub column::Texts);

impl Texts {
    fn of_layout(name: &str, layout: TextLayout, mask: Option<&NumpyArray>, len: usize) -> PyResult<Self> {
        column::Texts::new(name, vec![TextChunk { layout, validity: numpy_mask(mask)?, len }])
            .map(Self)
            .map_err(to_python)
    }
}

#[pymethods]
impl Texts {
    #[staticmethod]
    fn from_numpy<'py>(values: &NumpyArray<'py>, mask: Option<&NumpyArray<'py>>, name: &str) -> PyResult<Self> {
        let unit = match values.dtype().kind() {
            b'U' => NumberType::U32,
            b'S' => NumberType::U8,
            _ => return guarded(|| collect_texts(name, Objects::new(values, mask)?.items()?)).map(Self),
        };
        let layout = TextLayout::Fixed { cells: numpy_values(values, unit)?, width: values.dtype().itemsize() };
        Self::of_layout(name, layout, mask, values.len())
    }

    #[staticmethod]
    fn from_arrow(column: &Bound<PyAny>, name: &str) -> PyResult<Option<Self>> {
        let chunks = arrow_chunks(column)?.and_then(|chunks| chunks.iter().map(arrow_text_chunk).collect());
        chunks.map(|chunks| column::Texts::new(name, chunks).map(Self).map_err(to_python)).transpose()
    }

    #[staticmethod]
    fn from_objects(values: &Bound<PyList>, name: &str) -> PyResult<Self> {
        guarded(|| collect_texts(name, values.iter().map(Some))).map(Self)
    }

    #[staticmethod]
    fn from_numbers(numbers: &Numbers) -> PyResult<Self> {
        Self::of_layout(numbers.0.name(), TextLayout::Digits(numbers.0.clone()), None, numbers.0.len())
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        // Grown by Python, whose own allocations fail with an exception where PyO3's constructors would panic.
        let (strings, mut outcome) = (PyList::empty(py), Ok(()));
        let append = |bytes: &[u8]| match bytes {
            [] => strings.append(py.None()),
            _ => strings.append(PyString::from_bytes(py, column::decode(bytes).as_bytes())?),
        };
        guarded(|| {
            self.0.for_each(0..self.0.len(), |text| {
                if outcome.is_ok() {
                    outcome = append(text.bytes());
                }
            });
            outcome.map(|()| strings.clone())
        })
    }

    fn take(&self, py: Python, rows: PyReadonlyArray1<u32>) -> PyResult<Self> {
        let rows = copied(&rows)?;
        run(py, || Ok(self.0.take(&rows))).map(Self)
    }

    fn equals(&self, py: Python, text: &str) -> PyResult<Numbers> {
        run(py, || self.0.equals(text)).map(Numbers)
    }

    fn distinct<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        Ok(self.factorize(py)?.1)
    }

    fn factorize<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py, u32>, Bound<'py, PyTuple>)> {
        let (codes, distinct) = self.encode(py)?;
        Ok((codes, distinct.to_list(py)?.as_sequence().to_tuple()?))
    }

    fn encode<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py, u32>, Self)> {
        fill(py, self.0.len(), |codes| Ok(Self(self.0.take(&factorize(&self.0, codes)?))))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Numbers>()?;
    module.add_class::<Texts>()
}
