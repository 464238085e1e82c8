//! Python objects have no buffer to borrow, so their values are collected.

use std::borrow::Borrow;

use calibrank_core::Scratch;
use calibrank_core::column::{NumberType, Numbers, Texts};
use calibrank_core::memory::{self, Grow};
use calibrank_core::order::all_differ;
use numpy::{PyArray1, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString, PyTuple};

use crate::buffers::NumpyArray;
use crate::call::{InputError, copied, guarded, to_python};

/// An item of an array. `None` stands for a masked row.
type Item<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// The usual case: besides `None`, only floats and integers that all fit one 64-bit type. Otherwise there is no column.
pub fn collect_numbers<'a, 'py: 'a>(
    name: &str,
    items: impl ExactSizeIterator<Item = Item<'a, 'py>>,
) -> PyResult<Option<Numbers>> {
    const INTEGER: u8 = 2;
    let mut bits = Scratch::<i64>::zeroed(items.len()).map_err(to_python)?;
    let mut kinds = Scratch::<u8>::zeroed(items.len()).map_err(to_python)?;
    let (mut floats, mut integers) = (0, 0);
    for ((item, bits), kind) in items.zip(&mut *bits).zip(&mut *kinds) {
        let Some(item) = item.filter(|item| !item.is_none()) else { continue };
        // Asking whether an integer's type derives from float would take longer than reading it.
        if let Some(float) = (!item.is_exact_instance_of::<PyInt>()).then(|| item.cast::<PyFloat>().ok()).flatten() {
            (*bits, *kind, floats) = (float.value().to_bits() as i64, 1, floats + 1);
        } else if let Some(integer) = as_integer(item) {
            (*bits, *kind, integers) = (integer, INTEGER, integers + 1);
        } else {
            return Ok(None);
        }
    }
    for (bits, kind) in bits.iter_mut().zip(&mut *kinds).filter(|(_, kind)| **kind == INTEGER) {
        if floats > 0 && bits.unsigned_abs() > 1 << f64::MANTISSA_DIGITS {
            return Ok(None);
        }
        (*bits, *kind) = (if floats > 0 { (*bits as f64).to_bits() as i64 } else { *bits }, 1);
    }
    let number_type = if floats == 0 && integers > 0 { NumberType::I64 } else { NumberType::F64 };
    let present = (floats + integers < bits.len()).then_some(kinds);
    Ok(Some(Numbers::owned(name, number_type, bits, present)))
}

/// Python's integers, and those of a list made from a `NumPy` array.
fn as_integer(item: &Bound<PyAny>) -> Option<i64> {
    let is_integer = item.is_exact_instance_of::<PyInt>()
        || item.is_instance_of::<PyInt>()
        || item.get_type().is(numpy::dtype::<i64>(item.py()).typeobj());
    is_integer.then(|| item.extract().ok())?
}

pub fn collect_texts<'py>(
    name: &str,
    items: impl ExactSizeIterator<Item = Option<impl Borrow<Bound<'py, PyAny>>>>,
) -> PyResult<Texts> {
    let (mut ends, mut data) = (memory::with_capacity(items.len() + 1), memory::with_capacity(items.len() * 12));
    ends.push(0);
    for (row, item) in items.enumerate() {
        let item = item.as_ref().map(Borrow::borrow);
        if let Some(text) = item.and_then(|item| item.cast_exact::<PyString>().ok()?.to_str().ok()) {
            data.make_room(text.len());
            data.extend_from_slice(text.as_bytes());
        } else if let Some(other) = item {
            // Its own methods will run, and might take it out of the array.
            data.add_all(other_text(&other.clone(), name, row)?);
        }
        ends.add(data.len() as i64);
    }
    data.make_room(16);
    Ok(Texts::owned(name, ends, data))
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

/// An object array, and a byte for each row that is 0 unless it is masked.
pub struct Objects<'py>(PyReadonlyArray1<'py, Py<PyAny>>, Option<Vec<u8>>);

impl<'py> Objects<'py> {
    pub fn new(values: &NumpyArray<'py>, mask: Option<&NumpyArray<'py>>) -> PyResult<Self> {
        // rust-numpy drops the remainder of a stride, so it would read the field of a record array between its pointers.
        let regular = values.is_aligned() && values.is_contiguous();
        let values = if regular { values.clone().into_any() } else { values.call_method0("copy")? };
        let flags = |mask: &NumpyArray| copied(&mask.call_method1("view", ("u1",))?.extract::<PyReadonlyArray1<u8>>()?);
        Ok(Self(values.cast::<PyArray1<Py<PyAny>>>()?.try_readonly()?, mask.map(flags).transpose()?))
    }

    pub fn items(&self) -> PyResult<impl ExactSizeIterator<Item = Item<'_, 'py>>> {
        let Self(objects, mask) = self;
        let rows = objects.as_slice()?.iter().enumerate();
        Ok(rows.map(|(row, item)| mask.as_ref().is_none_or(|mask| mask[row] == 0).then(|| item.bind(objects.py()))))
    }
}

/// Whether the items are different strings, none of which is empty or may have space around it.
#[pyfunction]
fn are_distinct_ids(items: &Bound<PyTuple>) -> PyResult<bool> {
    let is_bare = |text: &str| {
        [text.bytes().next(), text.bytes().next_back()].iter().all(|end| end.is_some_and(|end| end.is_ascii_graphic()))
    };
    guarded(|| {
        let mut hashes = memory::with_capacity(items.len());
        for item in items.iter_borrowed() {
            if !item.cast_exact::<PyString>().is_ok_and(|text| text.to_str().is_ok_and(is_bare)) {
                return Ok(false);
            }
            hashes.push(item.hash()? as i64);
        }
        Ok(all_differ(&hashes))
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(are_distinct_ids, module)?)
}
