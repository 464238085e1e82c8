//! A dense matrix with any strides.

use std::ops::Range;

use bytes::Bytes;

use super::block::NAME;
use crate::column::{BLOCK, NumberChunk, NumberType, Numbers, Values};
use crate::simd::prefetch;
use crate::{Result, memory, parallel};

/// Columns that are transposed together: their cache lines are reused by one row after another.
const COLUMNS_AT_ONCE: usize = 16;

pub struct Dense {
    /// The first row.
    pub values: Values,
    /// Bytes from one row to the next.
    pub row_stride: usize,
    pub shape: [usize; 2],
}

impl Dense {
    fn packed(data: Vec<u8>, number_type: NumberType, shape: [usize; 2]) -> Self {
        Self {
            values: Values::packed(Bytes::from(data), number_type, 0),
            row_stride: shape[1] * number_type.bytes(),
            shape,
        }
    }

    pub(super) fn row(&self, row: usize) -> Result<Numbers> {
        let values = Values { start: self.values.start + row * self.row_stride, ..self.values.clone() };
        Numbers::new(NAME, vec![NumberChunk { values, validity: None, len: self.shape[1] }])
    }

    /// Whether a column's values are neighbours and a row's are far apart, as in Fortran's order and in pandas.
    pub(super) fn is_by_column(&self) -> bool {
        let size = self.values.number_type.bytes();
        self.row_stride == size && self.values.stride > size as isize
    }

    /// A copy of a few rows of a matrix that goes by column.
    pub(super) fn by_row(&self, rows: Range<usize>) -> Self {
        let (number_type, shape) = (self.values.number_type, [rows.len(), self.shape[1]]);
        let mut data = memory::zeroed(shape[0] * shape[1] * number_type.bytes());
        let from = &self.values.data[self.values.start + rows.start * self.row_stride..];
        let stride = self.values.stride as usize;
        match number_type.bytes() {
            1 => transpose::<1>(from, stride, shape, &mut data),
            2 => transpose::<2>(from, stride, shape, &mut data),
            4 => transpose::<4>(from, stride, shape, &mut data),
            _ => transpose::<8>(from, stride, shape, &mut data),
        }
        let mut tile = Self::packed(data, number_type, shape);
        tile.values.swapped = self.values.swapped;
        tile
    }
}

fn transpose<const N: usize>(from: &[u8], stride: usize, [n_rows, n_columns]: [usize; 2], to: &mut [u8]) {
    let to = to.as_chunks_mut::<N>().0;
    for columns in parallel::cut(0..n_columns, COLUMNS_AT_ONCE) {
        for column in columns.clone() {
            for line in (0..n_rows * N + 63).step_by(64) {
                prefetch(from.as_ptr().wrapping_add((column + 2 * COLUMNS_AT_ONCE) * stride + line));
            }
        }
        let column = |at: usize| &from[(columns.start + at).min(n_columns - 1) * stride..].as_chunks::<N>().0[..n_rows];
        let sources: [_; COLUMNS_AT_ONCE] = std::array::from_fn(column);
        for row in 0..n_rows {
            let values: [_; COLUMNS_AT_ONCE] = std::array::from_fn(|at| sources[at][row]);
            let out = &mut to[row * n_columns..][columns.clone()];
            match <&mut [_; COLUMNS_AT_ONCE]>::try_from(&mut *out) {
                Ok(whole) => *whole = values,
                Err(_) => out.copy_from_slice(&values[..columns.len()]),
            }
        }
    }
}

/// At most a block of rows of a table's columns, as floats: the columns may differ in type.
pub(super) fn rows_of(columns: &[Numbers], rows: Range<usize>) -> Dense {
    let (shape, mut buffer) = ([rows.len(), columns.len()], [0.0; BLOCK]);
    let mut data = memory::zeroed(shape[0] * shape[1] * size_of::<f64>());
    let cells = data.as_chunks_mut::<8>().0;
    for (at, column) in columns.iter().enumerate() {
        for (row, value) in column.floats(rows.clone(), &mut buffer).iter().enumerate() {
            cells[row * shape[1] + at] = value.to_ne_bytes();
        }
    }
    Dense::packed(data, NumberType::F64, shape)
}
