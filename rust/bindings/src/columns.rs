//! The two column classes that every kernel takes.

use calibrank_core::column::{self, NumberChunk, NumberType, TextChunk, TextLayout};
use calibrank_core::ids::factorize;
use numpy::{IntoPyArray, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyList, PyString, PyTuple};

use crate::buffers::{
    NumpyArray, arrow_chunks, arrow_number_chunk, arrow_text_chunk, numpy_mask, numpy_number_type, numpy_values,
};
use crate::call::{Array, InputError, copied, fill, run, to_python};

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
    fn from_arrow(column: &Bound<PyAny>, name: &str) -> PyResult<Option<Self>> {
        let chunks = arrow_chunks(column).and_then(|chunks| chunks.iter().map(arrow_number_chunk).collect());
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
        let rows = copied(&rows);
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

    /// Python strings have no buffer to borrow, so their bytes are collected.
    fn collect<'py>(name: &str, items: impl ExactSizeIterator<Item = Option<Bound<'py, PyAny>>>) -> PyResult<Self> {
        let (mut ends, mut data) = (Vec::with_capacity(items.len() + 1), Vec::with_capacity(items.len() * 12));
        ends.push(0);
        for (row, item) in items.enumerate() {
            match item.as_ref().map(|item| (item, item.cast_exact::<PyString>())) {
                Some((_, Ok(text))) if let Ok(text) = text.to_str() => data.extend_from_slice(text.as_bytes()),
                Some((other, _)) => data.extend_from_slice(&other_text(other, name, row)?),
                None => {}
            }
            ends.push(data.len() as i64);
        }
        Ok(Self(column::Texts::owned(name, ends, data)))
    }
}

fn other_text(item: &Bound<PyAny>, name: &str, row: usize) -> PyResult<Vec<u8>> {
    let type_name = item.get_type().name()?;
    if item.is_none() || ["NAType", "NaTType", "MaskedConstant"].contains(&type_name.to_str()?) {
        return Ok(Vec::new());
    }
    if let Ok(bytes) = item.cast::<PyBytes>() {
        return Ok(bytes.as_bytes().to_vec());
    }
    if let Ok(number) = item.cast::<PyFloat>() {
        return Ok(if number.value().is_nan() { Vec::new() } else { number.value().to_string().into_bytes() });
    }
    if let Ok(truth) = item.extract::<bool>() {
        return Ok(vec![b'0' + u8::from(truth)]);
    }
    if !item.is_instance_of::<PyString>() && item.len().is_ok() {
        let message =
            format!("{name} must hold one id or label a row, but row {row} (counting from 0) is a {type_name}.");
        return Err(InputError::new_err(message + " Give each its own row."));
    }
    Ok(item.str()?.to_string_lossy().into_owned().into_bytes())
}

#[pymethods]
impl Texts {
    #[staticmethod]
    fn from_numpy(values: &NumpyArray, mask: Option<&NumpyArray>, name: &str) -> PyResult<Self> {
        let unit = match values.dtype().kind() {
            b'U' => NumberType::U32,
            b'S' => NumberType::U8,
            _ => {
                let objects = values.cast::<PyArray1<Py<PyAny>>>()?.try_readonly()?;
                let objects = objects.as_array();
                let mask =
                    mask.map(|mask| mask.extract::<PyReadonlyArray1<bool>>()).transpose()?.map(|mask| copied(&mask));
                let item = |row: usize| {
                    mask.as_ref().is_none_or(|mask| !mask[row]).then(|| objects[row].bind(values.py()).clone())
                };
                return Self::collect(name, (0..objects.len()).map(item));
            }
        };
        let layout = TextLayout::Fixed { cells: numpy_values(values, unit)?, width: values.dtype().itemsize() };
        Self::of_layout(name, layout, mask, values.len())
    }

    #[staticmethod]
    fn from_arrow(column: &Bound<PyAny>, name: &str) -> PyResult<Option<Self>> {
        let chunks = arrow_chunks(column).and_then(|chunks| chunks.iter().map(arrow_text_chunk).collect());
        chunks.map(|chunks| column::Texts::new(name, chunks).map(Self).map_err(to_python)).transpose()
    }

    #[staticmethod]
    fn from_objects(values: &Bound<PyList>, name: &str) -> PyResult<Self> {
        Self::collect(name, values.iter().map(Some))
    }

    #[staticmethod]
    fn from_numbers(numbers: &Numbers) -> PyResult<Self> {
        Self::of_layout(numbers.0.name(), TextLayout::Digits(numbers.0.clone()), None, numbers.0.len())
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn to_list<'py>(&self, py: Python<'py>) -> Vec<Option<Bound<'py, PyString>>> {
        let mut strings = Vec::with_capacity(self.0.len());
        self.0.for_each(0..self.0.len(), |text| {
            strings.push((!text.bytes().is_empty()).then(|| PyString::new(py, &String::from_utf8_lossy(text.bytes()))));
        });
        strings
    }

    fn take(&self, py: Python, rows: PyReadonlyArray1<u32>) -> PyResult<Self> {
        let rows = copied(&rows);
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
        Ok((codes, PyTuple::new(py, distinct.to_list(py))?))
    }

    fn encode<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py, u32>, Self)> {
        fill(py, self.0.len(), |codes| Ok(Self(self.0.take(&factorize(&self.0, codes)?))))
    }
}
