//! CSR and CSC. Nothing in their three arrays is trusted.

use std::ops::Range;

use bytes::Bytes;

use super::block::{NAME, Row};
use crate::column::{NumberChunk, NumberType, Numbers, Values};
use crate::memory::{self, Grow};
use crate::scratch::reuse;
use crate::simd::{prefetch, vectorized};
use crate::{Error, MAX_ROWS, Result};

/// A *line* is a row of CSR or a column of CSC. Each has a run of entries, and each entry an index and a value.
pub struct Compressed {
    offsets: Vec<usize>,
    /// Packed 32- or 64-bit integers in this machine's byte order.
    indices: Values,
    /// Packed.
    values: Values,
    /// The length of a line.
    width: usize,
}

fn malformed(fault: &str) -> Error {
    Error::Input(format!("The sparse matrix is malformed: {fault}. Build or save it again."))
}

/// Evaluates `$body` with `$indices` as a slice of stored indices, and `$parse` as the way to read one.
/// A negative index comes out as one that is too large.
macro_rules! with_indices {
    ($matrix:expr, $indices:ident, $parse:ident => $body:expr) => {
        if $matrix.indices.number_type.bytes() == 4 {
            let ($indices, $parse) = ($matrix.indices.data.as_chunks::<4>().0, u32::from_ne_bytes);
            $body
        } else {
            let $parse = |bytes| u64::from_ne_bytes(bytes).min(u32::MAX.into()) as u32;
            let $indices = $matrix.indices.data.as_chunks::<8>().0;
            $body
        }
    };
}

impl Compressed {
    /// `indices` and `values` must be packed, and `indices` of a 32- or 64-bit type in this machine's byte order.
    pub fn new(offsets: &[i64], indices: Values, values: Values, width: usize) -> Result<Self> {
        let [n_indices, n_values] = [&indices, &values].map(|array| array.data.len() / array.number_type.bytes());
        if n_indices != n_values {
            return Err(malformed(&format!("it has {n_indices} indices and {n_values} values")));
        }
        if offsets.first() != Some(&0) || !offsets.is_sorted() || offsets[offsets.len() - 1] as usize > n_values {
            return Err(malformed("its offsets (indptr) must start at 0, never fall, and end within its values"));
        }
        if width > MAX_ROWS {
            return Err(malformed(&format!("it claims {width} rows or columns")));
        }
        Ok(Self { offsets: memory::collected(offsets.iter().map(|&offset| offset as usize)), indices, values, width })
    }

