//! `NumPy` and Arrow memory as the core's chunks. Nothing is copied, and each chunk keeps its owner alive.

use arrow_array::ffi::{FFI_ArrowArray, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;
use bytes::Bytes;
use calibrank_core::column::{NumberChunk, NumberType, Numbers, TextChunk, TextLayout, Texts, Validity, Values};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

pub type NumpyArray<'py> = Bound<'py, PyUntypedArray>;

struct NumpyMemory {
    _owner: Py<PyAny>,
    address: usize,
    len: usize,
}

impl AsRef<[u8]> for NumpyMemory {
    #[expect(unsafe_code, reason = "rust-numpy has no view of an array's bytes")]
    fn as_ref(&self) -> &[u8] {
        if self.len == 0 {
            return &[];
        }
        // SAFETY: the range spans the array's elements, and NumPy neither frees nor moves them while we hold a
        // reference. As for every reader of NumPy's memory, nothing stops another thread from writing to it, which is
        // the caller's data race. So that it can spoil only the answer, these bytes are never trusted: they are not
        // viewed as a type with invalid values (`str`, `bool`), and every offset or index in them is checked in safe
        // code.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.len) }
    }
}

/// The elements of a one-dimensional array, whatever its stride.
#[expect(unsafe_code, reason = "rust-numpy gives the address only of typed arrays")]
pub fn numpy_values(array: &NumpyArray, number_type: NumberType) -> PyResult<Values> {
    let (&[len], &[stride]) = (array.shape(), array.strides()) else {
        return Err(PyTypeError::new_err("expected a one-dimensional array"));
    };
    let (dtype, reach) = (array.dtype(), stride.unsigned_abs() * len.saturating_sub(1));
    let start = if stride < 0 { reach } else { 0 };
    // SAFETY: the pointer is that of a live array object.
    let first = unsafe { (*array.as_array_ptr()).fields.data } as usize;
    let len = if len == 0 { 0 } else { reach + dtype.itemsize() };
    let data =
        Bytes::from_owner(NumpyMemory { _owner: array.clone().into_any().unbind(), address: first - start, len });
    Ok(Values { data, number_type, start, stride, swapped: dtype.is_native_byteorder() == Some(false) })
}

pub fn numpy_mask(mask: Option<&NumpyArray>) -> PyResult<Option<Validity>> {
    mask.map(|mask| Ok(Validity { flags: numpy_values(mask, NumberType::Bool)?, present: false })).transpose()
}

pub fn numpy_number_type(array: &NumpyArray) -> PyResult<NumberType> {
    Ok(match (array.dtype().kind(), array.dtype().itemsize()) {
        (b'b', 1) => NumberType::Bool,
        (b'i', 1) => NumberType::I8,
        (b'i', 2) => NumberType::I16,
        (b'i', 4) => NumberType::I32,
        (b'i', 8) => NumberType::I64,
        (b'u', 1) => NumberType::U8,
        (b'u', 2) => NumberType::U16,
        (b'u', 4) => NumberType::U32,
        (b'u', 8) => NumberType::U64,
        (b'f', 2) => NumberType::F16,
        (b'f', 4) => NumberType::F32,
        (b'f', 8) => NumberType::F64,
        _ => return Err(PyTypeError::new_err("expected a numeric array")),
    })
}

struct ArrowMemory(Buffer);

impl AsRef<[u8]> for ArrowMemory {
    fn as_ref(&self) -> &[u8] {
        self.0.as_slice()
    }
}

fn shared(buffer: &Buffer) -> Bytes {
    Bytes::from_owner(ArrowMemory(buffer.clone()))
}

/// The chunks of an Arrow column, or `None` if its type is one that only its own library knows.
#[expect(unsafe_code, reason = "Arrow's C interface hands over pointers")]
pub fn arrow_chunks(column: &Bound<PyAny>) -> PyResult<Option<Vec<ArrayData>>> {
    let py = column.py();
    // Streams are tried first, because asking a polars Series for the other interface is slow.
    let chunks = if let Some(export) = column.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
        let capsule = export.call0()?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by the PyCapsule interface, a capsule of this name holds a stream that its consumer may move out.
        let chunks = unsafe { ArrayStreamReader::from_raw(stream.cast().as_ptr()) };
        chunks.and_then(|chunks| chunks.map(|chunk| Ok(chunk?.to_data())).collect())
    } else {
        let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) =
            column.call_method0(intern!(py, "__arrow_c_array__"))?.extract()?;
        let pointers = (array.pointer_checked(Some(c"arrow_array"))?, schema.pointer_checked(Some(c"arrow_schema"))?);
        // SAFETY: likewise for an array, and for its schema, which lives as long as its capsule.
        let chunk =
            unsafe { from_ffi(FFI_ArrowArray::from_raw(pointers.0.cast().as_ptr()), pointers.1.cast().as_ref()) };
        chunk.map(|chunk| vec![chunk])
    };
    Ok(chunks.ok())
}

fn arrow_validity(chunk: &ArrayData) -> Option<Validity> {
    let nulls = chunk.nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(Validity { flags: Values::packed(shared(nulls.buffer()), NumberType::Bit, nulls.offset()), present: true })
}

/// The first buffer of a chunk, read as `data_type`.
fn arrow_values(chunk: &ArrayData, data_type: &DataType) -> Option<Values> {
    let number_type = match data_type {
        DataType::Boolean => NumberType::Bit,
        DataType::Int8 => NumberType::I8,
        DataType::Int16 => NumberType::I16,
        DataType::Int32 => NumberType::I32,
        DataType::Int64 => NumberType::I64,
        DataType::UInt8 => NumberType::U8,
        DataType::UInt16 => NumberType::U16,
        DataType::UInt32 => NumberType::U32,
        DataType::UInt64 => NumberType::U64,
        DataType::Float16 => NumberType::F16,
        DataType::Float32 => NumberType::F32,
        DataType::Float64 => NumberType::F64,
        _ => return None,
    };
    Some(Values::packed(shared(&chunk.buffers()[0]), number_type, chunk.offset()))
}

pub fn arrow_number_chunk(chunk: &ArrayData) -> Option<NumberChunk> {
    Some(NumberChunk {
        values: arrow_values(chunk, chunk.data_type())?,
        validity: arrow_validity(chunk),
        len: chunk.len(),
    })
}

pub fn arrow_text_chunk(chunk: &ArrayData) -> Option<TextChunk> {
    let with_offsets = |offset_type| {
        Some(TextLayout::Offsets { offsets: arrow_values(chunk, offset_type)?, data: shared(&chunk.buffers()[1]) })
    };
    let layout = match chunk.data_type() {
        DataType::Utf8 | DataType::Binary => with_offsets(&DataType::Int32)?,
        DataType::LargeUtf8 | DataType::LargeBinary => with_offsets(&DataType::Int64)?,
        DataType::Utf8View | DataType::BinaryView => TextLayout::Views {
            views: shared(&chunk.buffers()[0]).slice(16 * chunk.offset()..),
            buffers: chunk.buffers()[1..].iter().map(shared).collect(),
        },
        DataType::Dictionary(code_type, _) => TextLayout::Dictionary {
            codes: arrow_values(chunk, code_type)?,
            entries: Texts::new("", vec![arrow_text_chunk(&chunk.child_data()[0])?]).ok()?,
        },
        _ => TextLayout::Digits(Numbers::new("", vec![arrow_number_chunk(chunk)?]).ok()?),
    };
    Some(TextChunk { layout, validity: arrow_validity(chunk), len: chunk.len() })
}
