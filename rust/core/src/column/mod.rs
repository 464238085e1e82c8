//! Borrowed columns. Every layout is decoded here, a block at a time, so that no kernel is written twice.

mod chunked;
mod numbers;
mod texts;
mod values;

pub use numbers::{KeyBlock, NumberChunk, Numbers};
pub use texts::{Text, TextChunk, TextLayout, Texts, WordBlock};
pub use values::{NO_SIGN, NumberType, Validity, Values, label};

use std::ops::Range;

/// Rows decoded at a time: few enough that a kernel's buffers stay in the first-level cache.
pub const BLOCK: usize = 512;

pub(crate) fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    crate::parallel::cut(rows, BLOCK)
}