    pub(super) fn n_lines(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn n_entries(&self, lines: Range<usize>) -> usize {
        self.offsets[lines.end] - self.offsets[lines.start]
    }

    fn entries(&self, line: usize) -> Range<usize> {
        self.offsets[line]..self.offsets[line + 1]
    }

    /// Copies the indices of a line, checks their range, and says whether they rise strictly.
    fn read_indices(&self, line: usize, buffer: &mut Vec<u32>) -> Result<bool> {
        let entries = self.entries(line);
        let out = reuse(buffer, entries.len());
        let (highest, rising) = with_indices!(self, indices, parse => {
            let stored = &indices[entries];
            vectorized!({
                out.iter_mut().zip(stored).for_each(|(out, &index)| *out = parse(index));
                let later = out.get(1..).unwrap_or_default();
                let falls = out.iter().zip(later).fold(0, |falls, (before, after)| falls | u32::from(before >= after));
                (out.iter().fold(0, |highest, &index| highest.max(index)), falls == 0)
            })
        });
        if highest as usize >= self.width && !out.is_empty() {
            return Err(malformed(&format!(
                "an index is out of range, since only 0 to {} fit its shape",
                self.width as i64 - 1
            )));
        }
        Ok(rising)
    }

    /// Checks all indices, and says whether those of each line rise strictly.
    pub(super) fn indices_rise(&self) -> Result<bool> {
        let mut buffer = Vec::new();
        (0..self.n_lines()).try_fold(true, |rising, line| Ok(rising & self.read_indices(line, &mut buffer)?))
    }

    pub(super) fn row<'a>(&self, line: usize, list: &'a mut ColumnList) -> Result<Row<'a>> {
        let (entries, rising) = (self.entries(line), self.read_indices(line, &mut list.columns)?);
        let values = Values { start: entries.start * self.values.number_type.bytes(), ..self.values.clone() };
        let mut values = Numbers::new(NAME, vec![NumberChunk { values, validity: None, len: entries.len() }])?;
        if !rising && list.has_repeats(entries.len(), self.width) {
            values = list.add_up_repeats(&values);
        }
        Ok(Row { columns: Some(&list.columns[..values.len()]), values })
    }

    /// The whole matrix the other way round. Its indices must have been checked.
    pub(super) fn transposed(&self) -> Self {
        self.transposed_part(0..self.width, &mut Cursors::default())
    }

    /// The entries whose index is in `wanted`, the other way round: a counting sort. Unless that is all of them, the
    /// indices of each line must rise strictly.
    pub(super) fn transposed_part(&self, wanted: Range<usize>, cursors: &mut Cursors) -> Self {
        if cursors.entries.is_empty() || cursors.end > wanted.start {
            cursors.entries = memory::collected(self.offsets[..self.n_lines()].iter().map(|&first| first..first));
            cursors.end = 0;
        }
        // Counted two places on, so that using the next place as a cursor leaves the offsets.
        let (mut offsets, skipped) = (memory::zeroed::<usize>(wanted.len() + 2), wanted.start - cursors.end);
        with_indices!(self, indices, parse => {
            for line in 0..self.n_lines() {
                prefetch_from(indices, cursors.entries.get(line + LINES_AHEAD).map_or(0, |entries| entries.end));
                let (from, last) = (cursors.entries[line].end, self.offsets[line + 1]);
                // Since indices rise, no more entries can be skipped than indices are.
                let passed = &indices[from..last.min(from + skipped)];
                let first = from + passed.partition_point(|&index| (parse(index) as usize) < wanted.start);
                let (counts, mut end) = (&mut offsets[2..], first);
                for &index in &indices[first..last] {
                    let Some(count) = counts.get_mut(parse(index) as usize - wanted.start) else { break };
                    *count += 1;
                    end += 1;
                }
                cursors.entries[line] = first..end;
            }
        });
        cursors.end = wanted.end;
        (1..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
        match self.values.number_type.bytes() {
            1 => self.deal::<1>(wanted.start, &cursors.entries, offsets),
            2 => self.deal::<2>(wanted.start, &cursors.entries, offsets),
            4 => self.deal::<4>(wanted.start, &cursors.entries, offsets),
            _ => self.deal::<8>(wanted.start, &cursors.entries, offsets),
        }
    }

    fn deal<const N: usize>(&self, first_index: usize, entries: &[Range<usize>], mut offsets: Vec<usize>) -> Self {
        let total = offsets.pop().unwrap_or(0);
        let (mut lines, mut moved) = (memory::zeroed::<u8>(4 * total), memory::zeroed::<u8>(N * total));
        let (lines_out, values_out) = (lines.as_chunks_mut::<4>().0, moved.as_chunks_mut::<N>().0);
        let (values, cursors) = (self.values.data.as_chunks::<N>().0, &mut offsets[1..]);
        with_indices!(self, indices, parse => {
            for (line, these) in entries.iter().enumerate() {
                let ahead = entries.get(line + LINES_AHEAD).map_or(0, |entries| entries.start);
                prefetch_from(indices, ahead);
                prefetch_from(values, ahead);
                for (&index, &value) in indices[these.clone()].iter().zip(&values[these.clone()]) {
                    let cursor = &mut cursors[parse(index) as usize - first_index];
                    let place = std::mem::replace(cursor, *cursor + 1);
                    (lines_out[place], values_out[place]) = ((line as u32).to_ne_bytes(), value);
                }
            }
        });
        let indices = Values::packed(Bytes::from(lines), NumberType::U32, 0);
        Self {
            offsets,
            indices,
            values: Values { data: Bytes::from(moved), ..self.values.clone() },
            width: self.n_lines(),
        }
    }
}

const LINES_AHEAD: usize = 8;

/// Asks for as many entries as a line usually has in a tile.
#[inline(always)]
fn prefetch_from<T>(entries: &[T], first: usize) {
    for cache_line in 0..3 {
        prefetch(entries.as_ptr().wrapping_add(first).cast::<u8>().wrapping_add(64 * cache_line));
    }
}

/// The entries of each line that the last tile took, and the index at which it ended.
#[derive(Default)]
pub(super) struct Cursors {
    entries: Vec<Range<usize>>,
    end: usize,
}

/// The columns of the row being read.
#[derive(Default)]
pub(super) struct ColumnList {
    columns: Vec<u32>,
    seen: Vec<bool>,
}

impl ColumnList {
    fn has_repeats(&mut self, len: usize, width: usize) -> bool {
        let (seen, columns) = (reuse(&mut self.seen, width), &self.columns[..len]);
        seen.fill(false);
        columns.iter().for_each(|&column| seen[column as usize] = true);
        vectorized!(seen.iter().map(|&seen| u32::from(seen)).sum::<u32>()) as usize != len
    }

    /// Entries with the same index stand for their sum, as in `SciPy`.
    fn add_up_repeats(&mut self, values: &Numbers) -> Numbers {
        let mut entries = memory::collected((0..values.len()).map(|at| (self.columns[at], values.float(at))));
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut sums = Vec::new();
        for same in entries.chunk_by(|a, b| a.0 == b.0) {
            self.columns[sums.len()] = same[0].0;
            let sum: f64 = same.iter().map(|entry| entry.1).sum();
            // Rounded as the matrix's own type would, so that the same values tie.
            sums.add(if values.number_type() == NumberType::F32 { f64::from(sum as f32) } else { sum });
        }
        values.with_floats(sums.into())
    }
}
