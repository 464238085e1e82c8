//! Borrowed columns. Every layout is decoded here, a block at a time, so that no kernel is written twice.

mod chunked;
mod keys;
mod numbers;
mod text;
mod texts;
mod tokens;
mod values;
mod verbatim;
mod words;

pub use keys::{KeyBlock, RowBits, rows_with};
pub use numbers::{NumberChunk, Numbers};
pub use text::{Text, decode};
pub use texts::{TextChunk, TextLayout, Texts};
pub use tokens::{Stretch, Token};
pub use values::{NO_SIGN, NumberType, Validity, Values, label};
pub use words::WordBlock;

use std::ops::Range;

/// Rows decoded at a time: few enough that a kernel's buffers stay in the first-level cache.
pub const BLOCK: usize = 512;

pub(crate) fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    crate::parallel::cut(rows, BLOCK)
}
