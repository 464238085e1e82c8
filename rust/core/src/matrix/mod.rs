//! Matrices with a row for each sample and a column for each gene, and the scores of gene sets in them.

mod block;
mod chunks;
mod dense;
mod method;
mod repeats;
mod score;
mod sparse;
mod table;
mod tally;
mod weights;

pub use block::{Block, Reader, Row};
pub use chunks::inflate_chunks;
pub use dense::Dense;
pub use method::Method;
pub use repeats::Repeats;
pub use score::{Members, Scoring, SetScorer};
pub use sparse::Compressed;
