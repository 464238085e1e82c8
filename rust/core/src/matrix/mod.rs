//! Matrices with a row for each sample and a column for each gene, and the scores of gene sets in them.

mod block;
mod dense;
mod sparse;

pub use block::{Block, Reader, Row};
pub use dense::Dense;
pub use sparse::Compressed;
