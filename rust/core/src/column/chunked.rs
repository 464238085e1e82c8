//! Row addressing across the chunks of a column.

use std::ops::Range;
use std::sync::Arc;

use crate::{Error, MAX_ROWS, Result};

#[derive(Clone)]
pub(super) struct Chunked<C> {
    pub(super) chunks: Arc<[C]>,
    /// The first row of each chunk, then the total.
    starts: Arc<[usize]>,
}

impl<C> Chunked<C> {
    pub(super) fn new(name: &str, chunks: Vec<C>, len: impl Fn(&C) -> usize) -> Result<Self> {
        let chunked = Self::of_parts(chunks, len);
        if chunked.len() > MAX_ROWS {
            return Err(Error::TooManyRows { name: name.into(), len: chunked.len() });
        }
        Ok(chunked)
    }

    /// For chunks that are known to be within the limit on rows.
    pub(super) fn of_parts(mut chunks: Vec<C>, len: impl Fn(&C) -> usize) -> Self {
        chunks.retain(|chunk| len(chunk) > 0);
        let mut starts = vec![0];
        for chunk in &chunks {
            starts.push(starts[starts.len() - 1] + len(chunk));
        }
        Self { chunks: chunks.into(), starts: starts.into() }
    }

    pub(super) fn single(chunk: C, len: usize) -> Self {
        Self { chunks: [chunk].into(), starts: [0, len].into() }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.starts[self.chunks.len()]
    }

    #[inline(always)]
    fn chunk_of(&self, row: usize) -> usize {
        self.starts[1..self.chunks.len().max(1)].partition_point(|&start| start <= row)
    }

    /// The chunk that holds `row`, and the row's number within it.
    #[inline(always)]
    pub(super) fn locate(&self, row: usize) -> (&C, usize) {
        let index = self.chunk_of(row);
        (&self.chunks[index], row - self.starts[index])
    }

    /// For each chunk that `rows` touches: the chunk, the first row within it, and that piece's place within `rows`.
    #[inline(always)]
    pub(super) fn pieces(&self, rows: Range<usize>) -> impl Iterator<Item = (&C, usize, Range<usize>)> {
        let touched = (self.chunk_of(rows.start)..self.chunks.len()).take_while(move |&i| self.starts[i] < rows.end);
        touched.map(move |index| {
            let (from, to) = (self.starts[index].max(rows.start), self.starts[index + 1].min(rows.end));
            (&self.chunks[index], from - self.starts[index], from - rows.start..to - rows.start)
        })
    }
}
